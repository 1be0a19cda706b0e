// A compact tree spends its 255 leaves on its own group of columns. It always splits the leaf, and
// takes the cut, that most lowers the variance of their features.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class CompactGrower {
 public:
  CompactGrower(const CompactGrowth& growth, const Codebook& codebook)
      : growth_(growth),
        codebook_(codebook),
        features_(growth.featuresIn(codebook.features)),
        slices_(std::clamp<size_t>(panelsFor(features_.size()), 1, kMostSlices)),
        rows_(growth.bins.rows),
        targets_(slices_ * rows_.size()),
        sums_(slices_ * kColumnsAtOnce * kBuckets),
        bucketOfRow_(kColumnsAtOnce * rows_.size()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    copyTargets();
  }

  // Also writes each row's leaf, and the leaves' means, which stand until they are corrected.
  std::vector<Node> grow() {
    addBranch({0, rows_.size()}, 0);
    while (branches_.size() < 2 * Codebook::kMaxLeaves - 1) {
      const auto best =
          std::max_element(branches_.begin(), branches_.end(),
                           [](const Branch& a, const Branch& b) { return a.gain < b.gain; });
      if (best->gain <= 0) break;
      split(best - branches_.begin());
    }
    for (size_t i = branches_.size(); i-- > 0;) {
      Branch& branch = branches_[i];
      if (branch.left != 0)
        branch.leaves = branches_[branch.left].leaves + branches_[branch.left + 1].leaves;
    }
    std::vector<Node> nodes(nodeCount(branches_[0].leaves));
    placeBranches(nodes.data());
    writeMeans();
    return nodes;
  }

 private:
  // Features past so many slices are folded together with random signs, which keeps distances.
  static constexpr size_t kMostSlices = 4;
  static constexpr size_t kBuckets = 64;
  static constexpr size_t kColumnsAtOnce = 8;
  // A leaf of few rows leans on the branches above it, as if they held this many more.
  static constexpr double kPriorRows = 3;

  struct Branch {
    Range rows;
    uint32_t depth = 0;
    // Of its best split, and 0 once that is made.
    float gain = 0;
    uint32_t column = 0;
    uint32_t cut = 0;
    // The right one follows it. 0 for a leaf.
    uint32_t left = 0;
    uint32_t leaves = 1;
    uint32_t firstLeaf = 0;
    uint32_t node = 0;
  };

  // A column's bins in one branch. The lowest has a bucket to itself: it may stand for missing.
  struct Buckets {
    uint32_t column = 0;
    uint32_t lowest = 0;
    uint32_t shift = 0;
    std::array<uint32_t, kBuckets> rows{};

    uint32_t of(uint32_t bin) const { return (bin - lowest + (1U << shift) - 1) >> shift; }
  };

  void copyTargets() {
    for (size_t first = 0; first < features_.size(); first += kPanelWidth) {
      const size_t count = std::min(kPanelWidth, features_.size() - first);
      Slice weights{};
      for (size_t k = 0; k < count; k++) {
        const uint32_t f = features_[first + k];
        weights[k] = (hash(f, 0) & 1) == 0 ? growth_.importance[f] : -growth_.importance[f];
      }
      Slice* targets = targetsIn(first / kPanelWidth % slices_);
      for (size_t row = 0; row < rows_.size(); row++) {
        for (size_t k = 0; k < count; k++)
          targets[row][k] += growth_.panels.at(row, features_[first + k]) * weights[k];
      }
    }
  }

  Slice* targetsIn(size_t slice) { return &targets_[slice * rows_.size()]; }
  Slice* sumsIn(size_t slice, size_t column) {
    return &sums_[(slice * kColumnsAtOnce + column) * kBuckets];
  }

  std::span<uint32_t> rowsOf(const Branch& branch) {
    return std::span(rows_).subspan(branch.rows.begin, branch.rows.size());
  }

  // In one order, whatever the width of a vector.
  static float squaredLength(std::span<const Slice> sums) {
    Slice squares{};
    for (const Slice& slice : sums) {
      for (size_t k = 0; k < kPanelWidth; k++) squares[k] += slice[k] * slice[k];
    }
    for (size_t k = 0; k < 4; k++)
      squares[k] += squares[k + 4] + (squares[k + 8] + squares[k + 12]);
    return (squares[0] + squares[1]) + (squares[2] + squares[3]);
  }

  // Takes their mean off the rows' targets, so that a side's sum alone tells a cut's gain.
  void centre(std::span<const uint32_t> rows) {
    for (size_t slice = 0; slice < slices_; slice++) {
      Slice* targets = targetsIn(slice);
      Slice mean{};
      for (const uint32_t row : rows) addTo(mean, targets[row]);
      for (float& sum : mean) sum /= -static_cast<float>(rows.size());
      for (const uint32_t row : rows) addTo(targets[row], mean);
    }
  }

  void addBranch(Range rows, uint32_t depth) {
    Branch branch{.rows = rows, .depth = depth};
    if (rows.size() >= 2 * growth_.minLeaf && depth < growth_.maxDepth) {
      centre(rowsOf(branch));
      for (size_t first = 0; first < growth_.columns.size(); first += kColumnsAtOnce) {
        tryColumns(branch, growth_.columns.subspan(
                               first, std::min(kColumnsAtOnce, growth_.columns.size() - first)));
      }
    }
    branches_.push_back(branch);
  }

  // False if the column does not vary in these rows.
  static bool sort(const Bin* line, std::span<const uint32_t> rows, Buckets& buckets,
                   Bin* __restrict found) {
    const size_t count = rows.size();
    gather(found, line, rows.data(), count);
    Bin lowest = found[0];
    Bin highest = found[0];
    for (size_t i = 0; i < count; i++) {
      lowest = std::min(lowest, found[i]);
      highest = std::max(highest, found[i]);
    }
    if (lowest == highest) return false;
    buckets.lowest = lowest;
    while (buckets.of(highest) >= kBuckets) buckets.shift++;
    const Buckets rule = buckets;
    for (size_t i = 0; i < count; i++) found[i] = rule.of(found[i]);
    for (size_t i = 0; i < count; i++) buckets.rows[found[i]]++;
    return true;
  }

  void tryColumns(Branch& branch, std::span<const uint32_t> columns) {
    throwIfStopped();
    const std::span<const uint32_t> rows = rowsOf(branch);
    std::array<Buckets, kColumnsAtOnce> all;
    size_t count = 0;
    Bin* const found = bucketOfRow_.data();
    for (const uint32_t column : columns) {
      all[count] = {.column = column};
      if (sort(growth_.bins.line<Bin>(column), rows, all[count], found + count * rows.size()))
        count++;
    }
    for (size_t slice = 0; slice < slices_; slice++) {
      const Slice* targets = targetsIn(slice);
      Slice* sums = sumsIn(slice, 0);
      for (size_t i = 0; i < rows.size(); i++) {
        const Slice target = targets[rows[i]];
        for (size_t k = 0; k < count; k++)
          addTo(sums[k * kBuckets + found[k * rows.size() + i]], target);
      }
    }
    for (size_t k = 0; k < count; k++) tryCuts(branch, all[k], k);
  }

  // Leaves the sums at zero.
  void tryCuts(Branch& branch, const Buckets& buckets, size_t place) {
    const size_t all = branch.rows.size();
    std::array<Slice, kMostSlices> left{};
    size_t leftRows = 0;
    for (uint32_t bucket = 0; bucket < kBuckets; bucket++) {
      if (buckets.rows[bucket] == 0) continue;
      leftRows += buckets.rows[bucket];
      for (size_t slice = 0; slice < slices_; slice++)
        addTo(left[slice], std::exchange(sumsIn(slice, place)[bucket], {}));
      if (leftRows < growth_.minLeaf || all - leftRows < growth_.minLeaf) continue;
      const float gain = squaredLength({left.data(), slices_}) * static_cast<float>(all) /
                         static_cast<float>(leftRows * (all - leftRows));
      if (gain <= branch.gain) continue;
      branch.gain = gain;
      branch.column = buckets.column;
      branch.cut = buckets.lowest + (bucket << buckets.shift);
    }
  }

  void split(size_t index) {
    Branch& branch = branches_[index];
    const Bin* line = growth_.bins.line<Bin>(branch.column);
    const std::span<uint32_t> rows = rowsOf(branch);
    const auto middle = std::stable_partition(
        rows.begin(), rows.end(), [&](uint32_t row) { return line[row] <= branch.cut; });
    const auto byBin = [line](uint32_t a, uint32_t b) { return line[a] < line[b]; };
    const uint32_t highestLeft = line[*std::max_element(rows.begin(), middle, byBin)];
    const uint32_t lowestRight = line[*std::min_element(middle, rows.end(), byBin)];
    const bool partsMissing = highestLeft == 0 && growth_.missingRows[branch.column] > 0;
    branch.cut = partsMissing ? 0 : (highestLeft + lowestRight - 1) / 2;
    branch.gain = 0;
    branch.left = branches_.size();
    const auto [begin, end] = branch.rows;
    const size_t border = begin + (middle - rows.begin());
    const uint32_t depth = branch.depth + 1;
    addBranch({begin, border}, depth);
    addBranch({border, end}, depth);
  }

  // Parents come before their children.
  void placeBranches(Node* nodes) {
    for (const Branch& branch : branches_) {
      if (branch.left == 0) {
        for (const uint32_t row : rowsOf(branch)) leafOfRow()[row] = branch.firstLeaf;
        continue;
      }
      Branch& left = branches_[branch.left];
      Branch& right = branches_[branch.left + 1];
      nodes[branch.node] = Node::make(branch.column, branch.cut, left.leaves);
      left.node = branch.node + 1;
      left.firstLeaf = branch.firstLeaf;
      right.node = branch.node + left.leaves;
      right.firstLeaf = branch.firstLeaf + left.leaves;
    }
  }

  uint8_t* leafOfRow() const { return growth_.leafOfRow + growth_.tree * rows_.size(); }

  using Totals = std::array<double, Codebook::kLeaves + 1>;

  void writeMeans() {
    const uint8_t* leaves = leafOfRow();
    for (size_t first = 0; first < features_.size(); first += kPanelWidth) {
      std::vector<Totals> sums(std::min(kPanelWidth, features_.size() - first));
      std::array<double, kPanelWidth> squares{};
      for (size_t row = 0; row < rows_.size(); row++) {
        for (size_t k = 0; k < sums.size(); k++) {
          const double value = growth_.panels.at(row, features_[first + k]);
          sums[k][leaves[row] + 1] += value;
          squares[k] += value * value;
        }
      }
      for (size_t k = 0; k < sums.size(); k++)
        writeMeans(features_[first + k], sums[k], squares[k]);
    }
  }

  void writeMeans(uint32_t f, Totals& sumBefore, double squares) {
    std::partial_sum(sumBefore.begin(), sumBefore.end(), sumBefore.begin());
    const auto meanOf = [&](const Branch& branch) {
      return (sumBefore[branch.firstLeaf + branch.leaves] - sumBefore[branch.firstLeaf]) /
             branch.rows.size();
    };
    for (const Branch& branch : branches_) {
      if (branch.left == 0) squares -= meanOf(branch) * meanOf(branch) * branch.rows.size();
    }
    const double step = stepFor(squares / rows_.size());
    std::vector<double> estimates(branches_.size(), meanOf(branches_[0]));
    for (size_t i = 0; i < branches_.size(); i++) {
      const Branch& branch = branches_[i];
      if (branch.left == 0) {
        const size_t at = f * Codebook::kLeaves + branch.firstLeaf;
        codebook_.leafOffset[at] = codebook_.leafMean[at] = roundTo(estimates[i], step);
        continue;
      }
      for (const size_t child : {branch.left, branch.left + 1}) {
        const double rows = branches_[child].rows.size();
        estimates[child] =
            estimates[i] + (meanOf(branches_[child]) - estimates[i]) * rows / (rows + kPriorRows);
      }
    }
  }

  const CompactGrowth& growth_;
  const Codebook& codebook_;
  std::vector<uint32_t> features_;
  size_t slices_;
  std::vector<uint32_t> rows_;
  std::vector<Slice> targets_;
  std::vector<Slice> sums_;
  std::vector<Bin> bucketOfRow_;
  std::vector<Branch> branches_;
};

inline void growCompact(const CompactGrowth& growth, const Codebook& codebook,
                        const TreeWriter& writer) {
  withBin(growth.bins, [&]<class Bin>(Bin) {
    writer.write(growth.tree, CompactGrower<Bin>(growth, codebook).grow());
  });
}

}  // namespace eforest::EFOREST_ISA
