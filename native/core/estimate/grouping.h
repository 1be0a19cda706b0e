// Deals a compact forest's columns out to its trees, from their correlations alone.
#pragma once

#include <cstdint>
#include <vector>

#include "core/estimate/estimators.h"

namespace eforest {

struct Grouping {
  Features features;
  Correlations correlations;
  const float* importance = nullptr;
  size_t trees = 0;
  // About how many multiplications may go into improving the first grouping.
  size_t effort = 0;
  // These are filled in, as Codebook describes them.
  uint32_t* treeOfFeature = nullptr;
  uint32_t* predictors = nullptr;
};

// Gives each tree's columns, ascending.
std::vector<std::vector<uint32_t>> groupColumns(const Grouping& grouping);

}  // namespace eforest
