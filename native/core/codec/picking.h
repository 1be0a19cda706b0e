// How to pick a point of a box.
#pragma once

#include "core/binning/binning.h"

namespace eforest {

enum class Value : uint8_t { kMean, kMedian, kMidpoint, kMin, kMax };

struct Picking {
  Binning binning;
  Tallies tallies;
  Value value = Value::kMean;
};

}  // namespace eforest
