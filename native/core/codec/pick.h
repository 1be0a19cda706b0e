// Picks a point of each box. Every value lies in its interval after conversion to the column's
// domain, so a decoded row encodes to the code that it came from.
#pragma once

#include "core/simd/transpose.h"

namespace eforest::EFOREST_ISA {

// The training rows inside one interval. Every value from the least to the greatest lies in it too.
struct SeenValues {
  uint32_t presentRows = 0;
  uint32_t missingRows = 0;
  double least = 0;
  double mean = 0;
  double greatest = 0;
};

// Picks values for intervals of one column.
class ColumnPicker {
 public:
  // `scratch` holds an index from steps to tallies, where there are picks enough to repay one.
  ColumnPicker(const Picking& picking, size_t c, size_t picks, std::vector<uint32_t>& scratch)
      : column_(picking.binning[c]),
        value_(column_.domain == Domain::kCategory ? Value::kMin : picking.value),
        tallies_(picking.tallies.start[c + 1] - picking.tallies.start[c]),
        step_(picking.tallies.step + picking.tallies.start[c]),
        mean_(picking.tallies.mean + picking.tallies.start[c]),
        rowsBefore_(picking.tallies.rowsBefore + picking.tallies.start[c] + c),
        sumBefore_(picking.tallies.sumBefore + picking.tallies.start[c] + c),
        centre_(picking.tallies.centre[c] * Tallies::kSumScale) {
    if (isDense() || column_.steps > 8 * picks) return;
    scratch.resize(column_.steps + 1);
    uint32_t step = 0;
    for (uint32_t tally = 0; tally <= tallies_; tally++) {
      const uint32_t last = tally < tallies_ ? step_[tally] : column_.steps;
      while (step <= last) scratch[step++] = tally;
    }
    index_ = scratch.data();
  }

  // No interval may be empty.
  template <class Bin>
  void pickAll(const Bin* lows, const Bin* flippedHighs, size_t count,
               double* __restrict values) const {
    if (value_ == Value::kMean && (isDense() || index_ != nullptr) && column_.missingRows == 0) {
      // What `pick` does in the usual case, without its choices.
      const uint32_t lastStep = column_.steps - 1;
      for (size_t i = 0; i < count; i++) {
        const uint32_t last = std::min<uint32_t>(static_cast<Bin>(~flippedHighs[i]), lastStep);
        const uint32_t begin = talliesBelow(lows[i]);
        const uint32_t end = talliesBelow(last + 1);
        values[i] = begin < end ? mean(begin, end) : fromCuts(lows[i], last);
      }
    } else {
      for (size_t i = 0; i < count; i++)
        values[i] = pick(lows[i], static_cast<Bin>(~flippedHighs[i]));
    }
    const Domain domain = column_.domain;
    for (size_t i = 0; i < count; i++) values[i] = nearestIn(domain, values[i]);
  }

  // Where tallies are merged, values may lie anywhere in the interval and the training range.
  template <class Bin>
  SeenValues seen(const Bins& boxes, size_t c, size_t row, bool areMerged = false) const {
    const uint32_t low = boxes.line<Bin>(2 * c)[row];
    const uint32_t high = static_cast<Bin>(~boxes.line<Bin>(2 * c + 1)[row]);
    const uint32_t firstBin = column_.firstBin();
    const uint32_t firstStep = std::max(low, firstBin) - firstBin;
    const uint32_t endStep = std::min(high + 1 - firstBin, column_.steps);
    const uint32_t begin = talliesBelow(firstStep);
    const uint32_t end = talliesBelow(endStep);
    const uint32_t missingRows = low == 0 ? column_.missingRows : 0;
    if (begin >= end) return {.missingRows = missingRows};
    return {rowsBefore_[end] - rowsBefore_[begin], missingRows,
            areMerged ? larger(column_.lowest, column_.leastIn(firstStep)) : mean_[begin],
            mean(begin, end),
            areMerged ? smaller(column_.highest, column_.greatestIn(endStep - 1)) : mean_[end - 1]};
  }

  uint32_t trainingRows() const { return rowsBefore_[tallies_] + column_.missingRows; }

  uint32_t rowsIn(uint32_t first, uint32_t last) const {
    return rowsBefore_[talliesBelow(last + 1)] - rowsBefore_[talliesBelow(first)];
  }

  // The steps must hold a training value.
  double meanOf(uint32_t first, uint32_t last) const {
    return mean(talliesBelow(first), talliesBelow(last + 1));
  }

  double pickPresent(uint32_t first, uint32_t last) const {
    const uint32_t begin = talliesBelow(first);
    const uint32_t end = talliesBelow(last + 1);
    if (begin < end && value_ == Value::kMean) return mean(begin, end);
    if (begin < end && value_ == Value::kMedian) return median(begin, end);
    return fromCuts(first, last);
  }

 private:
  double pick(uint32_t low, uint32_t high) const {
    const uint32_t firstBin = column_.firstBin();
    if (high < firstBin) return kMissing;
    const uint32_t first = std::max(low, firstBin) - firstBin;
    const uint32_t last = std::min(high - firstBin, column_.steps - 1);
    if (low == 0 && column_.missingRows > 0 && column_.missingRows > rowsIn(first, last)) {
      return kMissing;
    }
    return pickPresent(first, last);
  }

  // Every step holds a training value, so steps and tallies have the same numbers.
  bool isDense() const { return tallies_ == column_.steps; }

  uint32_t talliesBelow(uint32_t step) const {
    if (isDense()) return step;
    if (index_ != nullptr) return index_[step];
    return std::lower_bound(step_, step_ + tallies_, step) - step_;
  }

  double mean(uint32_t begin, uint32_t end) const {
    const uint32_t rows = rowsBefore_[end] - rowsBefore_[begin];
    const double scaled = centre_ + (sumBefore_[end] - sumBefore_[begin]) / rows;
    // A tally's mean lies between two training values of its step, and rounding keeps order.
    const double inside = std::max(scaled / Tallies::kSumScale, mean_[begin]);
    return std::min(inside, mean_[end - 1]);
  }

  double median(uint32_t begin, uint32_t end) const {
    const uint32_t rows = rowsBefore_[end] - rowsBefore_[begin];
    const auto ranked = [this, begin, end](uint32_t rank) {
      const uint32_t* past =
          std::upper_bound(rowsBefore_ + begin, rowsBefore_ + end, rowsBefore_[begin] + rank);
      return mean_[past - rowsBefore_ - 1];
    };
    return between(ranked((rows - 1) / 2), ranked(rows / 2), 0.5);
  }

  // The interval is clipped to the training range, and wins where it misses that.
  double fromCuts(uint32_t first, uint32_t last) const {
    const double least = column_.leastIn(first);
    const double greatest = column_.greatestIn(last);
    const double min = std::min(std::max(column_.lowest, least), greatest);
    const double max = std::min(std::max(column_.highest, least), greatest);
    if (value_ == Value::kMin) return min;
    if (value_ == Value::kMax) return max;
    const bool oneStep = first == last && column_.isGrid();
    return oneStep ? column_.gridValue(first) : between(min, max, 0.5);
  }

  Column column_;
  Value value_;
  uint32_t tallies_;
  const uint32_t* step_;
  const double* mean_;
  const uint32_t* rowsBefore_;
  const double* sumBefore_;
  double centre_;
  const uint32_t* index_ = nullptr;
};

template <class Bin>
std::optional<size_t> findEmpty(const Bin* lows, const Bin* flippedHighs, size_t count) {
  const auto isEmpty = [=](size_t i) { return lows[i] > static_cast<Bin>(~flippedHighs[i]); };
  Bin any = 0;
  for (size_t i = 0; i < count; i++) any |= isEmpty(i);
  if (any == 0) return std::nullopt;
  size_t first = 0;
  while (!isEmpty(first)) first++;
  return first;
}

// Takes the columns of some rows in order. Bytes are held back, and written a band at a time.
class ColumnWriter {
 public:
  explicit ColumnWriter(const Matrix& matrix) : matrix_(matrix) {}

  // Enough to repay fetching a column's tallies, and few enough to stay in the cache while written.
  size_t rowsAtOnce() const {
    const size_t least = matrix_.dtype == Dtype::kUint8 ? 3000 : 1024;
    return std::max(least, (size_t{1} << 19) / matrix_.columns);
  }

  void write(size_t c, Range rows, const double* values) {
    if (matrix_.dtype != Dtype::kUint8) return writeColumn(matrix_, c, rows, values);
    const size_t count = rows.size();
    const size_t before = c % kBandColumns;
    band_.resize(std::min(kBandColumns, matrix_.columns) * count);
    uint8_t* __restrict bytes = &band_[before * count];
    for (size_t i = 0; i < count; i++) bytes[i] = static_cast<int32_t>(values[i]);
    if (before + 1 < kBandColumns && c + 1 < matrix_.columns) return;
    const ByteRows<uint8_t> cells{static_cast<uint8_t*>(matrix_.data), matrix_.columns};
    transposeBytes({band_.data(), count}, before + 1, count,
                   {cells.at(rows.begin, c - before), cells.pitch});
  }

 private:
  Matrix matrix_;
  std::vector<uint8_t> band_;
};

template <class Bin>
std::optional<Position> pickPoints(const Picking& picking, const Bins& boxes,
                                   const Matrix& matrix) {
  ColumnWriter writer(matrix);
  const size_t rowsAtOnce = writer.rowsAtOnce();
  std::vector<double> values(std::min(rowsAtOnce, boxes.rows));
  std::vector<uint32_t> scratch;
  std::optional<Position> empty;
  for (size_t first = 0; first < boxes.rows && !empty; first += rowsAtOnce) {
    const Range rows{first, std::min(first + rowsAtOnce, boxes.rows)};
    throwIfStopped();
    for (size_t c = 0; c < matrix.columns; c++) {
      const Bin* lows = boxes.line<Bin>(2 * c) + first;
      const Bin* flippedHighs = lows + boxes.stride;
      if (const auto row = findEmpty(lows, flippedHighs, rows.size())) {
        if (!empty || first + *row < empty->row) empty = Position{first + *row, c};
        continue;
      }
      ColumnPicker(picking, c, rows.size(), scratch)
          .pickAll(lows, flippedHighs, rows.size(), values.data());
      writer.write(c, rows, values.data());
    }
  }
  return empty;
}

inline std::optional<Position> pick(const GrownTrees& /*trees*/, const Picking& picking,
                                    const Bins& boxes, const Matrix& rows) {
  return withBin(boxes, [&]<class Bin>(Bin) { return pickPoints<Bin>(picking, boxes, rows); });
}

}  // namespace eforest::EFOREST_ISA
