// What scoring and filling know of each column by itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/binning/binning.h"

namespace eforest {

enum class Role : uint8_t {
  kNumber,
  // Two labels are equal or not, and nothing in between.
  kLabel,
  // A date or a running number. New rows are expected to go past its training range.
  kClock
};

// A number's coordinate is its distance from the centre, in units. A label's is its place.
struct Axis {
  static constexpr double kFurthest = 1e6;

  double centre = 0;
  // The mean absolute deviation, and the standard deviation.
  double unit = 1;
  double deviation = 1;

  // Each term is scaled first, so that their difference cannot overflow.
  float coordinateOf(double value) const {
    return std::clamp(value / unit - centre / unit, -kFurthest, kFurthest);
  }
  double valueAt(double coordinate) const { return centre + coordinate * unit; }
};

// Where a column's numbers thin out, and where they stop.
struct Tails {
  // The 1st and the 99th percentile.
  double low = 0;
  double high = 0;
  // All but the odd value lies between the edges. A margin is how far past its edge values may
  // well go on, judging by how they approach it.
  double lowEdge = -kInfinity;
  double highEdge = kInfinity;
  double lowMargin = 0;
  double highMargin = 0;
};

struct Profiles {
  std::span<Role> role;
  Axis* axis = nullptr;
  Tails* tails = nullptr;

  size_t columns() const { return role.size(); }
  bool isLabel(size_t column) const { return role[column] == Role::kLabel; }
};

// Without edges.
Tails percentilesOf(const Tallies& tallies, size_t column);

// The mean distance of a column's values from their mean.
double meanDeviationOf(const Tallies& tallies, size_t column);

struct Profiling {
  Binning binning;
  Tallies tallies;
  // Some of the training rows, in their order.
  Matrix rows;
  // For each column, a year in its unit, or 0 if it is no date.
  const double* year = nullptr;
};

// Labels must already have their role.
void profileColumn(const Profiling& profiling, size_t column, const Profiles& profiles);

// The nearest value that the column could have held in training: in its range, and on its grid.
double nearestValue(const Column& column, double value);

}  // namespace eforest
