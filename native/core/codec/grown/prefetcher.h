// Fetches into L2 what the walk will need next, a little at each step, so that memory works while
// the processor does. A tile is far larger than the cache, but one tree tests few of its columns.
#pragma once

#include "core/codec/grown/cross_top.h"

namespace eforest::EFOREST_ISA {

class Prefetcher {
 public:
  // A tile has `linesPerColumn` lines for each column: one of bins, or two of boxes.
  Prefetcher(const GrownTrees& trees, size_t endTree, const Bins& tile, size_t linesPerColumn)
      : trees_(trees), endTree_(endTree), tile_(tile), linesPerColumn_(linesPerColumn) {}

  void enter(size_t tree) {
    while (tree_ < treeEnd_) fetchTree();
    if (tree + 1 < endTree_) expectTree(tree + 1);
    lines_.clear();
    if (tile_.rows >= kLeastRows) findBusyColumns(trees_.root(tree));
  }

  void expectRows(Range rows) {
    line_ = rows.size() > 0 ? 0 : lines_.size();
    firstByte_ = rows.begin * tile_.binBytes;
  }

  void step() {
    if (line_ < lines_.size()) {
      const char* cells = lines_[line_++] + firstByte_;
      prefetchToL2(cells, kBlockRows);
      if (tile_.binBytes == 2) prefetchToL2(cells + kBlockRows, kBlockRows);
    }
    if (tree_ < treeEnd_) fetchTree();
  }

 private:
  static constexpr size_t kLeastRows = 2048;
  static constexpr size_t kTreeBytesForRow = 1024;
  static constexpr size_t kTreeStep = 256;
  static constexpr size_t kPaths = 16;
  static constexpr uint32_t kDepth = 64;
  static constexpr size_t kCachedTreeBytes = size_t{1} << 20;

  void addColumn(size_t column) {
    for (size_t i = 0; i < linesPerColumn_; i++) {
      lines_.push_back(tile_.line<char>((column * linesPerColumn_ + i) * tile_.binBytes));
    }
  }

  static void prefetchToL2(const void* from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(static_cast<const char*>(from) + at, 0, 2);
  }

  // Those on the paths to a few of the leaves.
  void findBusyColumns(GrownCursor root) {
    const uint32_t round = ++round_;
    for (size_t path = 0; path < kPaths; path++) {
      const uint32_t leaf = (2 * path + 1) * root.leaves / (2 * kPaths);
      GrownCursor at = root;
      for (uint32_t depth = 0; !at.isLeaf() && depth < kDepth; depth++) {
        const uint32_t column = at.test().column;
        if (std::exchange(seen_[column % seen_.size()], round) != round) addColumn(column);
        at = at.child(leaf >= at.middleLeaf());
      }
    }
  }

  // Reading a tree in order beats missing on its cache lines one by one, if it fits the cache and
  // the rows will touch most of it.
  void expectTree(size_t tree) {
    const std::span<const std::byte> bytes = trees_.bytesOf(tree);
    const bool pays = bytes.size() <= std::min(tile_.rows * kTreeBytesForRow, kCachedTreeBytes);
    tree_ = bytes.data();
    treeEnd_ = tree_ + (pays ? bytes.size() : 0);
  }

  void fetchTree() {
    prefetchToL2(std::exchange(tree_, tree_ + kTreeStep), kTreeStep);
  }

  const GrownTrees& trees_;
  size_t endTree_;
  Bins tile_;
  size_t linesPerColumn_;
  // Of the busy columns.
  std::vector<const char*> lines_;
  std::array<uint32_t, 1024> seen_{};
  uint32_t round_ = 0;
  size_t firstByte_ = 0;
  size_t line_ = 0;
  const std::byte* tree_ = nullptr;
  const std::byte* treeEnd_ = nullptr;
};

}  // namespace eforest::EFOREST_ISA
