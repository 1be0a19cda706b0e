// Decoding: the same walk as encoding, steered by the leaf's number instead of the row. Each node
// on the way narrows the row's box.
#pragma once

#include "core/kernels/crown.h"
#include "core/kernels/travellers.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Intersector {
 public:
  Intersector(const Forest& forest, const Codes& codes, const Bins& boxes)
      : boxes_(boxes), strip_(forest, codes) {}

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
    const uint32_t leaves = strip_.leafCount(tree);
    if (leaves <= 1) return;
    const uint32_t* sought = strip_.slots() + strip_.firstSlot(tree);
    const bool crowned = Crown::pays(boxes_.rows, leaves);
    if (crowned) findCrown(strip_.root(tree), leaves);
    for (size_t first = 0; first < boxes_.rows; first += kCrownBlockRows) {
      const Range rows{first, std::min(first + kCrownBlockRows, boxes_.rows)};
      if (crowned) {
        crossCrown(rows, sought);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          if (sought[row] != kLost) travellers_.add(strip_.root(tree), leaves, sought[row], row);
        }
      }
      while (travellers_.count > Travellers::kEnough) pass();
    }
  }

  void findCrown(uint32_t root, uint32_t leaves) {
    prefetchTree(strip_.nodes() + root, leaves, boxes_.rows);
    crown_.find(strip_.nodes(), root, leaves);
    exitOfLeaf_.resize(std::max<size_t>(exitOfLeaf_.size(), leaves));
    uint8_t exit = 0;
    for (const Crown::Subtree below : crown_.exits()) {
      std::fill_n(&exitOfLeaf_[below.firstLeaf], below.leaves, exit++);
    }
  }

  void crossCrown(Range rows, const uint32_t* sought) {
    const size_t count = rows.size();
    alignas(64) std::array<Bin, kCrownBlockRows> exits{};
    for (size_t i = 0; i < count; i++) {
      const uint32_t leaf = sought[rows.begin + i];
      exits[i] = leaf == kLost ? Crown::kNoExit : exitOfLeaf_[leaf];
    }
    for (const Crown::Fork fork : crown_.forks()) {
      Bin* lows = boxes_.line<Bin>(2 * size_t{fork.column}) + rows.begin;
      narrow(lows, fork.cut + 1, exits.data(), fork.middle, fork.end, count);
      narrow(lows + boxes_.stride, ~fork.cut, exits.data(), fork.first, fork.middle, count);
    }
    for (size_t i = 0; i < count; i++) {
      if (exits[i] == Crown::kNoExit) continue;
      const Crown::Subtree below = crown_.exits()[exits[i]];
      const size_t row = rows.begin + i;
      travellers_.add(below.root, below.leaves, sought[row] - below.firstLeaf, row);
    }
  }

  // Raises the side to `bound` in the rows whose exit is in [first, end).
  static void narrow(Bin* __restrict sides, Bin bound, const Bin* exits, Bin first, Bin end,
                     size_t count) {
    const Bin width = end - first;
    for (size_t i = 0; i < count; i++) {
      const Bin offered = static_cast<Bin>(exits[i] - first) < width ? bound : 0;
      sides[i] = std::max(sides[i], offered);
    }
  }

  void pass() {
    Travellers& all = travellers_;
    const size_t count = all.count;
    const Ints stride = splat(boxes_.stride);
    all.readNodes(strip_.nodes());

    size_t kept = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const Ints leaf = load(&all.leaf[i]);
      const Ints left = load(&all.left[i]);
      const Ints cut = load(&all.cut[i]);
      const Ints goesRight = leaf >= left;
      const Ints line = load(&all.column[i]) * 2 + 1 + goesRight;
      store(&side_[i], line * stride + load(&all.slot[i]));
      store(&bound_[i], goesRight ? cut + 1 : ~cut);
      all.descend(i, goesRight, leaf - (goesRight & left), kept);
    }
    all.count = kept;

    Bin* __restrict sides = boxes_.line<Bin>(0);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
      Bin& side = sides[side_[i]];
      side = std::max(side, static_cast<Bin>(bound_[i]));
    }
  }

  Travellers travellers_;
  alignas(64) Travellers::Each<uint32_t> side_{};
  alignas(64) Travellers::Each<uint32_t> bound_{};
  Bins boxes_;
  Strip strip_;
  Crown crown_;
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
