// The vector helpers in plain C++. lanes8.h and lanes16.h give the same names their own widths.
#pragma once

namespace eforest::EFOREST_ISA {

constexpr size_t kLanes = 4;
using Ints = int32_t __attribute__((vector_size(16)));
using Unsigned = uint32_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));

// Bit i is set where a[i] > b[i].
inline unsigned above(Ints a, Ints b) {
  const Ints bits = (a > b) & Ints{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
}

// The lanes whose bit is set, moved to the front. The others are unspecified.
inline Ints compress(Ints values, unsigned mask) {
  const auto& order = kCompressOrders<kLanes>[mask];
  return Ints{values[order[0]], values[order[1]], values[order[2]], values[order[3]]};
}

// The even and the odd lanes of two vectors that lie end to end.
inline Ints evens(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 0, 2, 4, 6);
}

inline Ints odds(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 1, 3, 5, 7);
}

inline unsigned countLanes(unsigned mask) {
  return (0x4332322132212110 >> (4 * mask)) & 7;
}

inline int32_t least(Ints values) {
  return std::min(std::min(values[0], values[1]), std::min(values[2], values[3]));
}

inline int32_t greatest(Ints values) {
  return std::max(std::max(values[0], values[1]), std::max(values[2], values[3]));
}

}  // namespace eforest::EFOREST_ISA
