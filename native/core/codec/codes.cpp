#include "core/codec/codes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace eforest {
namespace {

// Enough trees to fill a cache line of each row's code, and more where the rows are few.
constexpr size_t kLeastTrees = 32;
constexpr size_t kLeastSlots = 8192;
constexpr size_t kBlockRows = 128;

// The usual case, without a detour through doubles. False unless every entry is a leaf.
bool copyLeaves(const Matrix& codes, size_t column, Range rows, uint32_t leafCount,
                uint32_t* leaves) {
  return withCells(codes, [=, pitch = codes.columns, count = rows.size()]<class T>(const T* cells) {
    if constexpr (std::is_unsigned_v<T> && sizeof(T) <= sizeof *leaves) {
      cells += rows.begin * pitch + column;
      for (size_t i = 0; i < count; i++) leaves[i] = cells[i * pitch];
      uint32_t others = 0;
      for (size_t i = 0; i < count; i++) others |= leaves[i] >= leafCount;
      return others == 0;
    }
    return false;
  });
}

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
    roots_.push_back(roots_.back() + forest_.sizeOf(trees_.end++));
  }
  return trees() > 0;
}

template <class Code>
void Strip::writeBlock(Code* codes, Range rows) const {
  // Several trees' entries are first joined into words, in vectors, so that there are fewer stores.
  constexpr size_t kPerWord = 8 / sizeof(Code);
  const size_t width = codes_.matrix.columns;
  const size_t count = rows.size();
  codes += rows.begin * width + codes_.firstTree + trees_.begin;
  size_t tree = 0;
  for (; tree + kPerWord <= trees(); tree += kPerWord) {
    std::array<std::array<Code, kPerWord>, kBlockRows> words;
    const uint32_t* leaves = &leaves_[firstSlot(tree) + rows.begin];
    for (size_t i = 0; i < count; i++) {
      for (size_t k = 0; k < kPerWord; k++) words[i][k] = static_cast<Code>(leaves[k * pitch_ + i]);
    }
    for (size_t i = 0; i < count; i++)
      std::memcpy(codes + i * width + tree, &words[i], sizeof words[i]);
  }
  for (; tree < trees(); tree++) {
    const uint32_t* leaves = &leaves_[firstSlot(tree) + rows.begin];
    for (size_t i = 0; i < count; i++) codes[i * width + tree] = static_cast<Code>(leaves[i]);
  }
}

void Strip::writeCodes() const {
  withCells(codes_.matrix, [this](auto* codes) {
    for (size_t first = 0; first < codes_.matrix.rows; first += kBlockRows) {
      writeBlock(codes, {first, std::min(first + kBlockRows, codes_.matrix.rows)});
    }
  });
}

std::optional<Cell> Strip::readCodes() {
  std::array<double, kBlockRows> entries{};
  for (size_t first = 0; first < codes_.matrix.rows; first += kBlockRows) {
    const Range rows{first, std::min(first + kBlockRows, codes_.matrix.rows)};
    for (size_t tree = 0; tree < trees(); tree++) {
      if (leafCount(tree) == 0) continue;
      const uint32_t count =
          forest_.isGeneral() ? forest_.numbers[trees_.begin + tree] : leafCount(tree);
      const size_t column = codes_.firstTree + trees_.begin + tree;
      uint32_t* leaves = &leaves_[firstSlot(tree) + first];
      if (copyLeaves(codes_.matrix, column, rows, count, leaves)) continue;
      readColumn(codes_.matrix, column, rows, entries.data());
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
