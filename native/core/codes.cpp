#include "core/codes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace eforest {
namespace {

// Enough trees to fill a cache line of each row's code, and more where the rows are few.
constexpr size_t kLeastTrees = 32;
constexpr size_t kLeastSlots = 8192;
constexpr size_t kBlockRows = 128;

}  // namespace

Strip::Strip(const Forest& forest, const Codes& codes)
    : forest_(forest), codes_(codes), nodes_(forest.nodes) {
  while (pitch_ < codes.matrix.rows) pitch_ *= 2;
  capacity_ = std::min(forest.leaves.size(), std::max(kLeastTrees, kLeastSlots / pitch_));
  leaves_.resize(capacity_ * pitch_);
}

bool Strip::advance() {
  nodes_ += roots_.back();
  roots_.assign(1, 0);
  trees_.begin = trees_.end;
  while (trees_.end < forest_.leaves.size() && trees() < capacity_ && roots_.back() < kMaxLeaves) {
    roots_.push_back(roots_.back() + nodeCount(forest_.leaves[trees_.end++]));
  }
  return trees() > 0;
}

void Strip::writeCodes() const {
  const size_t rows = codes_.matrix.rows;
  const size_t width = codes_.matrix.columns;
  withCells(codes_.matrix, [&]<class Code>(Code* codes) {
    for (size_t first = 0; first < rows; first += kBlockRows) {
      const size_t count = std::min(kBlockRows, rows - first);
      for (size_t tree = 0; tree < trees(); tree++) {
        const uint32_t* leaves = &leaves_[firstSlot(tree) + first];
        Code* column = codes + first * width + codes_.firstTree + trees_.begin + tree;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) column[i * width] = static_cast<Code>(leaves[i]);
      }
    }
  });
}

std::optional<Cell> Strip::readCodes() {
  std::array<double, kBlockRows> entries{};
  for (size_t first = 0; first < codes_.matrix.rows; first += kBlockRows) {
    const Range rows{first, std::min(first + kBlockRows, codes_.matrix.rows)};
    for (size_t tree = 0; tree < trees(); tree++) {
      const double count = leafCount(tree);
      if (count == 0) continue;
      const size_t column = codes_.firstTree + trees_.begin + tree;
      readColumn(codes_.matrix, column, rows, entries.data());
      uint32_t* leaves = &leaves_[firstSlot(tree) + first];
      for (size_t i = 0; i < rows.size(); i++) {
        const double entry = entries[i];
        if (entry >= 0 && entry < count && static_cast<int32_t>(entry) == entry) {
          leaves[i] = static_cast<int32_t>(entry);
        } else if (entry == codes_.lost || entry == -1 || std::isnan(entry)) {
          leaves[i] = kLost;
        } else {
          return Cell{first + i, column};
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace eforest
