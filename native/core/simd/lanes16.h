// The helpers of lanes4.h, in AVX-512 F.
#pragma once

namespace eforest::EFOREST_ISA {

constexpr size_t kLanes = 16;
using Ints = int32_t __attribute__((vector_size(64)));
using Unsigned = uint32_t __attribute__((vector_size(64)));
using Floats = float __attribute__((vector_size(64)));

inline unsigned above(Ints a, Ints b) {
  return _mm512_cmpgt_epi32_mask(__m512i(a), __m512i(b));
}

// In a register, and merging: Zen 4 is very slow to compress to memory, and zeroing would wait for
// the destination's last value there.
inline Ints compress(Ints values, unsigned mask) {
  return Ints(_mm512_mask_compress_epi32(__m512i(values), mask, __m512i(values)));
}

inline Ints evens(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}

inline Ints odds(Ints a, Ints b) {
  return EFOREST_SHUFFLE(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}

inline unsigned countLanes(unsigned mask) {
  return __builtin_popcount(mask);
}

// Lanes must be in [0, 65535], here and in `greatest`.
inline int32_t least(Ints values) {
  const __m256i words = _mm512_maskz_cvtepi32_epi16(0xffff, __m512i(values));
  const __m128i half =
      _mm_min_epu16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  return _mm_cvtsi128_si32(_mm_minpos_epu16(half)) & 0xffff;
}

inline int32_t greatest(Ints values) {
  return least(values ^ 0xffff) ^ 0xffff;
}

}  // namespace eforest::EFOREST_ISA
