// Random-forest trees: a bootstrap sample, √columns candidates at each node, grown until pure.
// Depth first, so that a subtree's rows stay in the cache.
#pragma once

#include "core/kernels/best_split.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class SupervisedGrower {
 public:
  explicit SupervisedGrower(const Growth& growth)
      : finder_(growth.minLeaf, sizeof(Bin) > 1),
        growth_(growth),
        candidates_(static_cast<size_t>(std::sqrt(static_cast<double>(growth.columns)))),
        byClass_(growth.bins.rows) {
    std::iota(byClass_.begin(), byClass_.end(), 0);
    if (growth.regress) return;
    std::stable_sort(
        byClass_.begin(), byClass_.end(),
        [labels = growth.labels](uint32_t a, uint32_t b) { return labels[a] < labels[b]; });
  }

  std::span<const Node> grow(size_t tree) {
    random_ = Random(growth_.treeSeed(tree));
    columns_.assign(growth_.varying.begin(), growth_.varying.end());
    drawBootstrap();
    draft_.assign(samples_.size() - 1, Node{0});
    std::vector<Open> stack{{0, 0, static_cast<uint32_t>(samples_.size()), 0}};
    while (!stack.empty()) {
      const Open open = stack.back();
      stack.pop_back();
      const std::span<Sample> samples(&samples_[open.firstSample], open.samples);
      if (!growth_.maySplit(open.samples, open.depth) || !describe(samples)) continue;
      const std::optional<Choice> choice = chooseSplit(samples);
      if (!choice) continue;
      const Node node = partition(samples, *choice);
      const uint32_t left = node.leftLeaves();
      draft_[open.node] = node;
      stack.push_back(
          {open.node + left, open.firstSample + left, open.samples - left, open.depth + 1});
      stack.push_back({open.node + 1, open.firstSample, left, open.depth + 1});
    }
    return draft_;
  }

 private:
  static constexpr size_t kCandidatesAtOnce = 32;

  // A distinct row of the bootstrap sample, and how often it was drawn.
  struct Sample {
    uint32_t row;
    float weight;
    double label;
  };

  struct Open {
    uint32_t node;
    uint32_t firstSample;
    uint32_t samples;
    uint32_t depth;
  };

  struct Choice {
    uint32_t column;
    uint32_t cut;
  };

  void drawBootstrap() {
    std::vector<uint32_t> draws(growth_.bins.rows);
    for (size_t i = 0; i < growth_.rowsPerTree; i++) draws[random_.below(draws.size())]++;
    samples_.resize(draws.size() + 1);
    size_t count = 0;
    for (const uint32_t row : byClass_) {
      samples_[count] = {row, static_cast<float>(draws[row]), growth_.labels[row]};
      count += draws[row] > 0;
    }
    samples_.resize(count);
    spare_.resize(count);
    weights_.resize(count);
    targets_.resize(count);
    chosenBins_.resize(count);
  }

  // Sets out the node's labels for the finder. False if they are all alike.
  bool describe(std::span<const Sample> samples) {
    if (!growth_.regress && samples.front().label == samples.back().label) return false;
    for (size_t i = 0; i < samples.size(); i++) weights_[i] = samples[i].weight;
    if (growth_.regress) return describeTargets(samples);
    classEnds_.clear();
    for (size_t i = 1; i < samples.size(); i++) {
      if (samples[i].label != samples[i - 1].label) classEnds_.push_back(i);
    }
    classEnds_.push_back(samples.size());
    return true;
  }

  // Centres and scales the node's targets, so that float32 holds their differences.
  bool describeTargets(std::span<const Sample> samples) {
    double low = kInfinity;
    double high = -kInfinity;
    double weight = 0;
    for (const Sample& sample : samples) {
      low = std::min(low, sample.label / 2);
      high = std::max(high, sample.label / 2);
      weight += sample.weight;
    }
    if (low == high) return false;
    const auto scaled = [&](const Sample& sample) {
      return (sample.label / 2 - low) / (high - low);
    };
    double sum = 0;
    for (const Sample& sample : samples) sum += scaled(sample) * sample.weight;
    for (size_t i = 0; i < samples.size(); i++) {
      targets_[i] = static_cast<float>((scaled(samples[i]) - sum / weight) * samples[i].weight);
    }
    return true;
  }

  // Draws candidates without replacement, and goes on past √columns until one can split the node.
  std::optional<Choice> chooseSplit(std::span<const Sample> samples) {
    std::optional<Choice> choice;
    float bestScore = -1;
    for (size_t drawn = 0; drawn < columns_.size() && (drawn < candidates_ || !choice);) {
      const size_t wanted = drawn < candidates_ ? candidates_ - drawn : candidates_;
      const size_t count = std::min({wanted, kCandidatesAtOnce, columns_.size() - drawn});
      for (size_t i = drawn; i < drawn + count; i++) {
        std::swap(columns_[i], columns_[i + random_.below(columns_.size() - i)]);
      }
      const std::span<const uint32_t> columns(&columns_[drawn], count);
      drawn += count;
      const NodeRows rows = readCandidates(samples, columns);
      const Split split = finder_.find(rows, count);
      if (split.score <= bestScore) continue;
      bestScore = split.score;
      choice = Choice{columns[split.candidate], split.cut};
      for (size_t i = 0; i < rows.count; i++) {
        chosenBins_[i] = rows.bins[i * rows.pitch + split.candidate];
      }
    }
    return choice;
  }

  NodeRows readCandidates(std::span<const Sample> samples, std::span<const uint32_t> columns) {
    const size_t pitch = (columns.size() + kLanes - 1) / kLanes * kLanes;
    if (bins_.size() < samples.size() * pitch) bins_.resize(samples.size() * pitch);
    // Whichever layout touches fewer cache lines.
    const size_t rowLines = std::min(columns.size(), growth_.columns * sizeof(Bin) / 64 + 1);
    const size_t columnLines = growth_.bins.rows * sizeof(Bin) / 64 + 1;
    if (samples.size() * rowLines > columns.size() * columnLines) {
      readByColumn(samples, columns, pitch);
    } else {
      readByRow(samples, columns, pitch);
    }
    return {.count = samples.size(),
            .weights = weights_.data(),
            .targets = growth_.regress ? targets_.data() : nullptr,
            .classEnds = classEnds_,
            .bins = bins_.data(),
            .pitch = pitch};
  }

  void readByColumn(std::span<const Sample> samples, std::span<const uint32_t> columns,
                    size_t pitch) {
    const size_t count = samples.size();
    for (size_t k = 0; k < columns.size(); k++) {
      const Bin* line = growth_.bins.line<Bin>(columns[k]);
      uint16_t* __restrict to = &bins_[k];
#pragma GCC unroll 4
      for (size_t i = 0; i < count; i++) to[i * pitch] = line[samples[i].row];
    }
  }

  void readByRow(std::span<const Sample> samples, std::span<const uint32_t> columns, size_t pitch) {
    const auto* byRow = static_cast<const Bin*>(growth_.binsByRow);
    for (size_t i = 0; i < samples.size(); i++) {
      const Bin* row = byRow + samples[i].row * growth_.columns;
      gather(&bins_[i * pitch], row, columns.data(), columns.size());
    }
  }

  // Stable, so that both sides stay sorted by class.
  Node partition(std::span<Sample> samples, Choice choice) {
    size_t left = 0;
    size_t right = 0;
    uint32_t highestLeft = 0;
    uint32_t lowestRight = UINT32_MAX;
    for (size_t i = 0; i < samples.size(); i++) {
      const Sample sample = samples[i];
      const uint32_t bin = chosenBins_[i];
      const uint32_t goesLeft = bin <= choice.cut;
      samples[left] = spare_[right] = sample;
      left += goesLeft;
      right += 1 - goesLeft;
      highestLeft = std::max(highestLeft, bin & -goesLeft);
      lowestRight = std::min(lowestRight, bin | -goesLeft);
    }
    std::copy_n(spare_.begin(), right, samples.begin() + left);
    // Every cut in the gap parts the rows alike. A random one tells the decoder more than the
    // middle, which many trees would share.
    const bool partsMissing = highestLeft == 0 && growth_.missingRows[choice.column] > 0;
    const uint32_t cut = partsMissing ? 0 : highestLeft + random_.below(lowestRight - highestLeft);
    return Node::make(choice.column, cut, left);
  }

  SplitFinder finder_;
  const Growth& growth_;
  size_t candidates_;
  std::vector<uint32_t> byClass_;
  Random random_{0};
  std::vector<uint32_t> columns_;
  std::vector<Node> draft_;
  std::vector<Sample> samples_;
  std::vector<Sample> spare_;
  std::vector<float> weights_;
  std::vector<float> targets_;
  std::vector<uint32_t> classEnds_;
  std::vector<uint16_t> bins_;
  std::vector<uint16_t> chosenBins_;
};

}  // namespace eforest::EFOREST_ISA
