// Fetches into L2 what the walk will need next, a little at each step, so that memory works while
// the processor does: the next tree, and the next block's cells in the few columns that this one
// tests.
#pragma once

#include "core/codec/grown/cross_top.h"

namespace eforest::EFOREST_ISA {

class Prefetcher {
 public:
  // A tile has `linesPerColumn` lines for each column: one of bins, or two of boxes.
  Prefetcher(const GrownTrees& trees, size_t endTree, const Bins& tile, size_t linesPerColumn)
      : trees_(trees), endTree_(endTree), tile_(tile), linesPerColumn_(linesPerColumn) {}

  void enter(size_t tree) {
    prefetchToL2(nextTree_);
    nextTree_ = {};
    if (tree + 1 < endTree_) expectTree(trees_.bytesOf(tree + 1));
    lines_.clear();
    if (tile_.rows < kLeastRows) return;
    findBusyColumns(tree);
    linesPerStep_ = lines_.size() / kStepsPerBlock + 1;
  }

  void expectRows(Range rows) {
    line_ = rows.size() > 0 ? 0 : lines_.size();
    firstByte_ = rows.begin * tile_.binBytes;
  }

  // Once for each pass of a batch of cursors.
  void step() {
    for (const size_t end = std::min(line_ + linesPerStep_, lines_.size()); line_ < end; line_++) {
      const std::byte* cells = lines_[line_] + firstByte_;
      prefetchToL2({cells, kBlockRows});
      if (tile_.binBytes == 2) prefetchToL2({cells + kBlockRows, kBlockRows});
    }
    const size_t bytes = std::min(treeStep_, nextTree_.size());
    prefetchToL2(nextTree_.first(bytes));
    nextTree_ = nextTree_.subspan(bytes);
  }

 private:
  static constexpr size_t kCacheLine = 64;
  static constexpr size_t kCachedBytes = size_t{1} << 20;
  // The cells of fewer are in the cache already.
  static constexpr size_t kLeastRows = 2048;
  static constexpr size_t kTreeBytesForRow = 1024;
  // As for trees that are 16 levels deep below their tops.
  static constexpr size_t kStepsPerBlock = 32;
  static constexpr size_t kPaths = 48;
  static constexpr uint32_t kDepth = 64;

  static void prefetchToL2(std::span<const std::byte> bytes) {
    for (size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at], 0, 2);
  }

  // Those on the paths to a few of the leaves.
  void findBusyColumns(size_t tree) {
    const GrownCursor root = trees_.root(tree);
    for (size_t path = 0; path < kPaths; path++) {
      const uint32_t leaf = (2 * path + 1) * root.leaves / (2 * kPaths);
      GrownCursor at = root;
      for (uint32_t depth = 0; !at.isLeaf() && depth < kDepth; depth++) {
        const uint32_t column = at.test().column;
        if (std::exchange(seenIn_[column % seenIn_.size()], tree + 1) != tree + 1)
          addColumn(column);
        at = at.child(leaf >= at.middleLeaf());
      }
    }
  }

  void addColumn(size_t column) {
    for (size_t i = 0; i < linesPerColumn_; i++) {
      lines_.push_back(tile_.line<std::byte>((column * linesPerColumn_ + i) * tile_.binBytes));
    }
  }

  // Reading a tree in order beats missing on its cache lines one by one, if it fits the cache and
  // the rows will touch most of it.
  void expectTree(std::span<const std::byte> tree) {
    if (tree.size() > std::min(tile_.rows * kTreeBytesForRow, kCachedBytes)) return;
    nextTree_ = tree;
    const size_t steps = kStepsPerBlock * tile_.rows / kBlockRows;
    treeStep_ = (tree.size() / kCacheLine / steps + 1) * kCacheLine;
  }

  const GrownTrees& trees_;
  size_t endTree_;
  Bins tile_;
  size_t linesPerColumn_;
  std::vector<const std::byte*> lines_;
  // For each column, 1 + the last tree that had it, but for collisions.
  std::array<uint32_t, 1024> seenIn_{};
  size_t firstByte_ = 0;
  size_t line_ = 0;
  size_t linesPerStep_ = 0;
  std::span<const std::byte> nextTree_;
  size_t treeStep_ = 0;
};

}  // namespace eforest::EFOREST_ISA
