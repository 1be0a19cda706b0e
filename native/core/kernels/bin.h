// Turns row-major values into column-major bins.
#pragma once

#include "core/kernels/vectors.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Binner {
 public:
  Binner(const Binning& binning, const Matrix& matrix, const Bins& bins)
      : binning_(binning), matrix_(matrix), bins_(bins), found_(binning.columns()) {}

  BinReport run() {
    for (size_t first = 0; first < matrix_.rows && !report_.refused; first += kBlockRows) {
      const Range rows{first, std::min(first + kBlockRows, matrix_.rows)};
      for (size_t c = 0; c < binning_.columns(); c++) binBlock(c, rows);
    }
    return std::move(report_);
  }

 private:
  // The block's cache lines stay in L1 while neighbouring columns read them.
  static constexpr size_t kBlockRows = 256;

  void binBlock(size_t c, Range rows) {
    const Column column = binning_[c];
    Bin* bins = bins_.line<Bin>(c) + rows.begin;
    readColumn(matrix_, c, rows, values_.data());
    if (column.isGrid()) {
      binOnGrid(column, rows.size(), bins);
    } else {
      binByCuts(column, rows.size(), bins);
    }
    size_t usual = 0;
    for (size_t i = 0; i < rows.size(); i++) {
      usual += (values_[i] >= column.lowest) & (values_[i] <= column.highest);
    }
    if (usual < rows.size()) binUnusual(column, c, rows, bins);
  }

  void binOnGrid(const Column& column, size_t count, Bin* __restrict bins) const {
    const double origin = column.origin;
    const double scale = column.scale;
    const auto last = static_cast<int32_t>(column.steps - 1);
    const auto firstBin = static_cast<int32_t>(column.firstBin());
    for (size_t i = 0; i < count; i++) {
      // The product can be a rounding off, so it only finds the nearest cut, which then decides.
      double near = values_[i] * scale - origin;
      near = near > 0 ? near : 0;
      const auto step = static_cast<int32_t>(near < last ? near : last);
      const int32_t past = values_[i] > (origin + step + 0.5) / scale ? 1 : 0;
      bins[i] = std::min(step + past, last) + firstBin;
    }
  }

  // Binary searches in lockstep, so that none waits for its own loads.
  void binByCuts(const Column& column, size_t count, Bin* __restrict bins) const {
    std::fill_n(bins, count, 0);
    for (uint32_t steps = column.steps; steps > 1; steps -= steps / 2) {
      const uint32_t half = steps / 2;
      const double* cuts = column.cuts + half - 1;
      for (size_t i = 0; i < count; i++) bins[i] += values_[i] > cuts[bins[i]] ? half : 0;
    }
    for (size_t i = 0; i < count; i++) bins[i] += column.firstBin();
  }

  void binUnusual(const Column& column, size_t c, Range rows, Bin* bins) {
    for (size_t i = 0; i < rows.size(); i++) {
      const double value = values_[i];
      const Cell cell{rows.begin + i, c};
      if (std::isnan(value)) {
        bins[i] = 0;
        if (column.missingRows == 0) note(Surprise::Kind::kMissing, cell);
      } else if (std::isinf(value)) {
        if (!report_.refused) report_.refused = cell;
      } else if (value < column.lowest || value > column.highest) {
        note(Surprise::Kind::kOutside, cell);
      }
    }
  }

  void note(Surprise::Kind kind, Cell cell) {
    uint32_t& place = found_[cell.column][static_cast<size_t>(kind)];
    if (place == 0) {
      report_.surprises.push_back({kind, cell, 0});
      place = report_.surprises.size();
    }
    report_.surprises[place - 1].rows++;
  }

  const Binning& binning_;
  const Matrix& matrix_;
  const Bins& bins_;
  alignas(64) std::array<double, kBlockRows> values_{};
  BinReport report_;
  std::vector<std::array<uint32_t, 2>> found_;  // 1 + the place in report_, for each kind.
};

template <class Bin>
void hashRows(const Bins& bins, size_t columns, uint32_t* __restrict hashes) {
  constexpr size_t kBlockRows = 4096;
  for (size_t first = 0; first < bins.rows; first += kBlockRows) {
    const size_t end = std::min(first + kBlockRows, bins.rows);
    std::fill(hashes + first, hashes + end, 0);
    for (size_t column = 0; column < columns; column++) {
      const Bin* line = bins.line<Bin>(column);
      for (size_t row = first; row < end; row++) {
        const uint32_t mixed = (hashes[row] + line[row] + 1) * 0x9e3779b1U;
        hashes[row] = mixed ^ (mixed >> 15);
      }
    }
  }
}

template <class Bin>
void copyByRow(const Bins& bins, size_t columns, Bin* __restrict byRow) {
  constexpr size_t kBlockRows = 128;
  for (size_t first = 0; first < bins.rows; first += kBlockRows) {
    const size_t end = std::min(first + kBlockRows, bins.rows);
    for (size_t column = 0; column < columns; column++) {
      const Bin* line = bins.line<Bin>(column);
      for (size_t row = first; row < end; row++) byRow[row * columns + column] = line[row];
    }
  }
}

}  // namespace eforest::EFOREST_ISA
