// How unusual rows are, and which cells make them so. Three things are measured against the kept
// rows: how few cuts isolate a row, how far its nearest neighbours lie, and how badly each of its
// cells is predicted by the others. The rarity of its rarest value is added to that.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/analyse/measurer.h"
#include "core/analyse/scores.h"

namespace eforest {

// Turns one measure into deviations from that of a usual row.
struct Scale {
  double centre = 0;
  double spread = 1;

  double of(double measure) const { return (measure - centre) / spread; }
};

struct Calibration {
  struct Scales {
    Scale depth;
    Scale distance;
    Scale misfit;
  };

  Scales* scales = nullptr;
  // For each predicted column, what its error is multiplied by. That is more where the error is
  // usually small, and next to nothing where the other columns do not predict it.
  double* errorWeight = nullptr;
};

// Measures some of the scorer's own points. Each is kept from being compared with itself.
void measurePoints(const Kernels& kernels, const Scorer& scorer, const Matrix& keptRows,
                   Range points, float* measures);

// From the measures of all points. Also gives their scores, ascending.
void calibrate(const Scorer& scorer, const float* measures, const Calibration& calibration,
               double* scores);

void scoreRows(const Kernels& kernels, const Scorer& scorer, const Calibration& calibration,
               const Matrix& values, const Scores& scores);

}  // namespace eforest
