// Fetches into L2 what the walk will need next, a little at each step, so that memory works while
// the processor does. A tile is far larger than the cache, but one tree tests few of its columns.
#pragma once

namespace eforest::EFOREST_ISA {

class Lookahead {
 public:
  // A tile has `linesPerColumn` lines for each column: one of bins, or two of boxes.
  Lookahead(const Bins& tile, size_t linesPerColumn)
      : tile_(tile), linesPerColumn_(linesPerColumn) {}

  // Finds the tree's busy columns on the paths to a few of its leaves.
  void enter(const Node* root, uint32_t leaves) {
    while (tree_ < treeEnd_) fetchTree();
    columns_.clear();
    if (tile_.rows < kLeastRows) return;
    const uint32_t round = ++round_;
    for (size_t path = 0; path < kPaths; path++) {
      uint32_t leaf = (2 * path + 1) * leaves / (2 * kPaths);
      const Node* node = root;
      for (uint32_t size = leaves, depth = 0; size > 1 && depth < kDepth; depth++) {
        const uint32_t column = node->column();
        uint32_t& seen = seen_[column % seen_.size()];
        if (seen != round) columns_.push_back(column);
        seen = round;
        const uint32_t left = node->leftLeaves();
        const uint32_t right = -static_cast<uint32_t>(leaf >= left);
        leaf -= left & right;
        size = left ^ ((left ^ (size - left)) & right);
        node += 1 + ((left - 1) & right);
      }
    }
  }

  // Reading a tree in order beats missing on its cache lines one by one, if it fits the cache and
  // the rows will touch most of it.
  void expectTree(const Node* root, uint32_t leaves) {
    tree_ = root;
    treeEnd_ = root + (leaves <= std::min<size_t>(tile_.rows * 128, kCachedLeaves) ? leaves : 0);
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
