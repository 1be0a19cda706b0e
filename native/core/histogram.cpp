#include "core/histogram.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/random.h"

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

// Several times faster than std::sort on a tall column. A digit that all keys share is skipped,
// which spares float32 a third of the passes.
void radixSort(std::vector<uint64_t>& keys) {
  constexpr size_t kDigitBits = 11;
  constexpr size_t kDigits = size_t{1} << kDigitBits;
  if (keys.size() < kDigits) return std::sort(keys.begin(), keys.end());
  std::vector<uint64_t> sorted(keys.size());
  for (size_t shift = 0; shift < 64; shift += kDigitBits) {
    const auto digitOf = [shift](uint64_t key) { return (key >> shift) % kDigits; };
    std::array<uint32_t, kDigits> next{};
    for (const uint64_t key : keys) next[digitOf(key)]++;
    if (next[digitOf(keys[0])] == keys.size()) continue;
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

  Histogram finish() && {
    std::vector<ValueCount> values;
    values.reserve(overflow_.size() + used_);
    radixSort(overflow_);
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
    return {std::move(values), missingRows_};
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

std::vector<Histogram> countBytes(const Matrix& matrix, Range columns) {
  // The spare entries keep different columns' counts of one value in different cache sets.
  std::vector<std::array<uint32_t, 256 + 16>> counts(columns.size());
  const auto* cells = static_cast<const uint8_t*>(matrix.data) + columns.begin;
  for (size_t row = 0; row < matrix.rows; row++, cells += matrix.columns) {
    if (row + 16 < matrix.rows) __builtin_prefetch(cells + 16 * matrix.columns + counts.size() - 1);
    for (size_t c = 0; c < counts.size(); c++) counts[c][cells[c]]++;
  }
  std::vector<Histogram> histograms(columns.size());
  for (size_t c = 0; c < counts.size(); c++) {
    for (uint32_t value = 0; value < 256; value++) {
      if (counts[c][value] > 0) histograms[c].values.push_back({1.0 * value, counts[c][value]});
    }
  }
  return histograms;
}

}  // namespace

std::vector<Histogram> countValues(const Matrix& matrix, Range columns) {
  if (matrix.dtype == Dtype::kUint8) return countBytes(matrix, columns);
  std::vector<Counter> counters(columns.size());
  std::array<double, kBlockRows> values{};
  for (size_t first = 0; first < matrix.rows; first += kBlockRows) {
    const Range rows{first, std::min(first + kBlockRows, matrix.rows)};
    for (size_t c = 0; c < counters.size(); c++) {
      readColumn(matrix, columns.begin + c, rows, values.data());
      for (size_t i = 0; i < rows.size(); i++) counters[c].add(values[i]);
    }
  }
  std::vector<Histogram> histograms;
  histograms.reserve(counters.size());
  for (Counter& counter : counters) histograms.push_back(std::move(counter).finish());
  return histograms;
}

}  // namespace eforest
