// Fetches into L2 what the walk will need next, a little at each step, so that memory works while
// the processor does. A tile is far larger than the cache, but one tree tests few of its columns.
#pragma once

namespace eforest::EFOREST_ISA {

class Prefetcher {
 public:
  // A tile has `linesPerColumn` lines for each column: one of bins, or two of boxes.
  Prefetcher(const Bins& tile, size_t linesPerColumn)
      : tile_(tile), linesPerColumn_(linesPerColumn) {}

  void enter(const GrownTrees& trees, size_t tree, size_t endTree) {
    while (tree_ < treeEnd_) fetchTree();
    if (tree + 1 < endTree) expectTree(trees.root(tree + 1));
    findBusyColumns(trees.root(tree));
  }

  void expectRows(Range rows) {
    line_ = 0;
    lines_ = rows.size() > 0 ? columns_.size() * linesPerColumn_ : 0;
    rows_ = rows;
  }

  void step() {
    if (line_ < lines_) {
      const size_t line =
          columns_[line_ / linesPerColumn_] * linesPerColumn_ + line_ % linesPerColumn_;
      const char* cells = tile_.line<char>(line * tile_.binBytes);
      for (size_t at = rows_.begin * tile_.binBytes; at < rows_.end * tile_.binBytes; at += 64) {
        __builtin_prefetch(cells + at, 0, 2);
      }
      line_++;
    }
    if (tree_ < treeEnd_) fetchTree();
  }

 private:
  static constexpr size_t kLeastRows = 2048;
  static constexpr size_t kPaths = 16;
  static constexpr uint32_t kDepth = 64;
  static constexpr size_t kCachedLeaves = size_t{1} << 17;

  // Those on the paths to a few of the leaves.
  void findBusyColumns(GrownTrees::Cursor root) {
    columns_.clear();
    if (tile_.rows < kLeastRows) return;
    const uint32_t round = ++round_;
    for (size_t path = 0; path < kPaths; path++) {
      const uint32_t leaf = (2 * path + 1) * root.leaves / (2 * kPaths);
      GrownTrees::Cursor at = root;
      for (uint32_t depth = 0; !at.isLeaf() && depth < kDepth; depth++) {
        const uint32_t column = at.test().column;
        if (std::exchange(seen_[column % seen_.size()], round) != round) columns_.push_back(column);
        at = at.child(leaf >= at.middleLeaf());
      }
    }
  }

  // Reading a tree in order beats missing on its cache lines one by one, if it fits the cache and
  // the rows will touch most of it.
  void expectTree(GrownTrees::Cursor root) {
    const bool pays = root.leaves <= std::min<size_t>(tile_.rows * 128, kCachedLeaves);
    tree_ = root.node;
    treeEnd_ = root.node + (pays ? root.leaves : 0);
  }

  void fetchTree() {
    for (size_t line = 0; line < 4; line++, tree_ += 8) __builtin_prefetch(tree_, 0, 2);
  }

  Bins tile_;
  size_t linesPerColumn_;
  std::vector<uint32_t> columns_;
  std::array<uint32_t, 1024> seen_{};
  uint32_t round_ = 0;
  Range rows_;
  size_t line_ = 0;
  size_t lines_ = 0;
  const Node* tree_ = nullptr;
  const Node* treeEnd_ = nullptr;
};

}  // namespace eforest::EFOREST_ISA
