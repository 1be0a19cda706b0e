// Scores every cut of a node's candidate columns, one candidate to a vector lane.
//
// Gini and variance gain have one form. With L and R the sums of an amount on each side of a cut,
// and nL and nR the sides' weights, the best cut has the greatest ΣL²/nL + ΣR²/nR. The sum is over
// classes, whose amounts are their rows' weights, or has the one term of the weighted targets.
// Amounts are integers, so L and R are exact in any order.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

// A node's rows, and where to find their bins.
template <class Bin>
struct NodeRows {
  std::span<const uint32_t> rows;
  const int32_t* weights = nullptr;
  // The weighted targets, or null for classes.
  const int32_t* targets = nullptr;
  // The run of rows of each class that is present.
  std::span<const Range> classes;
  // A bin lies at row * rowPitch + column * columnPitch.
  const Bin* bins = nullptr;
  size_t rowPitch = 0;
  size_t columnPitch = 0;
};

struct Split {
  float score = -1;  // Negative when there is no split.
  uint32_t column = 0;
  uint32_t cut = 0;
};

template <class Bin>
class SplitFinder {
 public:
  explicit SplitFinder(uint32_t minLeaf) : minLeaf_(minLeaf) {}

  // Ties go to the first column and its first cut, whatever the width of a vector.
  Split find(const NodeRows<Bin>& node, std::span<const uint32_t> columns) {
    Split best;
    node_ = node;
    totalWeight_ = std::accumulate(node.weights, node.weights + node.rows.size(), 0);
    byPairs_ = node.rows.size() <= kMaxRowsByPairs;
    cutCount_ = byPairs_ ? node.rows.size() : kBuckets;
    for (size_t first = 0; first < columns.size(); first += kLanes) {
      lanes_ = std::min(kLanes, columns.size() - first);
      for (size_t lane = 0; lane < kLanes; lane++) {
        lines_[lane] = node.bins + columns[first + std::min(lane, lanes_ - 1)] * node.columnPitch;
      }
      listCuts();
      sumSides();
      const auto [scores, cuts] = chooseCuts();
      for (size_t lane = 0; lane < lanes_; lane++) {
        if (scores[lane] <= best.score) continue;
        best = {scores[lane], columns[first + lane], static_cast<uint32_t>(cuts[lane])};
      }
    }
    return best;
  }

 private:
  // A small node tries each row's bin as the cut, and compares all pairs. A larger one counts its
  // rows into buckets. Those are the bins themselves unless the node spans more than 256.

  static constexpr size_t kMaxRowsByPairs = 80;
  static constexpr size_t kBuckets = 256;
  static constexpr size_t kRunsAtOnce = 16;
  static constexpr size_t kCutsAtOnce = 4;
  static constexpr size_t kRowsAhead = 24;
  static_assert(kMaxRowsByPairs % kCutsAtOnce == 0);
  static constexpr bool kWide = sizeof(Bin) > 1;

  // Sums over runs of rows, at one cut.
  struct Sides {
    Floats leftSquares;
    Floats rightSquares;
    Ints left;

    void add(Ints runLeft, int32_t runTotal) {
      leftSquares += toFloats(runLeft) * toFloats(runLeft);
      rightSquares += toFloats(runTotal - runLeft) * toFloats(runTotal - runLeft);
      left += runLeft;
    }
  };

  // The best cut of each lane's column.
  struct Choices {
    std::array<float, kLanes> scores;
    std::array<int32_t, kLanes> cuts;
  };

  void readBins(size_t i, int32_t* __restrict bins) const {
    const size_t offset = node_.rows[i] * node_.rowPitch;
    for (size_t lane = 0; lane < kLanes; lane++) bins[lane] = scalar<int32_t>(lines_[lane][offset]);
  }

  void listCuts() {
    if (byPairs_) {
      for (size_t i = 0; i < cutCount_; i++) readBins(i, &pairBins_[i * kLanes]);
    } else if (kWide) {
      Ints highest{};
      lowest_ = splat(UINT16_MAX);
      for (size_t i = 0; i < node_.rows.size(); i++) {
        readBins(i, pairBins_.data());
        const Ints bins = load(pairBins_.data());
        lowest_ = bins < lowest_ ? bins : lowest_;
        highest = bins > highest ? bins : highest;
      }
      shift_ = Ints{};
      for (int bit = 0; bit < 8; bit++) shift_ -= (highest - lowest_) >> bit >= splat(kBuckets);
    }
  }

  // Calls use(cut's index, sides) for each cut, once for each group of runs.
  template <class Use>
  void sweep(std::span<const Range> runs, const int32_t* amounts, Use use) {
    for (size_t first = 0; first < runs.size(); first += kRunsAtOnce) {
      const auto group = runs.subspan(first, std::min(kRunsAtOnce, runs.size() - first));
      std::array<int32_t, kRunsAtOnce> totals;
      for (size_t run = 0; run < group.size(); run++) {
        totals[run] = std::accumulate(amounts + group[run].begin, amounts + group[run].end, 0);
      }
      if (byPairs_) {
        sweepPairs(group, amounts, totals.data(), use);
      } else {
        sweepBuckets(group, amounts, totals.data(), use);
      }
    }
  }

  template <class Use>
  void sweepPairs(std::span<const Range> runs, const int32_t* amounts, const int32_t* totals,
                  Use use) {
    // The last few cuts may be left from another node. Their sides are never read.
    for (size_t first = 0; first < cutCount_; first += kCutsAtOnce) {
      const int32_t* cuts = &pairBins_[first * kLanes];
      std::array<Sides, kCutsAtOnce> sides{};
      for (size_t run = 0; run < runs.size(); run++) {
        std::array<Ints, kCutsAtOnce> left{};
        for (size_t i = runs[run].begin; i < runs[run].end; i++) {
          const Ints bins = load(&pairBins_[i * kLanes]);
          const Ints amount = splat(amounts[i]);
          for (size_t k = 0; k < kCutsAtOnce; k++) {
            left[k] = bins <= load(cuts + k * kLanes) ? left[k] + amount : left[k];
          }
        }
        for (size_t k = 0; k < kCutsAtOnce; k++) sides[k].add(left[k], totals[run]);
      }
      for (size_t k = 0; k < kCutsAtOnce; k++) use(first + k, sides[k]);
    }
  }

  template <class Use>
  void sweepBuckets(std::span<const Range> runs, const int32_t* amounts, const int32_t* totals,
                    Use use) {
    for (size_t run = 0; run < runs.size(); run++) fillBuckets(runs[run], amounts, bucketsOf(run));
    alignas(64) std::array<int32_t, kRunsAtOnce * kLanes> lefts{};
    for (size_t index = 0; index < kBuckets; index++) {
      Sides sides{};
      for (size_t run = 0; run < runs.size(); run++) {
        int32_t* bucket = bucketsOf(run) + index * kLanes;
        const Ints left = load(&lefts[run * kLanes]) + load(bucket);
        store(&lefts[run * kLanes], left);
        store(bucket, Ints{});
        sides.add(left, totals[run]);
      }
      use(index, sides);
    }
  }

  // One spare bucket each keeps the runs' buckets for one cut out of a single cache set.
  int32_t* bucketsOf(size_t run) { return &buckets_[run * (kBuckets + 1) * kLanes]; }

  // Asks once for each cache line that a later row needs. A node's stretches of a column are too
  // short for the processor to find them by itself.
  void fetchAhead(size_t i, size_t& fetchedLine) const {
    const size_t offset =
        node_.rows[std::min(i + kRowsAhead, node_.rows.size() - 1)] * node_.rowPitch;
    const size_t line = offset * sizeof(Bin) / 64;
    if (std::exchange(fetchedLine, line) == line) return;
    for (const Bin* bins : lines_) __builtin_prefetch(bins + offset);
  }

  // All lanes of a row at once, which hides the wait between two additions to one bucket.
  void fillBuckets(Range run, const int32_t* amounts, int32_t* __restrict buckets) const {
    size_t fetchedLine = SIZE_MAX;
    for (size_t i = run.begin; i < run.end; i++) {
      fetchAhead(i, fetchedLine);
      const size_t offset = node_.rows[i] * node_.rowPitch;
      const int32_t amount = amounts[i];
#pragma GCC unroll 16
      for (size_t lane = 0; lane < kLanes; lane++) {
        if (lane % 4 == 0 && lane >= lanes_) break;  // A spare lane repeats the last candidate.
        size_t bucket = lines_[lane][offset];
        if (kWide) bucket = (bucket - lowest_[lane]) >> shift_[lane];
        buckets[bucket * kLanes + lane] += amount;
      }
    }
  }

  void sumSides() {
    const Range all{0, node_.rows.size()};
    const auto keep = [this](size_t index, const Sides& sides) { sides_[index] = sides; };
    if (node_.targets != nullptr) {
      sweep({&all, 1}, node_.targets, keep);
      sweep({&all, 1}, node_.weights,
            [this](size_t index, const Sides& sides) { sides_[index].left = sides.left; });
    } else {
      const size_t firstGroup = std::min(kRunsAtOnce, node_.classes.size());
      sweep(node_.classes.first(firstGroup), node_.weights, keep);
      sweep(node_.classes.subspan(firstGroup), node_.weights,
            [this](size_t index, const Sides& sides) {
              sides_[index].leftSquares += sides.leftSquares;
              sides_[index].rightSquares += sides.rightSquares;
              sides_[index].left += sides.left;
            });
    }
    if (minLeaf_ > 1) refuseSmallLeaves(all);
  }

  void refuseSmallLeaves(Range all) {
    ones_.resize(std::max(ones_.size(), all.size()), 1);
    const auto least = static_cast<int32_t>(minLeaf_);
    const auto most = static_cast<int32_t>(all.size() - minLeaf_);
    sweep({&all, 1}, ones_.data(), [this, least, most](size_t index, const Sides& sides) {
      const auto isAllowed = (sides.left >= least) & (sides.left <= most);
      sides_[index].left = isAllowed ? sides_[index].left : Ints{};
    });
  }

  Choices chooseCuts() const {
    Floats best = Floats{} - 1;
    Ints bestCuts{};
    for (size_t index = 0; index < cutCount_; index++) {
      const auto [leftSquares, rightSquares, leftWeight] = sides_[index];
      const Floats left = toFloats(leftWeight);
      const Floats right = toFloats(totalWeight_ - leftWeight);
      const Floats product = left * right;
      const Floats gain = (leftSquares * right + rightSquares * left) / product;
      const Floats score = product > 0 ? gain : Floats{} - 1;
      bestCuts =
          score > best ? (byPairs_ ? load(&pairBins_[index * kLanes]) : splat(index)) : bestCuts;
      best = score > best ? score : best;
    }
    Choices choices;
    store(choices.scores.data(), best);
    store(choices.cuts.data(), byPairs_ ? bestCuts : lowest_ + ((bestCuts + 1) << shift_) - 1);
    // Lanes must be read from memory. GCC 12 takes them from a register with an instruction of
    // AVX-512 VL, even for Knights Landing, which lacks that.
    asm("" : "+m"(choices));
    return choices;
  }

  // All zero between sweeps.
  alignas(64) std::array<int32_t, kRunsAtOnce*(kBuckets + 1) * kLanes> buckets_{};
  alignas(64) std::array<Sides, kBuckets> sides_{};
  alignas(64) std::array<int32_t, kMaxRowsByPairs * kLanes> pairBins_{};
  Ints lowest_{};
  Ints shift_{};
  std::array<const Bin*, kLanes> lines_{};
  size_t lanes_ = 0;
  size_t cutCount_ = 0;
  NodeRows<Bin> node_;
  int32_t totalWeight_ = 0;
  std::vector<int32_t> ones_;
  uint32_t minLeaf_;
  bool byPairs_ = false;
};

}  // namespace eforest::EFOREST_ISA
