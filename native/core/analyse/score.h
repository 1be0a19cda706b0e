// How unusual rows are, and which columns make them so.
//
// The scorer is a forest of shallow random trees that know how many training rows pass each node.
// A row is unusual if few cuts isolate it, or if one of its values is rare in its column.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/isa/kernels.h"

namespace eforest {

constexpr size_t kBlamedColumns = 3;

// Cuts in nodes with less than one row in this many do not count. They would tell the members of a
// small cluster of anomalies apart, and so make each look harder to isolate.
constexpr uint32_t kSmallNode = 32;

struct Scorer {
  Binning binning;
  Tallies tallies;
  PreorderTrees<Node> trees;
  // For each tree, the sampled rows in the leaves before each leaf, and then in all.
  const uint32_t* rowsBeforeLeaf = nullptr;
};

// For each row.
struct Measures {
  // The mean count of cuts that isolate it.
  double* depth = nullptr;
  // That of its rarest value.
  double* rarity = nullptr;
  // The columns most to blame, or -1. Null if blame is not wanted.
  int32_t* blamed = nullptr;
  // Zeroed boxes. Each blamed column gets the interval that the rest of the row suggests.
  Bins expected;
};

void measureRows(const Scorer& scorer, const Matrix& values, const Bins& bins,
                 const Measures& measures);

// Of the training rows' depths.
struct DepthScale {
  double mean = 0;
  double spread = 1;

  // Standard deviations by which a row is easier to isolate than those, plus its rarity.
  double scoreOf(double depth, double rarity) const { return (mean - depth) / spread + rarity; }
};

// A score for each row, and kBlamedColumns columns, or -1, with the value expected of each.
struct Scores {
  double* scores = nullptr;
  int32_t* blamed = nullptr;
  double* expected = nullptr;
};

void scoreRows(const Kernels& kernels, const Scorer& scorer, DepthScale scale, const Matrix& values,
               const Bins& bins, const Scores& scores);

}  // namespace eforest
