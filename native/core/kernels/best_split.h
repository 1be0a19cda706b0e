// Scores every cut of a node's candidate columns, one candidate to a vector lane.
//
// Gini and variance gain have one form. With L and R the sums of an amount on each side of a cut,
// and nL and nR the sides' weights, the best cut has the greatest ΣL²/nL + ΣR²/nR. The sum is over
// classes, whose amounts are their rows' weights, or has the one term of the weighted targets.
#pragma once

#include "core/kernels/vectors.h"

namespace eforest::EFOREST_ISA {

// A node's rows, sorted by class.
struct NodeRows {
  size_t count = 0;
  const float* weights = nullptr;
  // The weighted targets, or null for classes.
  const float* targets = nullptr;
  // Where each class that is present ends.
  std::span<const uint32_t> classEnds;
  // bins[row * pitch + candidate]. The pitch is a multiple of the lanes.
  const uint16_t* bins = nullptr;
  size_t pitch = 0;
};

struct Split {
  float score = -1;  // Negative when there is no split.
  uint32_t candidate = 0;
  uint32_t cut = 0;
};

class SplitFinder {
 public:
  SplitFinder(uint32_t minLeaf, bool wideBins) : minLeaf_(minLeaf), wideBins_(wideBins) {}

  // Ties go to the first candidate and its first cut, whatever the width of a vector.
  Split find(const NodeRows& rows, size_t candidates) {
    Split best;
    rows_ = rows;
    byPairs_ = rows.count <= kMaxRowsByPairs;
    for (size_t first = 0; first < candidates; first += kLanes, rows_.bins += kLanes) {
      listCuts();
      sumSides();
      Floats scores;
      Ints cuts;
      chooseCuts(scores, cuts);
      for (size_t lane = 0; lane < std::min(kLanes, candidates - first); lane++) {
        if (scores[lane] <= best.score) continue;
        best = {scores[lane], static_cast<uint32_t>(first + lane),
                static_cast<uint32_t>(cuts[lane])};
      }
    }
    return best;
  }

 private:
  // A small node tries each row's bin as the cut, and compares all pairs. A larger one counts its
  // rows into buckets. Those are the bins themselves unless the node spans more than 256.
  static constexpr size_t kMaxRowsByPairs = 64;
  static constexpr size_t kBuckets = 256;

  struct Sides {
    Floats leftSquares;
    Floats rightSquares;
    Floats leftWeight;
  };

  Ints binsOf(size_t row) const { return widen(rows_.bins + row * rows_.pitch); }
  size_t cutCount() const { return byPairs_ ? rows_.count : kBuckets; }

  Ints cutAt(size_t index) const {
    return byPairs_ ? pairBins_[index] : lowest_ + (splat(index + 1) << shift_) - 1;
  }

  void listCuts() {
    lowest_ = shift_ = highest_ = Ints{};
    if (!byPairs_ && !wideBins_) return;
    lowest_ = splat(0xffff);
    for (size_t row = 0; row < rows_.count; row++) {
      const Ints bins = binsOf(row);
      if (byPairs_) pairBins_[row] = bins;
      lowest_ = bins < lowest_ ? bins : lowest_;
      highest_ = bins > highest_ ? bins : highest_;
    }
    for (int bit = 0; bit < 8; bit++) shift_ -= (highest_ - lowest_) >> bit >= splat(kBuckets);
  }

  // Calls use(index, left, total) for each cut, with the sum of the rows' amounts to its left.
  template <class Use>
  void sweep(Range rows, const float* amounts, Use use) {
    if (byPairs_) {
      float total = 0;
      for (size_t row = rows.begin; row < rows.end; row++) total += amounts[row];
      for (size_t index = 0; index < rows_.count; index++) {
        const Ints cut = pairBins_[index];
        Floats left{};
        for (size_t row = rows.begin; row < rows.end; row++) {
          left = pairBins_[row] <= cut ? left + amounts[row] : left;
        }
        use(index, left, total);
      }
      return;
    }
    const float total = fillBuckets(rows, amounts);
    Floats left{};
    for (size_t index = 0; index < kBuckets; index++) {
      left += load<Floats>(&buckets_[index * kLanes]);
      store(&buckets_[index * kLanes], Floats{});
      use(index, left, total);
    }
  }

  float fillBuckets(Range rows, const float* amounts) {
    constexpr size_t kBlockRows = 32;
    alignas(64) std::array<uint32_t, kBlockRows * kLanes> places;
    double total = 0;
    for (size_t first = rows.begin; first < rows.end; first += kBlockRows) {
      const size_t count = std::min(kBlockRows, rows.end - first);
      for (size_t i = 0; i < count; i++) {
        const Ints bucket = (binsOf(first + i) - lowest_) >> shift_;
        store(&places[i * kLanes], bucket * splat(kLanes) + laneNumbers());
      }
      for (size_t i = 0; i < count; i++) {
        const float amount = amounts[first + i];
        total += amount;
        for (size_t lane = 0; lane < kLanes; lane++) buckets_[places[i * kLanes + lane]] += amount;
      }
    }
    return static_cast<float>(total);
  }

  void sumSides() {
    std::fill_n(sides_.begin(), cutCount(), Sides{});
    const auto addSquares = [this](size_t index, Floats left, float total) {
      sides_[index].leftSquares += left * left;
      sides_[index].rightSquares += (total - left) * (total - left);
    };
    const auto addWeight = [this](size_t index, Floats left, float /*total*/) {
      sides_[index].leftWeight += left;
    };
    const Range all{0, rows_.count};
    if (rows_.targets != nullptr) {
      sweep(all, rows_.targets, addSquares);
      sweep(all, rows_.weights, addWeight);
    } else {
      size_t begin = 0;
      for (const size_t end : rows_.classEnds) {
        sweep({begin, end}, rows_.weights, [&](size_t index, Floats left, float total) {
          addSquares(index, left, total);
          addWeight(index, left, total);
        });
        begin = end;
      }
    }
    // The greatest cut has every row to its left. Taking the total from there, not from a sum in
    // another order, makes an empty right side exactly zero.
    totalWeight_ = Floats{};
    for (size_t index = byPairs_ ? 0 : kBuckets - 1; index < cutCount(); index++) {
      const Floats weight = sides_[index].leftWeight;
      totalWeight_ = weight > totalWeight_ ? weight : totalWeight_;
    }
    if (minLeaf_ > 1) refuseSmallLeaves();
  }

  void refuseSmallLeaves() {
    ones_.resize(std::max(ones_.size(), rows_.count), 1);
    const auto least = static_cast<float>(minLeaf_);
    sweep({0, rows_.count}, ones_.data(), [this, least](size_t index, Floats left, float total) {
      Floats& weight = sides_[index].leftWeight;
      weight = (left >= least) & (total - left >= least) ? weight : Floats{};
    });
  }

  void chooseCuts(Floats& scores, Ints& cuts) const {
    scores = Floats{} - 1;
    cuts = Ints{};
    for (size_t index = 0; index < cutCount(); index++) {
      const auto [leftSquares, rightSquares, left] = sides_[index];
      const Floats right = totalWeight_ - left;
      const Floats product = left * right;
      const Floats gain = (leftSquares * right + rightSquares * left) / product;
      const Floats score = product > 0 ? gain : Floats{} - 1;
      cuts = score > scores ? cutAt(index) : cuts;
      scores = score > scores ? score : scores;
    }
  }

  alignas(64) std::array<float, kBuckets * kLanes> buckets_{};  // All zero between sweeps.
  alignas(64) std::array<Sides, kBuckets> sides_{};
  alignas(64) Ints pairBins_[kMaxRowsByPairs]{};  // NOLINT(*-avoid-c-arrays): keeps its alignment
  alignas(64) Ints lowest_{};
  Ints highest_{};
  Ints shift_{};
  Floats totalWeight_{};
  NodeRows rows_;
  std::vector<float> ones_;
  uint32_t minLeaf_;
  bool wideBins_;
  bool byPairs_ = false;
};

}  // namespace eforest::EFOREST_ISA
