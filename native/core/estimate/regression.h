// Least squares from sums of products, one predictor at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/matrix.h"

namespace eforest {

class Regression {
 public:
  Regression(size_t predictors, size_t targets)
      : predictors_(predictors), width_(predictors + targets), sums_(predictors * width_) {}

  // A predictor's product with another, or past those with a target. Once the predictor is taken
  // in, the latter is its weight for that target.
  double& at(size_t predictor, size_t other) { return sums_[predictor * width_ + other]; }
  double weight(size_t predictor, size_t target) { return at(predictor, predictors_ + target); }

  // How much of a target's sum of squares a predictor that is not yet in would explain.
  double gain(size_t predictor, size_t target);
  // One step of Gauss-Jordan elimination.
  void takeIn(size_t predictor);

 private:
  size_t predictors_;
  size_t width_;
  std::vector<double> sums_;
};

// Mean products of features. Only those within one block of consecutive features are known.
struct Correlations {
  float* data = nullptr;
  size_t features = 0;
  size_t blockSize = 0;

  Range blockOf(size_t f) const;
  float& at(size_t f, size_t other) const { return data[f * blockSize + other % blockSize]; }
};

// For each feature, the others that predict it best together.
struct Relations {
  static constexpr size_t kNeighbours = 12;

  uint32_t* neighbour = nullptr;
  float* weight = nullptr;
  // The share of the feature's variance that they leave.
  float* unexplained = nullptr;
  // How much of the network's correction the feature takes. At first it is the share that they
  // explain.
  float* trust = nullptr;

  // From the values of all features.
  float predict(size_t f, const float* values) const {
    float sum = 0;
    for (size_t at = f * kNeighbours; at < (f + 1) * kNeighbours; at++)
      sum += weight[at] * values[neighbour[at]];
    return sum;
  }
};

// Fills in feature f, from features that are not among `own`.
void relate(const Correlations& correlations, size_t f, Range own, const Relations& relations);

}  // namespace eforest
