// What scores and fills: one Gaussian over all columns, and for each column a few small trees that
// predict it from the others. No training row is kept.
//
// Rows fall into four folds by a hash of their cells, and each tree leaves one fold out. So every
// row, trained on or not, can be scored by trees that never saw it.
#pragma once

#include "core/base/random.h"
#include "core/predict/tree.h"

namespace eforest {

constexpr size_t kFolds = 4;

// Over features: a number has one, and a label one for each of its commonest values, which is 1 or
// 0. Columns are parted into blocks of neighbours, and only those of one block are related.
struct Gaussian {
  static constexpr size_t kMostLabelFeatures = 32;

  const uint32_t* featureStart = nullptr;
  std::span<const uint32_t> blockStart;
  // Where each block's square matrix starts, and where the last ends.
  const uint32_t* entryStart = nullptr;
  // One, or where rows are so few that each would show in it, one without each fold.
  size_t fits = 1;
  // Fit after fit: each feature's mean and variance, and each block's inverse covariances.
  float* mean = nullptr;
  float* variance = nullptr;
  float* precision = nullptr;

  size_t blocks() const { return blockStart.size() - 1; }
  size_t features() const { return featureStart[blockStart.back()]; }
  Range columnsOf(size_t block) const { return {blockStart[block], blockStart[block + 1]}; }
  Range featuresOf(Range columns) const {
    return {featureStart[columns.begin], featureStart[columns.end]};
  }
  Range featuresOf(size_t c) const { return featuresOf({c, c + 1}); }
  size_t blockOf(size_t c) const {
    return std::upper_bound(blockStart.begin(), blockStart.end(), c) - blockStart.begin() - 1;
  }
  float* precisionOf(size_t fit, size_t block) const {
    return precision + fit * entryStart[blocks()] + entryStart[block];
  }
};

// How well a column is usually predicted, for rows that were left out.
struct ColumnErrors {
  // The mean errors of the trees and of the Gaussian.
  float trees = 1;
  float gaussian = 1;
  // How much likelier its cells are given the others than alone, as a logarithm.
  float information = 0;
  // For filling: what is added to each estimate's variance, and what the Gaussian's counts.
  float leastVariance = 0;
  float gaussianWeight = 0;
};

// Turns a measure into standard deviations of the training rows.
struct Scale {
  double centre = 0;
  double spread = 1;
};

// The measures of a row from which its score is made.
enum Measure : uint8_t { kError, kIsolation, kConflict, kSurprise, kWorstResidual, kMeasures };

struct Predictors {
  static constexpr uint32_t kNoInput = UINT32_MAX;

  Binning binning;
  Tallies tallies;
  Profiles profiles;
  Gaussian gaussian;
  // The count of rows that they learnt from.
  size_t rows = 0;
  // A multiple of kFolds. Tree t leaves out fold t mod kFolds.
  size_t treesPerColumn = 0;
  // For each column, kTreeInputs others, filled up with kNoInput.
  uint32_t* inputs = nullptr;
  const uint32_t* treeStart = nullptr;
  const uint16_t* treeWords = nullptr;
  // For each fit of the Gaussian, from the rows that it was fitted on.
  ColumnErrors* errors = nullptr;
  Scale* scales = nullptr;

  size_t columns() const { return profiles.columns(); }
  // 0 for a number.
  size_t labelsOf(size_t c) const { return profiles.isLabel(c) ? profiles.sharesOf(c).size() : 0; }
  std::span<uint32_t> inputsOf(size_t c) const {
    uint32_t* first = inputs + c * kTreeInputs;
    return {first, std::find(first, first + kTreeInputs, kNoInput)};
  }
  ColumnErrors& errorsOf(size_t c, size_t fold) const {
    return errors[(gaussian.fits == kFolds ? fold % kFolds : 0) * columns() + c];
  }
  PredictingTree tree(size_t c, size_t t) const {
    return {treeWords + treeStart[c * treesPerColumn + t], labelsOf(c)};
  }

  // Times are left out, so that rows which differ only in those count as one.
  uint64_t hashOf(const Grade* grades) const {
    uint64_t sum = 0;
    for (size_t c = 0; c < columns(); c++) {
      if (profiles.role[c] != Role::kTime) sum += hash(grades[c], c);
    }
    return hash(sum, 0);
  }

  // Whether every walk stays inside its tree, and tests only columns and labels that exist.
  bool areTreesValid() const;
};

// The rows to learn from, in a scrambled order.
struct GradedRows {
  // Copies of a row that is this common are no secret, and are spread over all folds.
  static constexpr size_t kCommonCopies = 16;
  // Added to the fold of a later copy of any other row.
  static constexpr uint8_t kCopy = kFolds;

  // Column after column.
  Grade* grades = nullptr;
  size_t rows = 0;
  uint32_t* hashes = nullptr;
  uint8_t* folds = nullptr;

  Grade* column(size_t c) const { return grades + c * rows; }
  size_t foldOf(size_t row) const { return folds[row] % kFolds; }
  bool isCopy(size_t row) const { return folds[row] >= kCopy; }
};

// The row of the matrix that stands at some place of the scrambled order.
size_t scrambled(size_t place, size_t rows);
// Sets some rows' grades and hashes, and gives the count of their holes.
size_t gradeRows(const Predictors& predictors, const Matrix& matrix, Range places,
                 const GradedRows& graded);
// Gives the count of rows that are no copies.
size_t assignFolds(const GradedRows& graded);

// Within 10^-6, and the same on every machine, as the library's is not.
inline double logarithm(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent) * 1.4142135623730951;
  const double t = (fraction - 1) / (fraction + 1);
  return (exponent - 0.5) * 0.6931471805599453 + t * (2 + t * t * (2.0 / 3 + t * t * 0.4));
}

}  // namespace eforest
