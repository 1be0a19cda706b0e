// The values that a column can give back.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace eforest {

// Categories are numbered from the most frequent one.
enum class Domain : uint8_t { kFloat64, kFloat32, kInteger, kCategory };

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

constexpr bool isWhole(Domain domain) {
  return domain == Domain::kInteger || domain == Domain::kCategory;
}

inline double nearestIn(Domain domain, double value) {
  if (isWhole(domain)) return std::rint(value) + 0.0;  // Adding zero turns -0 into 0.
  return domain == Domain::kFloat32 ? static_cast<float>(value) : value;
}

inline double greatestAtMost(Domain domain, double value) {
  if (isWhole(domain)) return std::floor(value);
  const double nearest = nearestIn(domain, value);
  return nearest > value ? std::nextafter(static_cast<float>(nearest), -HUGE_VALF) : nearest;
}

inline double leastAbove(Domain domain, double value) {
  if (isWhole(domain)) return std::floor(value) + 1;
  if (domain == Domain::kFloat64) return std::nextafter(value, kInfinity);
  const double nearest = nearestIn(domain, value);
  return nearest > value ? nearest : std::nextafter(static_cast<float>(nearest), HUGE_VALF);
}

// The point at `fraction` of the way from low to high. It cannot overflow.
inline double between(double low, double high, double fraction) {
  return std::min(std::max(low * (1 - fraction) + high * fraction, low), high);
}

}  // namespace eforest
