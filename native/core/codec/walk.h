// Encoding: sends binned rows down the trees.
#pragma once

#include "core/codec/cursor_batch.h"
#include "core/codec/prefetcher.h"
#include "core/codec/tree_top.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Walker {
 public:
  Walker(const Forest& forest, const Bins& bins, const Codes& codes)
      : bins_(bins), strip_(forest, codes), lookahead_(bins, 1) {}

  void run() {
    while (strip_.advance()) {
      for (size_t tree = 0; tree < strip_.trees(); tree++) walkTree(tree);
      while (travellers_.count > 0) pass();
      strip_.writeCodes();
    }
  }

 private:
  void walkTree(size_t tree) {
    const Crown::Subtree whole{strip_.root(tree), 0, strip_.leafCount(tree)};
    const uint32_t firstSlot = strip_.firstSlot(tree);
    if (whole.leaves <= 1) {
      std::fill_n(strip_.slots() + firstSlot, bins_.rows, whole.leaves == 0 ? kLost : 0);
      return;
    }
    const bool crowned = Crown::pays(bins_.rows, whole.leaves);
    if (crowned) {
      lookahead_.enter(strip_.nodes() + whole.root, whole.leaves);
      lookahead_.expectTree(strip_.nodes() + strip_.root(tree + 1), strip_.nextLeafCount(tree));
      crown_.find(strip_.nodes(), whole);
    }
    for (Range rows = blockAfter({}, bins_.rows); rows.size() > 0;) {
      if (crowned) {
        crossCrown(rows, firstSlot);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          travellers_.add(travellers_.count, whole, 0, firstSlot + row);
        }
      }
      rows = blockAfter(rows, bins_.rows);
      lookahead_.expectRows(rows);
      while (travellers_.count > Travellers::kEnough) pass();
    }
  }

  // A row holds the first exit under the node that it has reached.
  void findExits(size_t firstRow, Bin* found) const {
    using Vector = BinVector<Bin>;
    constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);
    for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
      Held<Bin> exits{};
      for (const Crown::Fork& fork : crown_.forks()) {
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

  void crossCrown(Range rows, uint32_t firstSlot) {
    // The last block reaches back, so that it is whole too.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) std::array<Bin, kBlockRows> exits;
    findExits(firstRow, exits.data());
    uint32_t* slots = strip_.slots();
    const Crown::Subtree* subtrees = crown_.exits().data();
    size_t count = travellers_.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
      const Crown::Subtree below = subtrees[exits[row - firstRow]];
      slots[firstSlot + row] = below.firstLeaf;
      travellers_.add(count, below, below.firstLeaf, firstSlot + row);
    }
    travellers_.count = count;
  }

  void pass() {
    Travellers& all = travellers_;
    const size_t count = all.count;
    const Ints stride = splat(bins_.stride);
    const Ints rowMask = splat(strip_.rowMask());
    all.readNodes(strip_.nodes());
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], all.forksAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<Bin>(0), cell_.data(), count);

    size_t kept = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      if (i % 64 == 0) lookahead_.step();
      const auto [column, cut, leftLeaves] = all.forksAt(i);
      const Ints goesRight = load(&cell_[i]) > cut;
      const Ints leaf = load(&all.leaf[i]) + (goesRight & leftLeaves);
      const Ints slot = load(&all.slot[i]);
      const unsigned done = all.descend(i, goesRight, leftLeaves, leaf, kept, count);
      store(&arrivedSlot_[arrived], compress(slot, done));
      store(&arrivedLeaf_[arrived], compress(leaf, done));
      arrived += countLanes(done);
    }
    all.count = kept;
    uint32_t* slots = strip_.slots();
    for (size_t i = 0; i < arrived; i++) slots[arrivedSlot_[i]] = arrivedLeaf_[i];
  }

  Travellers travellers_;
  alignas(64) Travellers::Each<uint32_t> cell_{};
  alignas(64) Travellers::Each<uint32_t> arrivedSlot_{};
  alignas(64) Travellers::Each<uint32_t> arrivedLeaf_{};
  Bins bins_;
  Strip strip_;
  Crown crown_;
  Lookahead lookahead_;
};

}  // namespace eforest::EFOREST_ISA
