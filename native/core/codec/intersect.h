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
  Intersector(const Forest& forest, const Codes& codes, const Bins& boxes)
      : boxes_(boxes), strip_(forest, codes), lookahead_(boxes, 2) {}

  std::optional<Cell> run() {
    while (strip_.advance()) {
      if (const auto refused = strip_.readCodes()) return refused;
      for (size_t tree = 0; tree < strip_.trees(); tree++) intersectTree(tree);
      while (travellers_.count > 0) pass();
    }
    return std::nullopt;
  }

 private:
  void intersectTree(size_t tree) {
    const Crown::Subtree whole{strip_.root(tree), 0, strip_.leafCount(tree)};
    if (whole.leaves <= 1) return;
    const uint32_t* sought = strip_.slots() + strip_.firstSlot(tree);
    const bool crowned = Crown::pays(boxes_.rows, whole.leaves);
    if (crowned) {
      lookahead_.enter(strip_.nodes() + whole.root, whole.leaves);
      lookahead_.expectTree(strip_.nodes() + strip_.root(tree + 1), strip_.nextLeafCount(tree));
      findCrown(whole);
    }
    for (Range rows = blockAfter({}, boxes_.rows); rows.size() > 0;) {
      if (crowned) {
        crossCrown(rows, sought);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          if (sought[row] != kLost) travellers_.add(travellers_.count, whole, sought[row], row);
        }
      }
      rows = blockAfter(rows, boxes_.rows);
      lookahead_.expectRows(rows);
      while (travellers_.count > Travellers::kEnough) pass();
    }
  }

  void findCrown(Crown::Subtree whole) {
    crown_.find(strip_.nodes(), whole);
    crown_.groupByColumn(byColumn_);
    exitOfLeaf_.resize(std::max<size_t>(exitOfLeaf_.size(), whole.leaves));
    uint8_t exit = 0;
    for (const Crown::Subtree below : crown_.exits()) {
      std::fill_n(&exitOfLeaf_[below.firstLeaf], below.leaves, exit++);
    }
  }

  void crossCrown(Range rows, const uint32_t* sought) {
    // The last block reaches back, so that it is whole too. Narrowing twice does no harm.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) std::array<Bin, kBlockRows> exits;
    const uint8_t* exitOfLeaf = exitOfLeaf_.data();
    for (size_t i = 0; i < kBlockRows; i++) {
      const uint32_t leaf = sought[firstRow + i];
      exits[i] = leaf == kLost ? Crown::kNoExit : exitOfLeaf[leaf];
    }
    narrowByCrown(firstRow, exits.data());
    const Crown::Subtree* subtrees = crown_.exits().data();
    size_t count = travellers_.count;
    for (size_t row = rows.begin; row < rows.end; row++) {
      if (sought[row] == kLost) continue;
      const Crown::Subtree below = subtrees[exits[row - firstRow]];
      travellers_.add(count, below, sought[row] - below.firstLeaf, row);
    }
    travellers_.count = count;
  }

  // Forks share columns, so each column's sides are loaded and stored once for all its forks.
  void narrowByCrown(size_t firstRow, const Bin* found) const {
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
    Travellers& all = travellers_;
    const size_t count = all.count;
    const Ints stride = splat(boxes_.stride);
    all.readNodes(strip_.nodes());

    size_t kept = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      if (i % 32 == 0) lookahead_.step();
      const auto [column, cut, leftLeaves] = all.forksAt(i);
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

  Travellers travellers_;
  alignas(64) Travellers::Each<uint32_t> side_{};
  alignas(64) Travellers::Each<uint32_t> bound_{};
  Bins boxes_;
  Strip strip_;
  Crown crown_;
  Lookahead lookahead_;
  std::vector<Crown::Fork> byColumn_;
  std::vector<uint8_t> exitOfLeaf_;
};

template <class Bin>
void mergeBoxes(const Bins& boxes, const Bins& others, size_t columns) {
  const size_t rows = boxes.rows;
  for (size_t line = 0; line < 2 * columns; line++) {
    Bin* __restrict sides = boxes.line<Bin>(line);
    const Bin* offered = others.line<Bin>(line);
    for (size_t row = 0; row < rows; row++) sides[row] = std::max(sides[row], offered[row]);
  }
}

}  // namespace eforest::EFOREST_ISA
