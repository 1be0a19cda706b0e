// A tree is its inner nodes in preorder, so one with n leaves has n - 1 nodes. The children of node
// i sit at i + 1 and i + leftLeaves, and a leaf's number is its rank from the left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace eforest {

constexpr size_t kMaxColumns = size_t{1} << 18;
constexpr size_t kMaxLeaves = size_t{1} << 30;

// Sends a row left when bin[column] <= cut.
struct Node {
  uint64_t bits;

  static constexpr Node make(uint32_t column, uint32_t cut, uint32_t leftLeaves) {
    return {cut | (uint64_t{column} << 16) | (uint64_t{leftLeaves} << 34)};
  }
  constexpr uint32_t cut() const { return bits & 0xffff; }
  constexpr uint32_t column() const { return (bits >> 16) & (kMaxColumns - 1); }
  constexpr uint32_t leftLeaves() const { return bits >> 34; }
};

constexpr size_t nodeCount(uint32_t leaves) {
  return leaves > 0 ? leaves - 1 : 0;
}

// Consecutive trees, stored back to back. A tree that was lost to damage has 0 leaves.
struct Forest {
  const Node* nodes = nullptr;
  std::span<const uint32_t> leaves;
  // Only for general trees: how many numbers each one's leaves are named from.
  std::span<const uint32_t> numbers;

  bool isGeneral() const { return !numbers.empty(); }
  // In units of Node.
  size_t sizeOf(size_t tree) const {
    return isGeneral() ? size_t{2} * leaves[tree] : nodeCount(leaves[tree]);
  }
};

// Growers place nodes as if every row were to get a leaf, and leave zero where a branch stopped
// early. This writes that draft without its gaps, and returns the count of leaves.
uint32_t closeGaps(std::span<const Node> draft, Node* tree);

// Whether every walk stays inside a tree of so many leaves. `leftLeavesAt` gives 0 to refuse a
// node.
template <class LeftLeavesAt>
bool isShaped(size_t leafCount, LeftLeavesAt leftLeavesAt) {
  // Each node writes its children's sizes. What it writes for a child that is a leaf lands on a
  // place that is already read or already known, so that is sent to the spare last entry instead.
  const size_t spare = nodeCount(leafCount);
  std::vector<uint32_t> leaves(spare + 1);
  leaves[0] = leafCount;
  for (size_t i = 0; i < spare; i++) {
    const uint32_t left = leftLeavesAt(i);
    if (left == 0 || left >= leaves[i]) return false;
    const uint32_t right = leaves[i] - left;
    leaves[left > 1 ? i + 1 : spare] = left;
    leaves[right > 1 ? i + left : spare] = right;
  }
  return true;
}

// Whether every walk stays inside the tree and tests only cuts that exist.
bool isSound(std::span<const Node> tree, std::span<const uint32_t> binsOfColumn);

}  // namespace eforest
