// Finds the wrong entries of a code. Each node on a leaf's path makes a demand of one column. The
// trees vote, column by column, for the bin that meets the most demands. A tree whose demands that
// point does not meet gets less of a say in the next round, and is set aside after the last. What
// is left has that point in common, so it always decodes.
#pragma once

#include <cstdint>

#include "core/codec/codes.h"
#include "core/tree/grown.h"
#include "core/tree/imported.h"

namespace eforest {

struct Repair {
  Forest forest;
  // For general trees all of it, and otherwise only the binning.
  GeneralTests tests;
  const uint32_t* ranks = nullptr;
  Codes given;
  // The same entries, with those that are set aside as lost.
  Matrix mended;
  // For each row and tree.
  uint8_t* setAside = nullptr;
};

void repairCodes(const Repair& repair);

}  // namespace eforest
