// Sums, column by column, how far decoded rows lie from the originals.
#pragma once

#include <vector>

#include "core/base/domain.h"
#include "core/base/matrix.h"

namespace eforest {

// Values are taken as (value - origin) * unit, which keeps squares finite near float64's greatest,
// and digits alive where the spread is small beside the values.
struct ErrorSums {
  // Rows where the original is present. The sums are over those.
  double present = 0;
  double sum = 0;
  double squares = 0;
  double squaredError = 0;
  // Rows that came back the same, missing ones included.
  double exact = 0;
  double least = kInfinity;
  double greatest = -kInfinity;
  double worstError = 0;
};

std::vector<ErrorSums> compareRows(const Matrix& originals, const Matrix& decoded,
                                   const double* origins, const double* units);

}  // namespace eforest
