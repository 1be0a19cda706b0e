// Decoding: the same walk as encoding, steered by the leaf's number instead of the row. Each node
// on the way narrows the row's box.
#pragma once

#include "core/codec/cursor_batch.h"
#include "core/codec/prefetcher.h"
#include "core/codec/tree_top.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Intersector {
 public:
  Intersector(const GrownTrees& trees, const Codes& codes, const Bins& boxes)
      : boxes_(boxes),
        trees_(trees),
        endTree_(codes.trees.end),
        buffer_(trees, codes),
        prefetcher_(boxes, 2) {}

  std::optional<Position> run() {
    while (buffer_.advance()) {
      if (const auto refused = buffer_.readCodes()) return refused;
      nodes_ = trees_.nodesOf(buffer_.trees().begin);
      for (size_t tree = buffer_.trees().begin; tree < buffer_.trees().end; tree++)
        intersectTree(tree);
      while (cursors_.count > 0) pass();
    }
    return std::nullopt;
  }

 private:
  void intersectTree(size_t tree) {
    throwIfStopped();
    const TreeTop::Subtree whole{static_cast<uint32_t>(trees_.nodesOf(tree) - nodes_), 0,
                                 trees_.leaves[tree]};
    if (whole.leaves <= 1) return;
    const uint32_t* sought = buffer_.slots() + buffer_.firstSlot(tree);
    const bool usesTop = TreeTop::pays(boxes_.rows, whole.leaves);
    if (usesTop) {
      prefetcher_.enter(trees_, tree, endTree_);
      findTop(whole);
    }
    for (Range rows = blockAfter({}, boxes_.rows); rows.size() > 0;) {
      if (usesTop) {
        crossTop(rows, sought);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          if (sought[row] != kLost) cursors_.add(cursors_.count, whole, sought[row], row);
        }
      }
      rows = blockAfter(rows, boxes_.rows);
      prefetcher_.expectRows(rows);
      while (cursors_.count > CursorBatch::kEnough) pass();
    }
  }

  void findTop(TreeTop::Subtree whole) {
    top_.find(nodes_, whole);
    top_.groupByColumn(byColumn_);
    exitOfLeaf_.resize(std::max<size_t>(exitOfLeaf_.size(), whole.leaves));
    uint8_t exit = 0;
    for (const TreeTop::Subtree below : top_.exits()) {
      std::fill_n(&exitOfLeaf_[below.firstLeaf], below.leaves, exit++);
    }
  }

  void crossTop(Range rows, const uint32_t* sought) {
    // The last block reaches back, so that it is whole too. Narrowing twice does no harm.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) std::array<Bin, kBlockRows> exits;
    const uint8_t* exitOfLeaf = exitOfLeaf_.data();
    for (size_t i = 0; i < kBlockRows; i++) {
      const uint32_t leaf = sought[firstRow + i];
      exits[i] = leaf == kLost ? TreeTop::kNoExit : exitOfLeaf[leaf];
    }
    narrowByTop(firstRow, exits.data());
    const TreeTop::Subtree* subtrees = top_.exits().data();
    size_t count = cursors_.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
      if (sought[row] == kLost) continue;
      const TreeTop::Subtree below = subtrees[exits[row - firstRow]];
      cursors_.add(count, below, sought[row] - below.firstLeaf, row);
    }
    cursors_.count = count;
  }

  // Forks share columns, so each column's sides are loaded and stored once for all its forks.
  void narrowByTop(size_t firstRow, const Bin* found) const {
    using Vector = BinVector<Bin>;
    constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);
    const size_t stride = boxes_.stride;
    for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
      Bin* const corner = boxes_.line<Bin>(0) + firstRow + first;
      Held<Bin> exits;
      for (size_t i = 0; i < kHeldVectors; i++) exits[i] = load<Vector>(found + first + i * kWidth);
      for (auto fork = byColumn_.begin(), end = byColumn_.end(); fork < end;) {
        const uint32_t column = fork->column;
        Held<Bin> lows{};
        Held<Bin> highs{};
        for (; fork < end && fork->column == column; ++fork) {
          const Vector low = Vector{} + static_cast<Bin>(fork->cut + 1);
          const Vector high = Vector{} + static_cast<Bin>(~fork->cut);
          const Bin leftExits = fork->middle - fork->first;
          const Bin rightExits = fork->end - fork->middle;
          for (size_t i = 0; i < kHeldVectors; i++) {
            highs[i] = exits[i] - Bin{fork->first} < leftExits ? larger(highs[i], high) : highs[i];
            lows[i] = exits[i] - Bin{fork->middle} < rightExits ? larger(lows[i], low) : lows[i];
          }
        }
        Bin* sides = corner + 2 * stride * column;
        for (size_t i = 0; i < kHeldVectors; i++, sides += kWidth) {
          store(sides, larger(load<Vector>(sides), lows[i]));
          store(sides + stride, larger(load<Vector>(sides + stride), highs[i]));
        }
      }
    }
  }

  void pass() {
    CursorBatch& all = cursors_;
    const size_t count = all.count;
    const Ints stride = splat(boxes_.stride);
    all.readNodes(nodes_);

    size_t kept = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      if (i % 32 == 0) prefetcher_.step();
      const auto [column, cut, leftLeaves] = all.testsAt(i);
      const Ints leaf = load(&all.leaf[i]);
      const Ints goesRight = leaf >= leftLeaves;
      store(&side_[i], (column * 2 + 1 + goesRight) * stride + load(&all.slot[i]));
      store(&bound_[i], goesRight ? cut + 1 : ~cut);
      all.descend(i, goesRight, leftLeaves, leaf - (goesRight & leftLeaves), kept, count);
    }
    all.count = kept;

    Bin* __restrict sides = boxes_.line<Bin>(0);
    const auto narrow = [sides](uint32_t side, Bin bound) {
      sides[side] = std::max(sides[side], bound);
    };
#pragma GCC unroll 2
    for (size_t i = 0; i < count / 2; i++) {
      const auto twoSides = scalar(load<uint64_t>(&side_[2 * i]));
      const auto twoBounds = scalar(load<uint64_t>(&bound_[2 * i]));
      narrow(twoSides, twoBounds);
      narrow(twoSides >> 32, twoBounds >> 32);
    }
    if (count % 2 == 1) narrow(side_[count - 1], bound_[count - 1]);
  }

  CursorBatch cursors_;
  alignas(64) CursorBatch::Each<uint32_t> side_{};
  alignas(64) CursorBatch::Each<uint32_t> bound_{};
  Bins boxes_;
  const GrownTrees& trees_;
  size_t endTree_;
  LeafBuffer buffer_;
  // Those of the buffer's first tree.
  const Node* nodes_ = nullptr;
  TreeTop top_;
  Prefetcher prefetcher_;
  std::vector<TreeTop::Fork> byColumn_;
  std::vector<uint8_t> exitOfLeaf_;
};

inline std::optional<Position> intersect(const GrownTrees& trees, const Binning& /*binning*/,
                                         const Codes& codes, const Bins& boxes) {
  return withBin(boxes,
                 [&]<class Bin>(Bin) { return Intersector<Bin>(trees, codes, boxes).run(); });
}

inline void mergeBoxes(const Bins& boxes, const Bins& others) {
  withBin(boxes, [&, rows = boxes.rows]<class Bin>(Bin) {
    for (size_t line = 0; line < 2 * boxes.columns; line++) {
      Bin* __restrict sides = boxes.line<Bin>(line);
      const Bin* offered = others.line<Bin>(line);
      for (size_t row = 0; row < rows; row++) sides[row] = std::max(sides[row], offered[row]);
    }
  });
}

}  // namespace eforest::EFOREST_ISA
