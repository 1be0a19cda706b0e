// The layout that holds any tree: its inner nodes in preorder. The children of node i sit at i + 1
// and i + leftLeaves. A leaf's rank is its place from the left.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/tree/common.h"

namespace eforest {

struct Node {
  uint64_t bits;

  static constexpr Node make(uint32_t column, uint32_t cut, uint32_t leftLeaves) {
    return {cut | (uint64_t{column} << 16) | (uint64_t{leftLeaves} << 34)};
  }
  constexpr uint32_t cut() const { return bits & 0xffff; }
  constexpr uint32_t column() const { return (bits >> 16) & (kMaxColumns - 1); }
  constexpr uint32_t leftLeaves() const { return bits >> 34; }
  constexpr NodeTest test() const { return {column(), cut()}; }
};

// A place in a tree. All code but a layout's own kernels reads trees through this.
template <class Record>
struct PreorderCursor {
  const Record* node = nullptr;
  // The leaves under it.
  uint32_t firstLeaf = 0;
  uint32_t leaves = 0;

  bool isLeaf() const { return leaves <= 1; }
  NodeTest test() const { return node->test(); }
  // The first leaf on its right side.
  uint32_t middleLeaf() const { return firstLeaf + node->leftLeaves(); }
  void prefetch() const { __builtin_prefetch(node); }

  // Without a branch, since a way down is as good as random.
  PreorderCursor child(bool right) const {
    const uint32_t left = node->leftLeaves();
    const uint32_t mask = -static_cast<uint32_t>(right);
    return {node + 1 + ((left - 1) & mask), firstLeaf + (left & mask),
            left ^ ((left ^ (leaves - left)) & mask)};
  }
};

template <class Record>
struct PreorderTrees : PackedTrees {
  using Cursor = PreorderCursor<Record>;

  Cursor root(size_t tree) const { return {nodesOf(tree), 0, leaves[tree]}; }
  const Record* nodesOf(size_t tree) const {
    return reinterpret_cast<const Record*>(nodes + offsetOf(tree));
  }
};

// After a node comes its left child, unless that is a leaf. Without a branch, as in `child`.
inline uint32_t leavesOfNext(uint32_t leftLeaves, uint32_t writtenThere) {
  return std::max(leftLeaves, writtenThere & -static_cast<uint32_t>(leftLeaves == 1));
}

// Whether every walk stays inside a tree, and meets only tests that `isValid`.
template <class Record, class IsValid>
bool isWellFormed(PreorderCursor<Record> root, IsValid isValid) {
  // Each node writes its right child's leaves at that child's place. A child that is a leaf has no
  // place, and its 1 must not replace what an earlier node wrote there.
  std::vector<uint32_t> leavesAt(root.leaves);
  uint32_t leaves = root.leaves;
  for (size_t i = 0; i < nodeCount(root.leaves); i++) {
    const uint32_t left = root.node[i].leftLeaves();
    if (left == 0 || left >= leaves || !isValid(root.node[i].test())) return false;
    leavesAt[i + left] = std::max(leavesAt[i + left], leaves - left);
    leaves = leavesOfNext(left, leavesAt[i + 1]);
  }
  return true;
}

}  // namespace eforest
