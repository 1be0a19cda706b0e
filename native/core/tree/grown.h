// The trees that eforest grows: eight bytes a node. A code gives a leaf by its rank.
#pragma once

#include "core/binning/binning.h"
#include "core/tree/preorder.h"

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

struct GrownTrees : PreorderTrees<Node> {
  static uint32_t rankOf(size_t /*tree*/, uint32_t number) { return number; }
  static bool goesRight(NodeTest test, uint32_t bin) { return bin > test.cut; }
  static TestedBins binsOf(const Binning& binning, size_t c) {
    return {.last = binning.binCount[c] - 1};
  }
  static size_t boxBytes(const Binning& binning, size_t binBytes) {
    return 2 * binning.columns() * binBytes;
  }
  static std::vector<uint32_t> rankLeaves() { return {}; }

  // Whether every walk stays inside the tree and tests only cuts that exist.
  bool isValid(size_t tree, const Binning& binning) const;
};

// Stores a run of trees as they are grown, each in a slot of its own.
struct TreeWriter {
  size_t firstTree = 0;
  std::span<uint32_t> leaves;
  Node* nodes = nullptr;
  size_t slotNodes = 0;
  size_t written = 0;

  // Growers place nodes as if every row were to get a leaf, and leave zero where a branch stopped
  // early. This stores such a draft, without its gaps, as the next tree.
  void write(std::span<const Node> draft);
  size_t nextTree() const { return firstTree + written; }
  bool isFull() const { return written == leaves.size(); }
};

}  // namespace eforest
