// The helpers of lanes4.h, in AVX2.
#pragma once

namespace eforest::EFOREST_ISA {

constexpr size_t kLanes = 8;
using Ints = int32_t __attribute__((vector_size(32)));
using Unsigned = uint32_t __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(32)));

inline unsigned above(Ints a, Ints b) {
  return _mm256_movemask_ps(__m256(a > b));
}

inline Ints compress(Ints values, unsigned mask) {
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(kCompressOrders<kLanes>[mask].data()));
  return Ints(_mm256_permutevar8x32_epi32(__m256i(values), order));
}

inline Ints evens(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
}

inline Ints odds(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
}

inline unsigned countLanes(unsigned mask) {
  return __builtin_popcount(mask);
}

// Lanes must be in [0, 65535], here and in `greatest`.
inline int32_t least(Ints values) {
  const auto all = __m256i(values);
  const __m128i words =
      _mm_packus_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
  return _mm_cvtsi128_si32(_mm_minpos_epu16(words)) & 0xffff;
}

inline int32_t greatest(Ints values) {
  return least(values ^ 0xffff) ^ 0xffff;
}

}  // namespace eforest::EFOREST_ISA
