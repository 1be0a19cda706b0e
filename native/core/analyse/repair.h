// Finds the wrong entries of a code. Each node on a leaf's path is a constraint on one column. The
// trees vote, column by column, for the bin that meets the most constraints. A tree whose
// constraints that point does not meet gets less weight in the next round, and is set aside after
// the last. What is left has that point in common, so it always decodes.
#pragma once

#include <cstdint>

#include "core/codec/codes.h"
#include "core/tree/trees.h"

namespace eforest {

struct Repair {
  Binning binning;
  Codes given;
  // The same entries, with those that are set aside as lost.
  Matrix mended;
  // For each row and tree.
  uint8_t* setAside = nullptr;
};

void repairCodes(const Trees& trees, const Repair& repair);

}  // namespace eforest
