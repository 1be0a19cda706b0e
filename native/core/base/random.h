// Draws that are the same on every machine: integer arithmetic only.
#pragma once

#include <cstdint>

namespace eforest {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// SplitMix64's output number `index` of the stream `seed`.
constexpr uint64_t hash(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * kGoldenRatio;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// The same in 32-bit arithmetic, which vectorises.
constexpr uint32_t narrowHash(uint64_t seed, uint32_t index) {
  uint32_t bits = (static_cast<uint32_t>(seed) + index) * 0x9e3779b1U;
  bits = ((bits ^ (bits >> 16)) + static_cast<uint32_t>(seed >> 32)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

// Random bits as a number in [0, bound), or 0 if the bound is 0.
constexpr uint32_t below(uint64_t bits, uint32_t bound) {
  return static_cast<uint32_t>((static_cast<unsigned __int128>(bits) * bound) >> 64);
}

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}
  uint64_t bits() { return hash(seed_, drawn_++); }
  uint32_t below(uint32_t bound) { return eforest::below(bits(), bound); }

 private:
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

}  // namespace eforest
