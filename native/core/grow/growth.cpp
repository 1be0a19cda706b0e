#include "core/grow/growth.h"

#include <algorithm>
#include <numeric>

namespace eforest {

void drawDistinctRows(const Growth& growth, Random& random, std::vector<uint32_t>& rows) {
  const size_t total = growth.bins.rows;
  if (growth.rowsPerTree >= total) {
    rows.resize(total);
    size_t kept = 0;
    for (size_t row = 0; row < total; row++) {
      rows[kept] = row;
      kept += growth.duplicateOf[row] == 0;
    }
    rows.resize(kept);
    return;
  }
  // Floyd's way to draw without replacement.
  std::vector<bool> drawn(total);
  rows.clear();
  for (size_t last = total - growth.rowsPerTree; last < total; last++) {
    size_t row = random.below(last + 1);
    if (drawn[row]) row = last;
    drawn[row] = true;
    rows.push_back(growth.duplicateOf[row] == 0 ? row : growth.duplicateOf[row] - 1);
  }
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

ColumnSequences::ColumnSequences(const Growth& growth) : columns_(growth.varying) {
  Random random(growth.forestSeed());
  seed_ = random.bits();
  for (uint32_t& stride : strides_) {
    while (!columns_.empty() && std::gcd<size_t>(stride, columns_.size()) != 1) {
      stride = random.below(columns_.size());
    }
  }
}

// Each pass deals the columns from a random start, with a stride that reaches all of them.
uint32_t ColumnSequences::column(size_t tree, size_t pass) const {
  const size_t count = columns_.size();
  const uint64_t deal = hash(hash(seed_, tree / count), pass);
  return columns_[(below(deal, count) + tree * strides_[deal % strides_.size()]) % count];
}

}  // namespace eforest
