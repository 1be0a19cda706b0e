#include "core/adviser.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.h"

namespace eforest {
namespace {

constexpr size_t kUnits = Adviser::kUnits;
constexpr size_t kBatch = 32;
constexpr size_t kEpochs = 6;
constexpr size_t kHeldOutEvery = 5;

using Weights = std::array<float, sizeof(Adviser) / sizeof(float)>;

float advise(const Adviser& adviser, const Lesson& lesson, Adviser::Units& active) {
  active = adviser.bias;
  float advice = 0;
  for (size_t k = 0; k < kClues; k++) {
    for (size_t u = 0; u < kUnits; u++) active[u] += adviser.hidden[k][u] * lesson.clues[k];
    advice += adviser.direct[k] * lesson.clues[k];
  }
  for (size_t u = 0; u < kUnits; u++) active[u] = std::max(active[u], 0.0F);
  for (size_t u = 0; u < kUnits; u++) advice += adviser.output[u] * active[u];
  return advice * lesson.trust;
}

void addGradient(const Adviser& adviser, const Lesson& lesson, Adviser& gradient) {
  Adviser::Units active;
  const float error = (advise(adviser, lesson, active) - lesson.move) * lesson.trust;
  Adviser::Units blame;
  for (size_t u = 0; u < kUnits; u++) {
    blame[u] = active[u] > 0 ? error * adviser.output[u] : 0;
    gradient.output[u] += error * active[u];
    gradient.bias[u] += blame[u];
  }
  for (size_t k = 0; k < kClues; k++) {
    for (size_t u = 0; u < kUnits; u++) gradient.hidden[k][u] += blame[u] * lesson.clues[k];
    gradient.direct[k] += error * lesson.clues[k];
  }
}

// RMSProp with momentum, at a rate that falls to zero. It starts from advice of zero.
Adviser descend(std::span<const Lesson> lessons, size_t perRow, Random& random) {
  Adviser adviser{};
  const auto draw = [&random] { return static_cast<float>(random.below(2001)) / 1000 - 1; };
  for (Adviser::Units& units : adviser.hidden) std::generate(units.begin(), units.end(), draw);
  std::generate(adviser.bias.begin(), adviser.bias.end(), [&draw] { return draw() / 2; });

  Weights speed{};
  Weights spread{};
  const size_t steps = kEpochs * lessons.size() / kBatch;
  for (size_t step = 0; step < steps; step++) {
    Adviser gradient{};
    for (size_t i = 0; i < kBatch; i++) {
      const size_t drawn = random.below(lessons.size());
      if (drawn / perRow % kHeldOutEvery != 0) addGradient(adviser, lessons[drawn], gradient);
    }
    auto weights = std::bit_cast<Weights>(adviser);
    const auto slopes = std::bit_cast<Weights>(gradient);
    const float rate = 0.01F * static_cast<float>(steps - step) / static_cast<float>(steps);
    const float fresh = std::max(0.01F, 1 / static_cast<float>(step + 1));
    for (size_t i = 0; i < weights.size(); i++) {
      speed[i] += (slopes[i] - speed[i]) * 0.1F;
      spread[i] += (slopes[i] * slopes[i] + 1e-8F - spread[i]) * fresh;
      weights[i] -= rate * speed[i] / std::sqrt(spread[i]);
    }
    adviser = std::bit_cast<Adviser>(weights);
  }
  return adviser;
}

// The best multiple of the advice on the held-out rows, less two standard errors.
float provenShare(const Adviser& adviser, std::span<const Lesson> lessons, size_t perRow) {
  double agreement = 0;
  double doubt = 0;
  double size = 0;
  Adviser::Units active;
  for (size_t first = 0; first < lessons.size(); first += kHeldOutEvery * perRow) {
    double ofRow = 0;
    double surplus = 0;
    for (const Lesson& lesson : lessons.subspan(first, perRow)) {
      const double advice = advise(adviser, lesson, active);
      ofRow += advice * lesson.move;
      surplus += advice * (lesson.move - advice);
      size += advice * advice;
    }
    agreement += ofRow;
    doubt += surplus * surplus;
  }
  return size > 0 ? std::clamp((agreement - 2 * std::sqrt(doubt)) / size, 0.0, 1.0) : 0;
}

}  // namespace

Adviser teach(std::span<const Lesson> lessons, size_t perRow, uint64_t seed) {
  Random random(seed);
  Adviser adviser = descend(lessons, perRow, random);
  const float share = provenShare(adviser, lessons, perRow);
  for (float& weight : adviser.output) weight *= share;
  for (float& weight : adviser.direct) weight *= share;
  return adviser;
}

}  // namespace eforest
