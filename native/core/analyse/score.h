// How unusual rows are, and which columns make them so.
//
// The scorer is a forest of shallow random trees that know how many training rows pass each node.
// A row is unusual if few cuts isolate it, or if one of its values is rare in its column.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/matrix.h"
#include "core/binning/binning.h"
#include "core/tree/grown.h"

namespace eforest {

constexpr size_t kBlamedColumns = 3;

struct Scorer {
  Binning binning;
  Tallies tallies;
  Forest forest;
  // For each tree, the sampled rows in the leaves before each leaf, and then in all.
  const uint32_t* rowsBeforeLeaf = nullptr;
};

// For each row.
struct Scores {
  // The mean count of cuts that isolate it.
  double* depth = nullptr;
  // That of its rarest value.
  double* rarity = nullptr;
  // The columns most to blame, or -1. Null if blame is not wanted.
  int32_t* blamed = nullptr;
  // Zeroed boxes. Each blamed column gets the interval that the rest of the row suggests.
  Bins expected;
};

void scoreRows(const Scorer& scorer, const Matrix& values, const Bins& bins, const Scores& scores);

}  // namespace eforest
