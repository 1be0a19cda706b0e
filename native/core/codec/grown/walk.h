// Encoding with the grown trees of one layout.
#pragma once

#include "core/codec/grown/node_readers.h"
#include "core/codec/grown/prefetcher.h"

namespace eforest::EFOREST_ISA {

template <class Bin, class Reader>
class Walker {
 public:
  Walker(const GrownTrees& trees, const Bins& bins, LeafBuffer& buffer,
                 Prefetcher& prefetcher)
      : reader_(bins), bins_(bins), trees_(trees), buffer_(buffer), prefetcher_(prefetcher) {}

  void add(size_t tree) {
    words_ = trees_.wordsOf(buffer_.trees().begin);
    const GrownCursor root = trees_.root(tree);
    const Subtree whole = Subtree::under(root, words_);
    const uint32_t firstSlot = buffer_.firstSlot(tree);
    if (whole.leaves <= 1) {
      std::fill_n(buffer_.slots() + firstSlot, bins_.rows, whole.leaves == 0 ? kLost : 0);
      return;
    }
    const bool usesTop = topPays(bins_.rows, whole.leaves);
    if (usesTop) {
      prefetcher_.enter(tree);
      top_.find(root, words_);
    }
    for (Range rows = blockAfter({}, bins_.rows); rows.size() > 0;) {
      if (usesTop) {
        crossTop(rows, firstSlot);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          cursors_.add(cursors_.count, whole, 0, firstSlot + row);
        }
      }
      rows = blockAfter(rows, bins_.rows);
      prefetcher_.expectRows(rows);
      while (cursors_.count > CursorBatch::kEnough) pass();
    }
  }

  void finish() {
    while (cursors_.count > 0) pass();
  }

 private:
  void crossTop(Range rows, uint32_t firstSlot) {
    // The last block reaches back, so that it is whole too.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) BlockExits<Bin> exits;
    findExits<Bin>(top_.forks(), bins_, firstRow, exits);
    uint32_t* slots = buffer_.slots();
    const Subtree* subtrees = top_.exits().data();
    size_t count = cursors_.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
      const Subtree below = subtrees[exits[row - firstRow]];
      slots[firstSlot + row] = below.firstLeaf;
      cursors_.add(count, below, below.firstLeaf, firstSlot + row);
    }
    cursors_.count = count;
  }

  void pass() {
    CursorBatch& all = cursors_;
    const size_t count = all.count;
    const Ints stride = splat(bins_.stride);
    const Ints rowMask = splat(buffer_.rowMask());
    reader_.read(words_, all);
    const auto testsAt = reader_.unpacker();
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], testsAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<Bin>(0), cell_.data(), count);
    reader_.takeLong(words_, all, [&](size_t i, const Split& split) {
      all.leaf[i] += all.descendOne(i, split, cell_[i] > split.test.cut);
      cell_[i] = INT32_MAX;
    });

    size_t kept = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      if (i % 64 == 0) prefetcher_.step();
      const auto [column, cut, leftLeaves] = testsAt(i);
      const Ints goesRight = load(&cell_[i]) > cut;
      const Ints leaf = load(&all.leaf[i]) + (goesRight & leftLeaves);
      const Ints slot = load(&all.slot[i]);
      const unsigned done = all.descend<Reader::kNodeWords>(i, goesRight, leftLeaves, leaf, kept, count);
      store(&arrivedSlot_[arrived], compress(slot, done));
      store(&arrivedLeaf_[arrived], compress(leaf, done));
      arrived += countLanes(done);
    }
    all.count = kept;
    uint32_t* slots = buffer_.slots();
    for (size_t i = 0; i < arrived; i++) slots[arrivedSlot_[i]] = arrivedLeaf_[i];
  }

  CursorBatch cursors_;
  Reader reader_;
  alignas(64) CursorBatch::Each<uint32_t> cell_{};
  alignas(64) CursorBatch::Each<uint32_t> arrivedSlot_{};
  alignas(64) CursorBatch::Each<uint32_t> arrivedLeaf_{};
  Bins bins_;
  const GrownTrees& trees_;
  LeafBuffer& buffer_;
  Prefetcher& prefetcher_;
  // Those of the buffer's first tree.
  const uint32_t* words_ = nullptr;
  TreeTop top_;
};

}  // namespace eforest::EFOREST_ISA
