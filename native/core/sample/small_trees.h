// Small trees over the points, whose leaves each hold one number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/matrix.h"

namespace eforest {

struct SmallNode {
  static constexpr size_t kMostInTree = size_t{1} << 13;

  uint32_t bits = 0;
  // A leaf's number. Elsewhere, a point goes right if its coordinate is at least this, or for a
  // label, exactly this.
  float value = 0;

  static SmallNode make(uint32_t column, bool isLabel, float cut, uint32_t left) {
    return {column | uint32_t{isLabel} << 18 | left << 19, cut};
  }
  uint32_t column() const { return bits & 0x3ffff; }
  bool isLabel() const { return (bits >> 18 & 1) != 0; }
  // How many nodes further on the left child lies, with the right one after it. 0 in a leaf.
  uint32_t left() const { return bits >> 19; }
  bool goesRight(float coordinate) const {
    return (coordinate >= value) & (!isLabel() | (coordinate <= value));
  }
};

struct SmallTrees {
  std::span<const SmallNode> nodes;
  // Where each tree's root lies, and where the last tree ends.
  std::span<const uint32_t> start;

  size_t size() const { return start.size() - 1; }
  // Whether every walk ends in a leaf of its own tree, and tests only columns that exist.
  bool areValid(size_t columns) const;
};

// Sends rows down trees together, one level a pass, so that no branch depends on a row's way.
class SmallTreeWalker {
 public:
  // `coordinates` has `columns` for each row. Gives each row's number in each of the trees.
  std::span<const float> walk(const SmallTrees& all, Range trees, const float* coordinates,
                              size_t rows, size_t columns);

 private:
  struct Cursor {
    uint32_t node;
    uint32_t row;
  };

  std::vector<Cursor> cursors_;
  std::vector<uint32_t> moving_;
  std::vector<float> numbers_;
};

}  // namespace eforest
