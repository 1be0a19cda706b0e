// The eigenvectors of a symmetric matrix, by exactly rounded operations in a fixed order.
#pragma once

#include <cstddef>
#include <vector>

namespace eforest {

struct Eigen {
  // Descending.
  std::vector<double> values;
  // A row for each value.
  std::vector<double> vectors;
};

Eigen decompose(std::vector<double> matrix, size_t size);

}  // namespace eforest
