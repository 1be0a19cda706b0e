// Fills holes. A hole's trees and the Gaussian each give an estimate and its variance, and the
// surer ones count for more. Where a tree tests another hole, the row goes both ways, in the
// proportion that the Gaussian suggests.
#pragma once

#include <vector>

#include "core/predict/gaussian.h"

namespace eforest {

class Filler {
 public:
  Filler(const Kernels& kernels, const Predictors& predictors);

  // Replaces the cells that are NaN, but in columns that training always lacked.
  void fillRow(double* cells);
  // Gives a row's holes the Gaussian's grades, for trees to learn from or to be scored with.
  void complete(Grade* grades, size_t fold, size_t block);
  Conditioner& conditioner() { return conditioner_; }

 private:
  void readGrades(const double* cells);
  void condition(size_t block);
  void settleTiedHoles(size_t block, double* cells);
  void fillDates(double* cells) const;
  double predict(size_t c);
  double predictNumber(size_t c, double weight, double treeWeight);
  double predictLabel(size_t c, double weight, double treeWeight);
  template <class Use>
  void eachLeaf(size_t c, Use use);
  float leftShareOf(const PredictingTree& tree, const Fork& fork, size_t input) const;
  // The Gaussian's, for a hole.
  void labelChances(size_t c, std::vector<float>& chances) const;

  const Predictors& predictors_;
  const Profiles& profiles_;
  Conditioner conditioner_;
  size_t fold_ = 0;
  // The first feature of the block that was conditioned.
  size_t firstFeature_ = 0;
  // The trees of each column that fill it.
  std::vector<uint16_t> asked_;
  std::vector<Grade> grades_;
  // As Profiles::valueOf gives them.
  std::vector<double> values_;
  // The places that the row has reached in a column's trees.
  struct Way {
    uint16_t tree;
    uint16_t node;
    float weight;
  };
  std::vector<Way> ways_;
  std::vector<Way> arrived_;
  std::vector<PredictingTree> trees_;
  // Sums over each tree's leaves.
  std::vector<float> sums_;
  std::vector<float> votes_;
  std::vector<float> shares_;
};

// The value of a column of numbers that is nearest to an estimate, among those that could occur.
double nearestThatOccurs(const Predictors& predictors, size_t c, double estimate);

// `mask` has a byte for each column, or for each cell, or none. Gives the rows with no known cell.
std::vector<uint32_t> fillRows(const Kernels& kernels, const Predictors& predictors,
                               const Matrix& rows, std::span<const uint8_t> mask);

// Sets some rows of `completed` to those of `given`, with their holes completed.
void completeRows(const Kernels& kernels, const Predictors& predictors, const GradedRows& given,
                  Range rows, const GradedRows& completed);

// The same by filling, once there are trees.
void refillRows(const Kernels& kernels, const Predictors& predictors, const Matrix& matrix,
                Range places, const GradedRows& completed);

}  // namespace eforest
