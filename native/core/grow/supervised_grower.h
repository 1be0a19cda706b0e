// Random-forest trees: a bootstrap sample, √columns candidates at each node, grown until pure.
// Depth first, so that a subtree's rows stay in the cache.
#pragma once

#include "core/grow/best_split.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class SupervisedGrower {
 public:
  explicit SupervisedGrower(const Growth& growth)
      : finder_(growth.minLeaf),
        growth_(growth),
        candidates_(static_cast<size_t>(std::sqrt(static_cast<double>(growth.varying.size())))) {}

  std::span<const Node> grow(size_t tree) {
    random_ = Random(growth_.treeSeed(tree));
    columns_.assign(growth_.varying.begin(), growth_.varying.end());
    drawBootstrap();
    draft_.assign(rows_.size() - 1, Node{0});
    std::vector<Open> stack{{0, 0, {0, rows_.size()}}};
    while (!stack.empty()) {
      const auto [at, depth, run] = stack.back();
      stack.pop_back();
      throwIfStopped();
      if (!growth_.maySplit(run.size(), depth)) continue;
      const std::optional<NodeRows<Bin>> node = describe(run);
      const Split split = node ? chooseSplit(*node) : Split{};
      if (split.score < 0) continue;
      draft_[at] = partition(run, *node, split);
      const uint32_t left = draft_[at].leftLeaves();
      stack.push_back({at + left, depth + 1, {run.begin + left, run.end}});
      stack.push_back({at + 1, depth + 1, {run.begin, run.begin + left}});
    }
    return draft_;
  }

 private:
  struct Open {
    uint32_t node;
    uint32_t depth;
    Range run;
  };

  // Keeps the distinct rows, ascending, each weighted by how often it was drawn.
  void drawBootstrap() {
    const size_t total = growth_.bins.rows;
    weights_.assign(total, 0);
    for (size_t i = 0; i < growth_.rowsPerTree; i++) weights_[random_.below(total)]++;
    rows_.resize(total);
    size_t count = 0;
    for (size_t row = 0; row < total; row++) {
      const int32_t weight = weights_[row];
      rows_[count] = row;
      weights_[count] = weight;
      count += weight > 0;
    }
    rows_.resize(count);
    for (auto* array : {&spareRows_, &bins_}) array->resize(count);
    for (auto* array : {&spareWeights_, &targets_}) array->resize(count);
  }

  // Nothing, if the rows' targets are all alike.
  std::optional<NodeRows<Bin>> describe(Range run) {
    NodeRows<Bin> node;
    node.rows = {&rows_[run.begin], run.size()};
    node.weights = &weights_[run.begin];
    if (!(growth_.regress ? findTargets(node) : findClasses(node))) return std::nullopt;

    // Read whichever copy of the bins touches fewer cache lines. Those of rows count half, since
    // the nodes below read them again.
    size_t spanned = 0;
    for (const Range rows : node.classes) {
      spanned += std::min<size_t>(
          (node.rows[rows.end - 1] - node.rows[rows.begin]) * sizeof(Bin) / 64 + 1, rows.size());
    }
    const size_t rowLines = std::min(candidates_, growth_.bins.columns * sizeof(Bin) / 64 + 1);
    const bool byRow = run.size() * rowLines < 2 * candidates_ * spanned;
    node.bins = static_cast<const Bin*>(byRow ? growth_.binsByRow : growth_.bins.data);
    node.rowPitch = byRow ? growth_.bins.columns : 1;
    node.columnPitch = byRow ? 1 : growth_.bins.stride;
    return node;
  }

  bool findClasses(NodeRows<Bin>& node) {
    const auto byClass = [targets = growth_.targets](uint32_t a, uint32_t b) {
      return targets[a] < targets[b];
    };
    if (!byClass(node.rows.front(), node.rows.back())) return false;
    classes_.clear();
    for (size_t begin = 0; begin < node.rows.size(); begin = classes_.back().end) {
      const auto end =
          std::upper_bound(node.rows.begin() + begin, node.rows.end(), node.rows[begin], byClass);
      classes_.push_back({begin, static_cast<size_t>(end - node.rows.begin())});
    }
    node.classes = classes_;
    return true;
  }

  // Centres the node's targets, and scales them to the largest integers whose sums fit.
  bool findTargets(NodeRows<Bin>& node) {
    const size_t count = node.rows.size();
    const auto half = [&](size_t i) { return growth_.targets[node.rows[i]] / 2; };
    double low = kInfinity;
    double high = -kInfinity;
    for (size_t i = 0; i < count; i++) {
      low = std::min(low, half(i));
      high = std::max(high, half(i));
    }
    if (low == high) return false;
    double sum = 0;
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
      sum += (half(i) - low) / (high - low) * node.weights[i];
      weight += node.weights[i];
    }
    const double scale = 0x1p30 / weight;
    for (size_t i = 0; i < count; i++) {
      const double centred = (half(i) - low) / (high - low) - sum / weight;
      targets_[i] = static_cast<int32_t>(std::rint(centred * scale * node.weights[i]));
    }
    classes_.assign(1, {0, count});
    node.classes = classes_;
    node.targets = targets_.data();
    return true;
  }

  // Draws candidates without replacement, and goes on past √columns until one can split the node.
  Split chooseSplit(const NodeRows<Bin>& node) {
    Split split;
    for (size_t drawn = 0; drawn < columns_.size() && split.score < 0; drawn += candidates_) {
      const size_t count = std::min(candidates_, columns_.size() - drawn);
      for (size_t i = drawn; i < drawn + count; i++) {
        std::swap(columns_[i], columns_[i + random_.below(columns_.size() - i)]);
      }
      split = finder_.find(node, {&columns_[drawn], count});
    }
    return split;
  }

  // Stable, so that both sides stay sorted by class.
  Node partition(Range run, const NodeRows<Bin>& node, Split split) {
    const size_t count = run.size();
    const Bin* line = node.bins + split.column * node.columnPitch;
    uint32_t* rows = &rows_[run.begin];
    int32_t* weights = &weights_[run.begin];
    uint32_t* bins = bins_.data();
    for (size_t i = 0; i < count; i++) bins[i] = scalar<uint32_t>(line[rows[i] * node.rowPitch]);
    uint32_t highestLeft = 0;
    uint32_t lowestRight = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
      const uint32_t goesLeft = -static_cast<uint32_t>(bins[i] <= split.cut);
      highestLeft = std::max(highestLeft, bins[i] & goesLeft);
      lowestRight = std::min(lowestRight, bins[i] | goesLeft);
    }
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
      rows[left] = spareRows_[i - left] = rows[i];
      weights[left] = spareWeights_[i - left] = weights[i];
      left += bins[i] <= split.cut;
    }
    std::copy_n(spareRows_.begin(), count - left, rows + left);
    std::copy_n(spareWeights_.begin(), count - left, weights + left);
    // Every cut in the gap parts the rows alike. A random one tells the decoder more than the
    // middle, which many trees would share.
    const bool partsMissing = highestLeft == 0 && growth_.missingRows[split.column] > 0;
    const uint32_t cut = partsMissing ? 0 : highestLeft + random_.below(lowestRight - highestLeft);
    return Node::make(split.column, cut, left);
  }

  SplitFinder<Bin> finder_;
  const Growth& growth_;
  size_t candidates_;
  Random random_{0};
  std::vector<uint32_t> columns_;
  std::vector<Node> draft_;
  std::vector<uint32_t> rows_;
  std::vector<int32_t> weights_;
  std::vector<uint32_t> spareRows_;
  std::vector<int32_t> spareWeights_;
  std::vector<uint32_t> bins_;
  std::vector<int32_t> targets_;
  std::vector<Range> classes_;
};

}  // namespace eforest::EFOREST_ISA
