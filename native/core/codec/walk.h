// Encoding: sends binned rows down the trees.
#pragma once

#include "core/codec/cursor_batch.h"
#include "core/codec/prefetcher.h"
#include "core/codec/tree_top.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Walker {
 public:
  Walker(const GrownTrees& trees, const Bins& bins, const Codes& codes)
      : bins_(bins),
        trees_(trees),
        endTree_(codes.trees.end),
        buffer_(trees, codes),
        prefetcher_(bins, 1) {}

  void run() {
    while (buffer_.advance()) {
      nodes_ = trees_.nodesOf(buffer_.trees().begin);
      for (size_t tree = buffer_.trees().begin; tree < buffer_.trees().end; tree++) walkTree(tree);
      while (cursors_.count > 0) pass();
      buffer_.writeCodes();
    }
  }

 private:
  void walkTree(size_t tree) {
    throwIfStopped();
    const TreeTop::Subtree whole{static_cast<uint32_t>(trees_.nodesOf(tree) - nodes_), 0,
                                 trees_.leaves[tree]};
    const uint32_t firstSlot = buffer_.firstSlot(tree);
    if (whole.leaves <= 1) {
      std::fill_n(buffer_.slots() + firstSlot, bins_.rows, whole.leaves == 0 ? kLost : 0);
      return;
    }
    const bool usesTop = TreeTop::pays(bins_.rows, whole.leaves);
    if (usesTop) {
      prefetcher_.enter(trees_, tree, endTree_);
      top_.find(nodes_, whole);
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

  // A row holds the first exit under the node that it has reached.
  void findExits(size_t firstRow, Bin* found) const {
    using Vector = BinVector<Bin>;
    constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);
    for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
      Held<Bin> exits{};
      for (const TreeTop::Fork& fork : top_.forks()) {
        const Bin* bins = bins_.line<Bin>(fork.column) + firstRow + first;
        for (size_t i = 0; i < kHeldVectors; i++) {
          const auto moves = (exits[i] == Bin{fork.first}) &
                             (load<Vector>(bins + i * kWidth) > static_cast<Bin>(fork.cut));
          exits[i] = moves ? Vector{} + Bin{fork.middle} : exits[i];
        }
      }
      for (size_t i = 0; i < kHeldVectors; i++) store(found + first + i * kWidth, exits[i]);
    }
  }

  void crossTop(Range rows, uint32_t firstSlot) {
    // The last block reaches back, so that it is whole too.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) std::array<Bin, kBlockRows> exits;
    findExits(firstRow, exits.data());
    uint32_t* slots = buffer_.slots();
    const TreeTop::Subtree* subtrees = top_.exits().data();
    size_t count = cursors_.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
      const TreeTop::Subtree below = subtrees[exits[row - firstRow]];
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
    all.readNodes(nodes_);
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], all.testsAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<Bin>(0), cell_.data(), count);

    size_t kept = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      if (i % 64 == 0) prefetcher_.step();
      const auto [column, cut, leftLeaves] = all.testsAt(i);
      const Ints goesRight = load(&cell_[i]) > cut;
      const Ints leaf = load(&all.leaf[i]) + (goesRight & leftLeaves);
      const Ints slot = load(&all.slot[i]);
      const unsigned done = all.descend(i, goesRight, leftLeaves, leaf, kept, count);
      store(&arrivedSlot_[arrived], compress(slot, done));
      store(&arrivedLeaf_[arrived], compress(leaf, done));
      arrived += countLanes(done);
    }
    all.count = kept;
    uint32_t* slots = buffer_.slots();
    for (size_t i = 0; i < arrived; i++) slots[arrivedSlot_[i]] = arrivedLeaf_[i];
  }

  CursorBatch cursors_;
  alignas(64) CursorBatch::Each<uint32_t> cell_{};
  alignas(64) CursorBatch::Each<uint32_t> arrivedSlot_{};
  alignas(64) CursorBatch::Each<uint32_t> arrivedLeaf_{};
  Bins bins_;
  const GrownTrees& trees_;
  size_t endTree_;
  LeafBuffer buffer_;
  // Those of the buffer's first tree.
  const Node* nodes_ = nullptr;
  TreeTop top_;
  Prefetcher prefetcher_;
};

inline void walk(const GrownTrees& trees, const Bins& bins, const Codes& codes) {
  withBin(bins, [&]<class Bin>(Bin) { Walker<Bin>(trees, bins, codes).run(); });
}

}  // namespace eforest::EFOREST_ISA
