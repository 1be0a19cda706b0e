// Scores rows by how badly each cell is predicted from the rest of its row, by how soon the trees
// isolate the row (Liu, Ting and Zhou, 2008), and by its rarest value.
#pragma once

#include "core/predict/gaussian.h"
#include "core/predict/scores.h"

namespace eforest {

// What the predictors that left a row out say of one of its cells. Errors are in standard
// deviations, or for a label twice the share that it did not get. All are 0 for a hole.
struct Evidence {
  // The mean error of the trees, and that of their squares.
  float error = 0;
  float squaredError = 0;
  // The squared errors of the trees together, and of their roots.
  float forestLoss = 0;
  float rootLoss = 0;
  float gaussianError = 0;
  float isolation = 0;
  // How much likelier the cell is by itself than given the others. The second trusts leaves more.
  float conflict = 0;
  float sharpConflict = 0;
  float rarity = 0;
  // What the trees and the Gaussian expect: a label, or a number in standard deviations.
  float byTrees = 0;
  float byGaussian = 0;
  uint32_t fold = 0;
};

// For some places of the scrambled order of the training rows, cell after cell.
void weighTrainingRows(const Kernels& kernels, const Predictors& predictors, const Matrix& rows,
                       Range places, Evidence* evidence);

// Sets the predictors' errors and scales from such evidence, and gives the rows' scores, ascending.
std::vector<double> calibrate(const Predictors& predictors, std::span<const Evidence> evidence);

void scoreRows(const Kernels& kernels, const Predictors& predictors, const Matrix& rows,
               const Scores& scores);

}  // namespace eforest
