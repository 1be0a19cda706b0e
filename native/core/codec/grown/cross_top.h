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

// A bin that fills a word. A vector of it is one load, where a lone byte also takes a shuffle.
template <class Bin>
class Repeated {
 public:
  Repeated() = default;
  explicit Repeated(uint32_t value) : word_(static_cast<Bin>(value) * (UINT32_MAX / Bin(~0))) {}

  BinVector<Bin> vector() const { return BinVector<Bin>(BinVector<uint32_t>{} + word_); }

 private:
  uint32_t word_ = 0;
};

// Finds the exits that rows leave by.
template <class Bin>
class TopWalker {
 public:
  explicit TopWalker(const Bins& bins) : bins_(bins) {}

  void prepare(std::span<const Fork> forks) {
    tests_.clear();
    for (const Fork& fork : forks) {
      tests_.push_back({static_cast<uint32_t>(fork.column * bins_.stride), Repeated<Bin>(fork.cut),
                        Repeated<Bin>(fork.first), Repeated<Bin>(fork.middle)});
    }
  }

  // A row holds the first exit under the node that it has reached.
  void findExits(size_t firstRow, BlockExits<Bin>& found) const {
    for (size_t first = 0; first < kBlockRows; first += kHeldVectors * kWidth) {
      const Bin* corner = bins_.line<Bin>(0) + firstRow + first;
      Held<Bin> exits{};
      for (const Test& test : tests_) {
        for (size_t i = 0; i < kHeldVectors; i++) {
          const auto bins = load<Vector>(corner + test.line + i * kWidth);
          exits[i] = test.apply(exits[i], bins);
        }
      }
      for (size_t i = 0; i < kHeldVectors; i++) store(&found[first + i * kWidth], exits[i]);
    }
  }

 private:
  using Vector = BinVector<Bin>;
  static constexpr size_t kWidth = sizeof(Vector) / sizeof(Bin);

  struct Test {
    uint32_t line;
    Repeated<Bin> cut;
    Repeated<Bin> first;
    Repeated<Bin> middle;

    Vector apply(Vector exits, Vector bins) const {
      // AVX-512 compares into masks and selects by them. The other sets select slowly.
      if constexpr (sizeof(Vector) == 64) {
        return ((exits == first.vector()) & (bins > cut.vector())) ? middle.vector() : exits;
      }
      const auto moves = (exits == first.vector()) & ~(bins <= cut.vector());
      return larger(exits, Vector(moves) & middle.vector());
    }
  };

  Bins bins_;
  std::vector<Test> tests_;
};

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
    for (const Fork& fork : forks) {
      byColumn_[start[fork.column % 256]++] = {fork.column,
                                               Side(fork.middle, fork.end, fork.cut + 1),
                                               Side(fork.first, fork.middle, ~fork.cut)};
    }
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

  // A bound for the rows whose exits lie in a range.
  class Side {
   public:
    Side() = default;
    Side(uint32_t first, uint32_t end, uint32_t bound)
        : shift_(kSignBit - first), limit_(kSignBit + end - first), bound_(bound) {}

    // Shifted so that the range starts at the least signed number, it takes one comparison.
    Vector boundsFor(Vector exits) const {
      return Vector(Signed(exits + shift_.vector()) < Signed(limit_.vector())) & bound_.vector();
    }

   private:
    using Signed = BinVector<std::make_signed_t<Bin>>;
    static constexpr uint32_t kSignBit = 1U << (8 * sizeof(Bin) - 1);

    Repeated<Bin> shift_;
    Repeated<Bin> limit_;
    Repeated<Bin> bound_;
  };

  struct Bounds {
    uint32_t column = 0;
    Side low;
    Side high;
  };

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
        for (size_t i = 0; i < kHeldVectors; i++) {
          lows[i] = larger(lows[i], fork->low.boundsFor(exits[i]));
          highs[i] = larger(highs[i], fork->high.boundsFor(exits[i]));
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
  std::vector<Bounds> byColumn_;
  std::vector<uint8_t> exitOfLeaf_;
};

}  // namespace eforest::EFOREST_ISA
