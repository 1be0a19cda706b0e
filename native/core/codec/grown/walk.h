// Encoding with the grown trees of one layout.
#pragma once

#include "core/codec/grown/node_readers.h"
#include "core/codec/grown/prefetcher.h"

namespace eforest::EFOREST_ISA {

template <class Bin, class Reader>
class Walker {
 public:
  Walker(const GrownTrees& trees, const Bins& bins, LeafBuffer& buffer, Prefetcher& prefetcher)
      : cursors_(bins.rows),
        bins_(bins),
        trees_(trees),
        buffer_(buffer),
        prefetcher_(prefetcher),
        topWalker_(bins) {}

  void add(size_t tree) {
    words_ = trees_.wordsOf(buffer_.trees().begin);
    const GrownCursor root = trees_.root(tree);
    reader_.expect(root.format);
    const uint32_t firstSlot = buffer_.firstSlot(tree);
    if (root.isLeaf()) {
      std::fill_n(buffer_.slots() + firstSlot, bins_.rows, root.leaves == 0 ? kLost : 0);
    } else if (topPays(bins_.rows, root.leaves)) {
      top_.find(root, words_);
      topWalker_.prepare(top_.forks());
      prefetcher_.enter(tree);
      for (Range rows; (rows = blockAfter(rows, bins_.rows)).size() > 0;) crossTop(rows, firstSlot);
    } else {
      const Subtree whole = Subtree::under(root, words_);
      const auto atRoot = [=](uint32_t row) {
        return Cursor{whole.root, whole.leaves, 0, firstSlot + row};
      };
      cursors_.add({0, bins_.rows}, atRoot, [this] { pass(); });
    }
  }

  void finish() {
    cursors_.finish([this] { pass(); });
  }

 private:
  void crossTop(Range rows, uint32_t firstSlot) {
    // The last block reaches back, so that it is whole too.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) BlockExits<Bin> exits;
    topWalker_.findExits(firstRow, exits);
    prefetcher_.expectRows(blockAfter(rows, bins_.rows));
    const auto atExit = [&, slots = buffer_.slots(), subtrees = top_.exits().data()](uint32_t row) {
      const Subtree below = subtrees[exits[row - firstRow]];
      slots[firstSlot + row] = below.firstLeaf;
      return Cursor{below.root, below.leaves, below.firstLeaf, firstSlot + row};
    };
    cursors_.add(rows, atExit, [this] { pass(); });
  }

  [[gnu::noinline]] void pass() {
    reader_.read(words_, cursors_, [this](auto splitsAt) { this->descend(splitsAt); });
  }

  template <class SplitsAt>
  void descend(SplitsAt splitsAt) {
    CursorBatch& all = cursors_;
    const size_t count = all.count;
    const Ints stride = splat(bins_.stride);
    const Ints rowMask = splat(buffer_.rowMask());
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], splitsAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<Bin>(0), cell_.data(), count);
    prefetcher_.step();
    const auto arrived = all.descend(splitsAt, [&](size_t i, const Splits& splits) {
      const Ints goesRight = load(&cell_[i]) > splits.cut;
      store(&all.leaf[i], load(&all.leaf[i]) + (goesRight & splits.leftLeaves));
      return goesRight;
    });
    uint32_t* slots = buffer_.slots();
    for (const uint32_t i : arrived) slots[all.slot[i]] = all.leaf[i];
  }

  CursorBatch cursors_;
  Reader reader_;
  alignas(64) CursorBatch::Each<uint32_t> cell_{};
  Bins bins_;
  const GrownTrees& trees_;
  LeafBuffer& buffer_;
  Prefetcher& prefetcher_;
  // Those of the buffer's first tree.
  const uint32_t* words_ = nullptr;
  TreeTop top_;
  TopWalker<Bin> topWalker_;
};

}  // namespace eforest::EFOREST_ISA
