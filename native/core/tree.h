// A tree is its inner nodes in preorder, so one with n leaves has n - 1 nodes. The children of node
// i sit at i + 1 and i + leftLeaves, and a leaf's number is its rank from the left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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

// Consecutive trees, stored back to back. A tree that was lost to damage has 0 leaves.
struct Forest {
  const Node* nodes = nullptr;
  std::span<const uint32_t> leaves;
};

constexpr size_t nodeCount(uint32_t leaves) {
  return leaves > 0 ? leaves - 1 : 0;
}

// Growers place nodes as if every row were to get a leaf, and leave zero where a branch stopped
// early. This writes that draft without its gaps, and returns the count of leaves.
uint32_t closeGaps(std::span<const Node> draft, Node* tree);

// Whether every walk stays inside the tree and tests only cuts that exist.
bool isSound(std::span<const Node> tree, std::span<const uint32_t> binsOfColumn);

}  // namespace eforest
