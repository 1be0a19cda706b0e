// Learns how a compact tree's predictors correct its leaves' means, once all trees are grown.
#pragma once

#include "core/estimate/products.h"

namespace eforest::EFOREST_ISA {

class CorrectionFitter {
 public:
  CorrectionFitter(const CompactGrowth& growth, const Codebook& codebook)
      : growth_(growth),
        codebook_(codebook),
        rows_(growth.panels.rows),
        leaves_(growth.leafOfRow + growth.tree * rows_),
        slices_((kPredictorPanels + 1) * rows_),
        panels_{slices_[0].data(), rows_} {
    for (size_t row = 0; row < rows_; row++) rowsOfLeaf_[leaves_[row]]++;
  }

  void learn() {
    readPredictors();
    const std::vector<uint32_t> features = growth_.featuresIn(codebook_.features);
    Regression blank(kPredictors, kPanelWidth);
    for (size_t first = 0; first < kPredictors; first += kPanelWidth) multiply(first, blank);
    const double freeRows = std::max<double>(1, rows_ - leafCount());
    for (size_t k = 0; k < kPredictors; k++) {
      blank.at(k, k) += blank.at(k, k) * (1e-3 + kPredictors / freeRows) + 1e-6 * rows_;
    }
    for (size_t first = 0; first < features.size(); first += kPanelWidth) {
      learnPanel(std::span(features).subspan(first, std::min(kPanelWidth, features.size() - first)),
                 blank, freeRows);
    }
  }

 private:
  static constexpr size_t kPredictors = Codebook::kPredictors;
  static constexpr size_t kPredictorPanels = kPredictors / kPanelWidth;
  static constexpr size_t kLeaves = Codebook::kLeaves;
  // A leaf's slope leans towards 1, as if it had this many more rows of the usual kind.
  static constexpr double kPriorRows = 8;
  static constexpr double kWeightStep = 0x1p-9;
  static constexpr double kSlopeStep = 0x1p-4;

  size_t leafCount() const {
    return kLeaves - std::count(rowsOfLeaf_.begin(), rowsOfLeaf_.end(), 0);
  }

  // Fills a panel with `read(row, k)`, less its mean in the row's leaf. Returns those means.
  template <class Read>
  std::vector<Slice> fillPanel(size_t panel, size_t count, Read read) {
    Slice* slices = &slices_[panel * rows_];
    for (size_t row = 0; row < rows_; row++) {
      for (size_t k = 0; k < count; k++) slices[row][k] = read(row, k);
    }
    std::vector<Slice> means(kLeaves);
    for (size_t row = 0; row < rows_; row++) addTo(means[leaves_[row]], slices[row]);
    for (size_t leaf = 0; leaf < kLeaves; leaf++) {
      for (float& sum : means[leaf]) sum /= static_cast<float>(std::max(rowsOfLeaf_[leaf], 1U));
    }
    for (size_t row = 0; row < rows_; row++) {
      const Slice mean = means[leaves_[row]];
      for (size_t k = 0; k < kPanelWidth; k++) slices[row][k] -= mean[k];
    }
    return means;
  }

  void readPredictors() {
    for (size_t panel = 0; panel < kPredictorPanels; panel++) {
      const uint32_t* predictors =
          codebook_.predictors + growth_.tree * kPredictors + panel * kPanelWidth;
      const size_t count =
          std::find(predictors, predictors + kPanelWidth, Codebook::kNoPredictor) - predictors;
      std::array<const uint8_t*, kPanelWidth> leaves{};
      std::array<const float*, kPanelWidth> means{};
      for (size_t k = 0; k < count; k++) {
        leaves[k] = growth_.leafOfRow + codebook_.treeOfFeature[predictors[k]] * rows_;
        means[k] = codebook_.leafMean + predictors[k] * kLeaves;
      }
      predictorMeans_[panel] =
          fillPanel(panel, count, [&](size_t row, size_t k) { return means[k][leaves[k][row]]; });
    }
  }

  // The predictors' products with one panel.
  void multiply(size_t first, Regression& into) const {
    for (size_t own = 0; own < kPredictors; own += kPanelWidth) {
      const Products products = multiplyPanels(panels_.panel(own / kPanelWidth),
                                               panels_.panel(first / kPanelWidth), rows_);
      for (size_t i = 0; i < kPanelWidth; i++) {
        for (size_t k = 0; k < kPanelWidth; k++) into.at(own + i, first + k) = products[i][k];
      }
    }
  }

  void learnPanel(std::span<const uint32_t> features, Regression regression, double freeRows) {
    throwIfStopped();
    const std::vector<Slice> means =
        fillPanel(kPredictorPanels, features.size(),
                  [&](size_t row, size_t k) { return growth_.panels.at(row, features[k]); });
    multiply(kPredictors, regression);
    learnLost(features, means, regression);
    for (size_t k = 0; k < kPredictors; k++) regression.takeIn(k);

    std::array<float, kPredictors * kPanelWidth> weights{};
    for (size_t k = 0; k < kPredictors; k++) {
      for (size_t i = 0; i < features.size(); i++)
        weights[k * kPanelWidth + i] = roundTo(regression.weight(k, i), kWeightStep);
    }
    const std::vector<Fit> fits = fitLeaves(weights.data());
    for (size_t i = 0; i < features.size(); i++) {
      for (size_t k = 0; k < kPredictors; k++)
        codebook_.predictorWeight[features[i] * kPredictors + k] = weights[k * kPanelWidth + i];
      writeLeaves(features[i], i, fits, freeRows);
    }
  }

  // The same regression without the tree's own leaf: the products within leaves, and those between.
  void learnLost(std::span<const uint32_t> features, const std::vector<Slice>& means,
                 Regression regression) const {
    for (size_t leaf = 0; leaf < kLeaves; leaf++) {
      const std::array all{predictorMeans_[0][leaf], predictorMeans_[1][leaf], means[leaf]};
      static_assert(all.size() == kPredictorPanels + 1);
      for (size_t k = 0; k < kPredictors; k++) {
        const double sum = 1.0 * rowsOfLeaf_[leaf] * all[k / kPanelWidth][k % kPanelWidth];
        double* products = &regression.at(k, 0);
        for (const Slice& slice : all) {
          for (const float mean : slice) *products++ += sum * mean;
        }
      }
    }
    for (size_t k = 0; k < kPredictors; k++) regression.takeIn(k);
    for (size_t i = 0; i < features.size(); i++) {
      for (size_t k = 0; k < kPredictors; k++)
        codebook_.lostWeight[features[i] * kPredictors + k] =
            roundTo(regression.weight(k, i), kWeightStep);
    }
  }

  // One leaf's sums of products of the weighted predictors and of what its means miss.
  struct Fit {
    Slice predicted;
    Slice both;
    Slice miss;
  };

  std::vector<Fit> fitLeaves(const float* weights) const {
    std::vector<Fit> fits(kLeaves);
    for (size_t row = 0; row < rows_; row++) {
      Fit& fit = fits[leaves_[row]];
      for (size_t i = 0; i < kPanelWidth; i += kLanes) {
        Floats sum{};
#pragma GCC unroll 32
        for (size_t k = 0; k < kPredictors; k++)
          sum += load<Floats>(weights + k * kPanelWidth + i) * panels_.at(row, k);
        const auto miss = load<Floats>(&panels_.at(row, kPredictors + i));
        store(&fit.predicted[i], load<Floats>(&fit.predicted[i]) + sum * sum);
        store(&fit.both[i], load<Floats>(&fit.both[i]) + sum * miss);
        store(&fit.miss[i], load<Floats>(&fit.miss[i]) + miss * miss);
      }
    }
    return fits;
  }

  void writeLeaves(size_t f, size_t i, const std::vector<Fit>& fits, double freeRows) const {
    double predicted = 0;
    double explained = 0;
    double missed = 0;
    for (const Fit& fit : fits) {
      predicted += fit.predicted[i];
      explained += fit.both[i];
      missed += fit.miss[i];
    }
    // Any predictors explain this much of these very rows by chance.
    const double byChance = missed * kPredictors / freeRows;
    const double trust = explained > byChance ? 1 - byChance / explained : 0;
    const double step = stepFor((missed - explained) / rows_);
    const double prior = kPriorRows * predicted / rows_ + 1e-12;
    for (size_t leaf = 0; leaf < kLeaves; leaf++) {
      const double best = (fits[leaf].both[i] + prior) / (fits[leaf].predicted[i] + prior);
      const double slope =
          rowsOfLeaf_[leaf] > 0 ? roundTo(trust * std::max(0.0, best), kSlopeStep) : 0;
      double usual = 0;
      for (size_t k = 0; k < kPredictors; k++)
        usual += codebook_.predictorWeight[f * kPredictors + k] *
                 predictorMeans_[k / kPanelWidth][leaf][k % kPanelWidth];
      codebook_.leafSlope[f * kLeaves + leaf] = slope;
      codebook_.leafOffset[f * kLeaves + leaf] =
          roundTo(codebook_.leafMean[f * kLeaves + leaf] - slope * usual, step);
    }
  }

  const CompactGrowth& growth_;
  const Codebook& codebook_;
  size_t rows_;
  const uint8_t* leaves_;
  std::array<uint32_t, kLeaves> rowsOfLeaf_{};
  // The predictors, and after them one panel of the group's own features.
  std::vector<Slice> slices_;
  Panels panels_;
  std::array<std::vector<Slice>, kPredictorPanels> predictorMeans_;
};

inline void fitCorrection(const CompactGrowth& growth, const Codebook& codebook) {
  CorrectionFitter(growth, codebook).learn();
}

}  // namespace eforest::EFOREST_ISA
