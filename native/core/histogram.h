// The distinct values of training columns, and how often each comes.
#pragma once

#include <cstdint>
#include <vector>

#include "core/matrix.h"

namespace eforest {

struct ValueCount {
  double value;
  uint32_t rows;
};

struct Histogram {
  std::vector<ValueCount> values;  // Ascending.
  uint32_t missingRows = 0;
};

// Reads neighbouring columns together, since they share cache lines.
std::vector<Histogram> countValues(const Matrix& matrix, Range columns);

}  // namespace eforest
