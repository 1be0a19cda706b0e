// The principal components of a few of a matrix's columns.
#pragma once

#include <span>
#include <vector>

#include "core/isa/kernels.h"

namespace eforest {

struct Principal {
  // Descending.
  std::vector<double> variances;
  // For each component, a weight for each of the columns.
  std::vector<float> weights;
};

// A column counts as (value - centre) * scale, which must have a mean near 0.
Principal findPrincipal(const Kernels& kernels, const Matrix& rows,
                        std::span<const uint32_t> columns, const double* centre,
                        const double* scale);

}  // namespace eforest
