// Fits the Gaussian of predictors.h, and tells what it expects of some cells given the others.
#pragma once

#include <vector>

#include "core/isa/kernels.h"
#include "core/predict/predictors.h"

namespace eforest {

// One row's features in one block.
class Conditioner {
 public:
  Conditioner(const Kernels& kernels, const Predictors& predictors)
      : kernels_(kernels), profiles_(predictors.profiles), gaussian_(predictors.gaussian) {}

  // The row's holes get their conditional means. `grades` has all columns.
  void condition(const Grade* grades, size_t fold, size_t block);
  // The same by the fit that the known cells lie furthest from, whose fold it gives. A training
  // row with new holes no longer hashes to its fold, and a fit that saw the row would give its
  // cells away.
  size_t conditionAsStranger(const Grade* grades, size_t block);
  // Then makes ready for `predictKnown`.
  void findResiduals();
  // What the row's other cells suggest for each feature of a column that is no hole.
  void predictKnown(size_t c, float* expected);

  // By a feature's place in the block: its value, and for a hole its conditional variance.
  float valueOf(size_t f) const { return offsets_[f] + mean_[f]; }
  float varianceOf(size_t f) const { return variances_[f]; }
  // Adds the conditional covariances of the holes to a square matrix of that width.
  void addCovariances(float* sums, size_t width) const;

 private:
  void solveExactly();
  void solveByGradients();

  const Kernels& kernels_;
  const Profiles& profiles_;
  const Gaussian& gaussian_;
  size_t fit_ = 0;
  Range features_;
  const float* mean_ = nullptr;
  const float* precision_ = nullptr;
  // From the means.
  std::vector<float> offsets_;
  std::vector<float> variances_;
  // The precisions times the offsets.
  std::vector<float> residuals_;
  std::vector<uint32_t> holes_;
  // Of the holes. Empty where they were too many to work it out.
  std::vector<double> covariances_;
  std::vector<float> holePrecisions_;
  // For each fit and label, once it was needed: its features' covariances given all others.
  std::vector<std::vector<double>> labelCovariances_;
};

// Rows are summed in shards, so that the result is the same on any count of workers. Shard s has
// some of fold s mod kFolds.
struct Moments {
  size_t shards = kFolds;
  // Shard after shard: each block's sums of products, of features, and each block's count of rows.
  float* products = nullptr;
  float* sums = nullptr;
  float* counts = nullptr;
};

// One step of expectation maximisation (Dempster, Laird and Rubin, 1977) is these two. The first
// fills holes by the Gaussian as it is, in the first `rows` rows.
void sumMoments(const Kernels& kernels, const Predictors& predictors, const GradedRows& graded,
                size_t rows, size_t block, size_t shard, const Moments& moments);
void fitGaussian(const Predictors& predictors, const Moments& moments, size_t block, size_t fit);

// Sets a column's inputs to those of its block that it correlates with most.
void chooseInputs(const Predictors& predictors, const Moments& moments, size_t c);

}  // namespace eforest
