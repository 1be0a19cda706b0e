// What a compact forest learns is rounded to multiples of a power of two, which a file stores in a
// few bits each.
#pragma once

#include <algorithm>
#include <cmath>

namespace eforest {

inline double roundTo(double value, double step) {
  return std::rint(value / step) * step + 0.0;  // Adding zero turns -0 into 0.
}

// Rounding to this adds at most a five-hundredth to an error of that variance.
inline double stepFor(double variance) {
  constexpr double kFinest = 0x1p-18;
  return std::ldexp(1.0, std::ilogb(std::max(std::sqrt(std::max(variance, 0.0)) / 6.5, kFinest)));
}

}  // namespace eforest
