// Vector idioms that are the same at every width.
#pragma once

namespace eforest::EFOREST_ISA {

template <class Vector = Ints, class T>
Vector load(const T* from) {
  Vector lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class T, class Vector>
void store(T* to, Vector lanes) {
  std::memcpy(to, &lanes, sizeof lanes);
}

inline Ints splat(uint32_t value) {
  return Ints{} + static_cast<int32_t>(value);
}

inline Ints laneNumbers() {
  static constexpr std::array kNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers.data());
}

// The mask of the lanes that hold something when `remaining` items are left.
inline unsigned firstLanes(size_t remaining) {
  return (1U << std::min(remaining, kLanes)) - 1;
}

// to[i] = from[at[i]], as a loop of its own, so that many cache misses overlap. It stays scalar on
// purpose: gather instructions are no faster on AMD, and slower on Intel since the Downfall fix.
template <class To, class From>
void gather(To* __restrict to, const From* from, const uint32_t* at, size_t count) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; i++) {
    To value = from[at[i]];
    asm("" : "+r"(value));
    to[i] = value;
  }
}

}  // namespace eforest::EFOREST_ISA
