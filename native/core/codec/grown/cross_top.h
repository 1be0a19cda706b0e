// Takes whole blocks of rows through a tree's top. Testing a large node on every row, a vector at a
// time, costs less than taking just its own rows through it one by one.
#pragma once

#include "core/codec/grown/tree_top.h"
#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

constexpr size_t kBlockRows = 256;
// As much of a block as is kept in registers at a time.
constexpr size_t kHeldVectors = 4;
template <class Bin>
using Held = BinVector<Bin>[kHeldVectors];  // NOLINT(*-avoid-c-arrays): std::array drops attributes
// For each row of a block.
template <class Bin>
using BlockExits = std::array<Bin, kBlockRows>;

inline Range blockAfter(Range block, size_t rows) {
  return {block.end, std::min(block.end + kBlockRows, rows)};
}

// Whether the rows are enough to repay preparing a top.
inline bool topPays(size_t rows, uint32_t leaves) {
  return rows >= kBlockRows && leaves <= rows * 512;
}

// A row holds the first exit under the node that it has reached.
template <class Bin>
void findExits(std::span<const Fork> forks, const Bins& bins, size_t firstRow,
               BlockExits<Bin>& found) {
  using Vector = BinVector<Bin>;
  constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);
  for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
    Held<Bin> exits{};
    for (const Fork& fork : forks) {
      const Bin* line = bins.line<Bin>(fork.column) + firstRow + first;
      for (size_t i = 0; i < kHeldVectors; i++) {
        const auto moves = (exits[i] == Bin{fork.first}) &
                           (load<Vector>(line + i * kWidth) > static_cast<Bin>(fork.cut));
        exits[i] = moves ? Vector{} + Bin{fork.middle} : exits[i];
      }
    }
    for (size_t i = 0; i < kHeldVectors; i++) store(&found[first + i * kWidth], exits[i]);
  }
}

// Narrows boxes by the forks above their rows' exits.
template <class Bin>
class TopNarrower {
 public:
  explicit TopNarrower(const Bins& boxes) : boxes_(boxes) {}

  void prepare(std::span<const Fork> forks, size_t leaves) {
    // This brings the forks of one column together, but for a few by chance.
    std::array<uint8_t, 257> start{};
    for (const Fork& fork : forks) start[fork.column % 256 + 1]++;
    std::partial_sum(start.begin(), start.end(), start.begin());
    byColumn_.resize(forks.size());
    for (const Fork& fork : forks) byColumn_[start[fork.column % 256]++] = fork;
    exitOfLeaf_.resize(std::max(exitOfLeaf_.size(), leaves));
  }

  void setExit(Range leaves, uint8_t exit) {
    std::fill_n(&exitOfLeaf_[leaves.begin], leaves.size(), exit);
  }

  // Also gives the exits, and kNoExit for a lost leaf.
  void narrow(size_t firstRow, const uint32_t* leaves, BlockExits<Bin>& exits) const {
    const uint8_t* exitOfLeaf = exitOfLeaf_.data();
    for (size_t i = 0; i < kBlockRows; i++) {
      const uint32_t leaf = leaves[firstRow + i];
      exits[i] = leaf == kLost ? TreeTop::kNoExit : exitOfLeaf[leaf];
    }
    for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
      narrowHeld(boxes_.line<Bin>(0) + firstRow + first, &exits[first]);
    }
  }

 private:
  using Vector = BinVector<Bin>;
  static constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);

  // Each column's sides are loaded and stored once for all its forks.
  void narrowHeld(Bin* corner, const Bin* found) const {
    const size_t stride = boxes_.stride;
    Held<Bin> exits;
    for (size_t i = 0; i < kHeldVectors; i++) exits[i] = load<Vector>(found + i * kWidth);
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

  Bins boxes_;
  std::vector<Fork> byColumn_;
  std::vector<uint8_t> exitOfLeaf_;
};

}  // namespace eforest::EFOREST_ISA
