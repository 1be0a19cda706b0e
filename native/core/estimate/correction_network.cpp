#include "core/estimate/correction_network.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/base/random.h"
#include "core/base/stop.h"

namespace eforest {
namespace {

constexpr size_t kUnits = CorrectionNetwork::kUnits;
constexpr size_t kBatch = 32;
constexpr size_t kEpochs = 6;
constexpr size_t kHeldOutEvery = 3;
// With more features than this, none has samples enough to be judged alone, and their luck evens
// out.
constexpr size_t kMostJudgedAlone = 128;

using Weights = std::array<float, sizeof(CorrectionNetwork) / sizeof(float)>;

float correctionOf(const CorrectionNetwork& network, const CellSample& sample,
                   CorrectionNetwork::Units& active) {
  active = network.bias;
  float correction = 0;
  for (size_t k = 0; k < kInputs; k++) {
    for (size_t u = 0; u < kUnits; u++) active[u] += network.hidden[k][u] * sample.inputs[k];
    correction += network.direct[k] * sample.inputs[k];
  }
  for (size_t u = 0; u < kUnits; u++) active[u] = std::max(active[u], 0.0F);
  for (size_t u = 0; u < kUnits; u++) correction += network.output[u] * active[u];
  return correction;
}

void addGradient(const CorrectionNetwork& network, const CellSample& sample, float trust,
                 CorrectionNetwork& gradient) {
  CorrectionNetwork::Units active;
  const float error = (correctionOf(network, sample, active) * trust - sample.move) * trust;
  CorrectionNetwork::Units blame;
  for (size_t u = 0; u < kUnits; u++) {
    blame[u] = active[u] > 0 ? error * network.output[u] : 0;
    gradient.output[u] += error * active[u];
    gradient.bias[u] += blame[u];
  }
  for (size_t k = 0; k < kInputs; k++) {
    for (size_t u = 0; u < kUnits; u++) gradient.hidden[k][u] += blame[u] * sample.inputs[k];
    gradient.direct[k] += error * sample.inputs[k];
  }
}

// RMSProp with momentum, at a rate that falls to zero. It starts from a correction of zero.
CorrectionNetwork descend(const SampleSet& set, std::span<const float> trust) {
  const std::span<const CellSample> samples = set.samples;
  Random random(set.seed);
  CorrectionNetwork network{};
  const auto draw = [&random] { return static_cast<float>(random.below(2001)) / 1000 - 1; };
  for (CorrectionNetwork::Units& units : network.hidden)
    std::generate(units.begin(), units.end(), draw);
  std::generate(network.bias.begin(), network.bias.end(), [&draw] { return draw() / 2; });

  Weights speed{};
  Weights spread{};
  const size_t steps = kEpochs * samples.size() / kBatch;
  for (size_t step = 0; step < steps; step++) {
    throwIfStopped();
    CorrectionNetwork gradient{};
    for (size_t i = 0; i < kBatch; i++) {
      const size_t drawn = random.below(samples.size());
      const CellSample& sample = samples[drawn];
      if (sample.feature < 0 || drawn / set.perRow % kHeldOutEvery == 0) continue;
      addGradient(network, sample, trust[sample.feature], gradient);
    }
    auto weights = std::bit_cast<Weights>(network);
    const auto slopes = std::bit_cast<Weights>(gradient);
    const float rate = 0.01F * static_cast<float>(steps - step) / static_cast<float>(steps);
    const float fresh = std::max(0.01F, 1 / static_cast<float>(step + 1));
    for (size_t i = 0; i < weights.size(); i++) {
      speed[i] += (slopes[i] - speed[i]) * 0.1F;
      spread[i] += (slopes[i] * slopes[i] + 1e-8F - spread[i]) * fresh;
      weights[i] -= rate * speed[i] / std::sqrt(spread[i]);
    }
    network = std::bit_cast<CorrectionNetwork>(weights);
  }
  return network;
}

// How far corrections and the right moves agree. Samples of one row err together, so they count as
// one.
class Evidence {
 public:
  void add(double correction, const CellSample& sample) {
    agreement_ += sample.weight * correction * sample.move;
    size_ += sample.weight * correction * correction;
    rowSurplus_ += sample.weight * correction * (sample.move - correction);
  }

  void endRow() {
    doubt_ += rowSurplus_ * rowSurplus_;
    rowSurplus_ = 0;
  }

  // The best multiple of the correction, less three standard errors.
  double provenShare() const {
    return size_ > 0 ? std::clamp((agreement_ - 3 * std::sqrt(doubt_)) / size_, 0.0, 1.0) : 0;
  }

 private:
  double agreement_ = 0;
  double size_ = 0;
  double doubt_ = 0;
  double rowSurplus_ = 0;
};

void lowerTrust(const CorrectionNetwork& network, const SampleSet& set, std::span<float> trust) {
  const size_t groups = trust.size() <= kMostJudgedAlone ? trust.size() : 1;
  std::vector<std::array<Evidence, 2>> evidence(groups);
  CorrectionNetwork::Units active;
  for (size_t row = 0; row < set.samples.size() / set.perRow; row += kHeldOutEvery) {
    for (const CellSample& sample : set.samples.subspan(row * set.perRow, set.perRow)) {
      if (sample.feature < 0) continue;
      const size_t f = sample.feature;
      evidence[f % groups][row % 2].add(correctionOf(network, sample, active) * trust[f], sample);
    }
    for (auto& ofGroup : evidence) ofGroup[row % 2].endRow();
  }
  for (size_t f = 0; f < trust.size(); f++) {
    const auto& [whole, partial] = evidence[f % groups];
    trust[f] *= std::min(whole.provenShare(), partial.provenShare());
  }
}

}  // namespace

CorrectionNetwork fitNetwork(const SampleSet& set, std::span<float> trust) {
  const CorrectionNetwork network = descend(set, trust);
  lowerTrust(network, set, trust);
  return network;
}

}  // namespace eforest
