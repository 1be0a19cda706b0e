// Learns the scorer from a sample of the training rows.
#pragma once

#include <vector>

#include "core/analyse/score.h"

namespace eforest {

// A run of the scorer's trees, with their part of Scorer::rowsBeforeLeaf.
struct CountedTrees {
  std::vector<uint32_t> leaves;
  std::vector<Node> nodes;
  std::vector<uint32_t> rowsBeforeLeaf;
};

// `sample` needs only its bins, its columns, its duplicates and a seed.
CountedTrees growScorerTrees(const Kernels& kernels, Growth sample, Range trees);

DepthScale fitDepthScale(std::span<const double> depths);

}  // namespace eforest
