#include "core/binning/histogram.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/base/stop.h"

namespace eforest {
namespace {

constexpr size_t kBlockRows = 256;

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Keys are integers in the order of their values.
uint64_t keyOf(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return value < 0 ? -bits : bits | kSignBit;
}

double valueOf(uint64_t key) {
  return std::bit_cast<double>(key < kSignBit ? -key : key ^ kSignBit);
}

// Several times faster than std::sort on a tall column. Bits that all keys share are skipped,
// which spares float32 half of the passes.
void radixSort(std::vector<uint64_t>& keys, std::vector<uint64_t>& sorted) {
  constexpr size_t kDigitBits = 12;
  constexpr size_t kDigits = size_t{1} << kDigitBits;
  if (keys.size() < kDigits) return std::sort(keys.begin(), keys.end());
  sorted.resize(keys.size());
  uint64_t varying = 0;
  for (const uint64_t key : keys) varying |= key ^ keys[0];
  for (size_t shift = std::countr_zero(varying); shift < 64; shift += kDigitBits) {
    const auto digitOf = [shift](uint64_t key) { return (key >> shift) % kDigits; };
    if (digitOf(varying) == 0) continue;
    std::array<uint32_t, kDigits> next{};
    for (const uint64_t key : keys) next[digitOf(key)]++;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const uint64_t key : keys) sorted[next[digitOf(key)]++] = key;
    keys.swap(sorted);
  }
}

// Counts in a small hash table while a column has few distinct values, which is much faster than
// sorting it. Values that find no room are kept as they are, and sorted at the end.
class Counter {
 public:
  void add(double value) {
    value += 0.0;  // -0 and 0 are one value.
    const auto bits = std::bit_cast<uint64_t>(value);
    size_t at = ((bits ^ (bits >> 29)) * kGoldenRatio) >> (64 - kSlotBits);
    for (; slots_[at].value != value; at = (at + 1) % slots_.size()) {
      if (slots_[at].rows == 0) return addNew(value, at);
    }
    slots_[at].rows++;
  }

  void finish(Histogram& histogram, std::vector<uint64_t>& spare) {
    histogram.missingRows = missingRows_;
    std::vector<ValueCount>& values = histogram.values;
    values.clear();
    values.reserve(overflow_.size() + used_);
    radixSort(overflow_, spare);
    for (const uint64_t key : overflow_) {
      const double value = valueOf(key);
      if (values.empty() || values.back().value != value) values.push_back({value, 0});
      values.back().rows++;
    }
    const auto sorted = static_cast<ptrdiff_t>(values.size());
    for (const ValueCount slot : slots_) {
      if (slot.rows > 0) values.push_back(slot);
    }
    const auto ascending = [](ValueCount a, ValueCount b) { return a.value < b.value; };
    std::sort(values.begin() + sorted, values.end(), ascending);
    std::inplace_merge(values.begin(), values.begin() + sorted, values.end(), ascending);
  }

 private:
  static constexpr size_t kSlotBits = 11;

  void addNew(double value, size_t at) {
    if (std::isnan(value)) {
      missingRows_++;
    } else if (used_ < slots_.size() / 4) {
      slots_[at] = {value, 1};
      used_++;
    } else {
      overflow_.push_back(keyOf(value));
    }
  }

  // An empty slot holds NaN, which equals nothing.
  std::vector<ValueCount> slots_{size_t{1} << kSlotBits, ValueCount{NAN, 0}};
  size_t used_ = 0;
  std::vector<uint64_t> overflow_;
  uint32_t missingRows_ = 0;
};

void countBytes(const Matrix& matrix, Range columns, const OnHistogram& use) {
  // The spare entries keep different columns' counts of one value in different cache sets.
  std::vector<std::array<uint32_t, 256 + 16>> counts(columns.size());
  const auto* cells = static_cast<const uint8_t*>(matrix.data) + columns.begin;
  for (size_t row = 0; row < matrix.rows; row++, cells += matrix.columns) {
    if (row + 16 < matrix.rows) __builtin_prefetch(cells + 16 * matrix.columns + counts.size() - 1);
    for (size_t c = 0; c < counts.size(); c++) counts[c][cells[c]]++;
  }
  for (const auto& rowsOfValue : counts) {
    Histogram histogram;
    for (uint32_t value = 0; value < 256; value++) {
      if (rowsOfValue[value] > 0) histogram.values.push_back({1.0 * value, rowsOfValue[value]});
    }
    use(histogram);
  }
}

}  // namespace

void countValues(const Matrix& matrix, Range columns, const OnHistogram& use) {
  if (matrix.dtype == Dtype::kUint8) return countBytes(matrix, columns, use);
  std::vector<Counter> counters(columns.size());
  std::array<double, kBlockRows> values{};
  for (size_t first = 0; first < matrix.rows; first += kBlockRows) {
    const Range rows{first, std::min(first + kBlockRows, matrix.rows)};
    throwIfStopped();
    for (size_t c = 0; c < counters.size(); c++) {
      readColumn(matrix, columns.begin + c, rows, values.data());
      for (size_t i = 0; i < rows.size(); i++) counters[c].add(values[i]);
    }
  }
  // A tall column's memory takes as long to get from the system as to fill, so it serves them all.
  Histogram histogram;
  std::vector<uint64_t> spare;
  for (Counter& counter : counters) {
    throwIfStopped();
    counter.finish(histogram, spare);
    use(histogram);
  }
}

}  // namespace eforest
