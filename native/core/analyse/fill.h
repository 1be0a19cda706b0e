// Fills a row's unknown cells from the kept rows. Its nearest neighbours give a first guess. A
// number is then corrected by how the row's related numbers differ from theirs. Last, the guess is
// averaged with what the column's small trees predict.
#pragma once

#include <cstdint>
#include <vector>

#include "core/isa/kernels.h"
#include "core/sample/small_forest.h"

namespace eforest {

struct Filler {
  Binning binning;
  Tallies tallies;
  Profiles profiles;
  Points points;
  // Each column is one feature. Until they are learnt, every weight is 0.
  Relations relations;
  // Until they are grown, no column is predicted.
  SmallForest forest;
  SmallTrees trees;
};

struct Holes {
  // Changed in place. A cell is unknown if it is NaN, or if its mask is not 0.
  Matrix values;
  // For each row or for all, or null.
  const uint8_t* mask = nullptr;
  bool isMaskShared = false;
};

// Gives the rows in which nothing was known. A column that was always missing in training stays so.
std::vector<uint32_t> fillRows(const Kernels& kernels, const Filler& filler, const Holes& holes);

// Copies some of the filler's own points, with their missing cells filled.
void completePoints(const Kernels& kernels, const Filler& filler, Range points,
                    const Points& completed);

}  // namespace eforest
