// A symmetric matrix times a vector. Each sum runs in one order, whatever the width of a vector.
#pragma once

namespace eforest::EFOREST_ISA {

inline void multiply(const float* matrix, std::span<const float> vector,
                     float* __restrict product) {
  const size_t n = vector.size();
  std::fill_n(product, n, 0.0F);
  size_t k = 0;
  for (; k + 4 <= n; k += 4) {
    const float* row = matrix + k * n;
    const std::array by{vector[k], vector[k + 1], vector[k + 2], vector[k + 3]};
    for (size_t i = 0; i < n; i++) {
      product[i] +=
          (row[i] * by[0] + row[n + i] * by[1]) + (row[2 * n + i] * by[2] + row[3 * n + i] * by[3]);
    }
  }
  for (; k < n; k++) {
    for (size_t i = 0; i < n; i++) product[i] += matrix[k * n + i] * vector[k];
  }
}

}  // namespace eforest::EFOREST_ISA
