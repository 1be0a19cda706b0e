// Sums of products of features over rows. Each sum runs through the rows in order, whatever the
// width of a vector.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

using Products = std::array<std::array<float, kPanelWidth>, kPanelWidth>;

// products[i][k] is that of feature i of one panel and feature k of the other.
inline Products multiplyPanels(const float* one, const float* other, size_t rows) {
  constexpr size_t kHeld = kLanes == 16 ? 16 : 8;
  // Short runs stay in the cache for all their passes, and keep the sums' rounding small.
  constexpr size_t kRunRows = 256;
  Products products{};
  for (size_t first = 0; first < rows; first += kRunRows) {
    const size_t end = std::min(first + kRunRows, rows);
    for (size_t i = 0; i < kPanelWidth; i += kHeld) {
      for (size_t k = 0; k < kPanelWidth; k += kLanes) {
        Floats sums[kHeld] = {};  // NOLINT(*-avoid-c-arrays): std::array drops attributes
        for (size_t row = first; row < end; row++) {
          const auto others = load<Floats>(other + row * kPanelWidth + k);
#pragma GCC unroll 16
          for (size_t h = 0; h < kHeld; h++) sums[h] += others * one[row * kPanelWidth + i + h];
        }
#pragma GCC unroll 16
        for (size_t h = 0; h < kHeld; h++) {
          store(&products[i + h][k], load<Floats>(&products[i + h][k]) + sums[h]);
        }
      }
    }
  }
  return products;
}

// One panel against itself and the later ones of its block, which is a whole number of panels.
inline void correlate(const Panels& panels, size_t panel, const Correlations& correlations) {
  const size_t first = panel * kPanelWidth;
  const size_t end = correlations.blockOf(first).end;
  for (size_t other = first; other < end; other += kPanelWidth) {
    throwIfStopped();
    const Products products =
        multiplyPanels(panels.panel(panel), panels.panel(other / kPanelWidth), panels.rows);
    for (size_t i = 0; i < kPanelWidth && first + i < end; i++) {
      for (size_t k = 0; k < kPanelWidth && other + k < end; k++) {
        const float mean = products[i][k] / static_cast<float>(panels.rows);
        correlations.at(first + i, other + k) = correlations.at(other + k, first + i) = mean;
      }
    }
  }
}

}  // namespace eforest::EFOREST_ISA
