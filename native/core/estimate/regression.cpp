#include "core/estimate/regression.h"

#include <algorithm>
#include <cmath>

#include "core/base/stop.h"

namespace eforest {

double Regression::gain(size_t predictor, size_t target) {
  return weight(predictor, target) * weight(predictor, target) / at(predictor, predictor);
}

void Regression::takeIn(size_t predictor) {
  const double pivot = at(predictor, predictor);
  for (size_t k = 0; k < width_; k++) at(predictor, k) /= pivot;
  for (size_t other = 0; other < predictors_; other++) {
    const double factor = other == predictor ? 0 : at(other, predictor);
    for (size_t k = 0; k < width_; k++) at(other, k) -= factor * at(predictor, k);
  }
}

Range Correlations::blockOf(size_t f) const {
  const size_t begin = f - f % blockSize;
  return {begin, std::min(begin + blockSize, features)};
}

// Forward selection among the most correlated features, so that no large matrix is inverted.
void relate(const Correlations& correlations, size_t f, Range own, const Relations& relations) {
  constexpr size_t kCandidates = 48;
  constexpr double kRidge = 2e-3;
  constexpr double kLeastGain = 1e-5;
  throwIfStopped();

  std::vector<uint32_t> candidates;
  const Range block = correlations.blockOf(f);
  for (size_t other = block.begin; other < block.end; other++) {
    if (other < own.begin || other >= own.end) candidates.push_back(other);
  }
  const size_t count = std::min(kCandidates, candidates.size());
  const float* row = &correlations.at(f, block.begin);
  std::partial_sort(candidates.begin(), candidates.begin() + count, candidates.end(),
                    [=](uint32_t a, uint32_t b) {
                      const float ofA = std::abs(row[a - block.begin]);
                      const float ofB = std::abs(row[b - block.begin]);
                      return ofA > ofB || (ofA == ofB && a < b);
                    });

  Regression regression(count, 1);
  for (size_t i = 0; i < count; i++) {
    const float* products = &correlations.at(candidates[i], block.begin);
    for (size_t k = 0; k < count; k++) regression.at(i, k) = products[candidates[k] - block.begin];
    regression.at(i, i) += kRidge * std::max(regression.at(i, i), 1.0);
    regression.at(i, count) = products[f - block.begin];
  }
  const double variance = std::max<double>(correlations.at(f, f), kLeastGain);
  double left = variance;
  std::vector<size_t> taken;
  while (taken.size() < Relations::kNeighbours) {
    size_t best = count;
    double most = kLeastGain;
    for (size_t i = 0; i < count; i++) {
      if (regression.gain(i, 0) <= most || std::count(taken.begin(), taken.end(), i) > 0) continue;
      best = i;
      most = regression.gain(i, 0);
    }
    if (best == count) break;
    regression.takeIn(best);
    taken.push_back(best);
    left -= most;
  }
  for (size_t k = 0; k < Relations::kNeighbours; k++) {
    const bool isTaken = k < taken.size();
    relations.neighbour[f * Relations::kNeighbours + k] = isTaken ? candidates[taken[k]] : f;
    relations.weight[f * Relations::kNeighbours + k] = isTaken ? regression.weight(taken[k], 0) : 0;
  }
  relations.unexplained[f] = std::clamp(left / variance, kRidge, 1.0);
  relations.trust[f] = 1 - relations.unexplained[f];
}

}  // namespace eforest
