// How unusual a value is in its column, whatever the rest of the row holds. Trees cannot tell:
// their outermost bins are open-ended, so to them a balance of -1,000,000 is merely the lowest one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/binning/binning.h"

namespace eforest {

// Rarities are 0 for usual values, and are added to a score in standard deviations.
class Rarity {
 public:
  Rarity(const Binning& binning, const Tallies& tallies, size_t column);
  double of(double value) const;

 private:
  double ofNumber(double value) const;
  double ofCategory(double value) const;
  double ofShare(uint32_t rows, double most) const;
  double quantile(double share) const;
  // The rows of all categories that have at most this many rows each.
  uint32_t rowsOfRarer(uint32_t rows) const;

  Column column_;
  std::span<const double> mean_;
  const uint32_t* rowsBefore_;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace eforest
