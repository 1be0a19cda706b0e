#include "core/analyse/fit_scorer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace eforest {
namespace {

constexpr size_t kRowsPerTree = 1024;
constexpr uint32_t kMaxDepth = 12;
// Where all rows are alike in depth, a tenth of a cut less counts as one deviation.
constexpr double kLeastSpread = 0.1;

// Scoring stops at a node that holds few of the sampled rows, so nothing below one need be kept.
void addPruned(PreorderCursor<Node> root, std::span<const uint32_t> rowsBefore, CountedTrees& all) {
  const uint32_t small = rowsBefore.back() / kSmallNode;
  std::vector<PreorderCursor<Node>> kept;
  std::vector<uint32_t> edges{0};
  for (std::vector waiting{root}; !waiting.empty();) {
    const PreorderCursor<Node> at = waiting.back();
    waiting.pop_back();
    const uint32_t end = at.firstLeaf + at.leaves;
    if (at.isLeaf() || rowsBefore[end] - rowsBefore[at.firstLeaf] <= small) {
      edges.push_back(end);
    } else {
      kept.push_back(at);
      waiting.insert(waiting.end(), {at.child(true), at.child(false)});
    }
  }
  const auto edgeAt = [&](uint32_t leaf) {
    return std::lower_bound(edges.begin(), edges.end(), leaf);
  };
  for (const PreorderCursor<Node>& at : kept) {
    const uint32_t leftLeaves = edgeAt(at.middleLeaf()) - edgeAt(at.firstLeaf);
    all.nodes.push_back(Node::make(at.test().column, at.test().cut, leftLeaves));
  }
  all.leaves.push_back(kept.size() + 1);
  for (const uint32_t edge : edges) all.rowsBeforeLeaf.push_back(rowsBefore[edge]);
}

}  // namespace

CountedTrees growScorerTrees(const Kernels& kernels, Growth sample, Range trees) {
  sample.rowsPerTree = std::min(sample.bins.rows, kRowsPerTree);
  sample.maxDepth = kMaxDepth;
  std::vector<Node> nodes(sample.rowsPerTree);
  std::vector<uint32_t> leafOfRow(sample.bins.rows);
  CountedTrees all;
  const auto countRows = [&](size_t /*tree*/, uint32_t leaves) {
    const std::array<double, 2> offsets{0, static_cast<double>(nodeCount(leaves) * sizeof(Node))};
    const GrownTrees one{
        {std::as_bytes(std::span(nodes)).data(), {&leaves, 1}, offsets.data(), &leaves}};
    kernels.walk(one, sample.bins,
                 {{leafOfRow.data(), Dtype::kUint32, leafOfRow.size(), 1}, {0, 1}, kLost});
    std::vector<uint32_t> rowsBefore(leaves + 1);
    for (const uint32_t leaf : leafOfRow) rowsBefore[leaf + 1]++;
    std::partial_sum(rowsBefore.begin(), rowsBefore.end(), rowsBefore.begin());
    addPruned(one.wide().root(0), rowsBefore, all);
  };
  kernels.grow(sample, {trees, nodes, countRows});
  return all;
}

DepthScale fitDepthScale(std::span<const double> depths) {
  const auto rows = static_cast<double>(depths.size());
  const double mean = std::accumulate(depths.begin(), depths.end(), 0.0) / rows;
  double squares = 0;
  for (const double depth : depths) squares += (depth - mean) * (depth - mean);
  return {mean, std::max(std::sqrt(squares / rows), kLeastSpread)};
}

}  // namespace eforest
