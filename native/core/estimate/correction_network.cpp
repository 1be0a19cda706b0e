#include "core/estimate/correction_network.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/base/random.h"

namespace eforest {
namespace {

constexpr size_t kUnits = Adviser::kUnits;
constexpr size_t kBatch = 32;
constexpr size_t kEpochs = 6;
constexpr size_t kHeldOutEvery = 3;
// With more features than this, none has lessons enough to be judged alone, and their luck evens
// out.
constexpr size_t kMostJudgedAlone = 128;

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
  return advice;
}

void addGradient(const Adviser& adviser, const Lesson& lesson, float trust, Adviser& gradient) {
  Adviser::Units active;
  const float error = (advise(adviser, lesson, active) * trust - lesson.move) * trust;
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
Adviser descend(const Course& course, std::span<const float> trust) {
  const std::span<const Lesson> lessons = course.lessons;
  Random random(course.seed);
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
      const Lesson& lesson = lessons[drawn];
      if (lesson.feature < 0 || drawn / course.perRow % kHeldOutEvery == 0) continue;
      addGradient(adviser, lesson, trust[lesson.feature], gradient);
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

// How far advice and the right moves agree. Lessons of one row err together, so they count as one.
class Evidence {
 public:
  void add(double advice, const Lesson& lesson) {
    agreement_ += lesson.stake * advice * lesson.move;
    size_ += lesson.stake * advice * advice;
    rowSurplus_ += lesson.stake * advice * (lesson.move - advice);
  }

  void endRow() {
    doubt_ += rowSurplus_ * rowSurplus_;
    rowSurplus_ = 0;
  }

  // The best multiple of the advice, less three standard errors.
  double provenShare() const {
    return size_ > 0 ? std::clamp((agreement_ - 3 * std::sqrt(doubt_)) / size_, 0.0, 1.0) : 0;
  }

 private:
  double agreement_ = 0;
  double size_ = 0;
  double doubt_ = 0;
  double rowSurplus_ = 0;
};

void judge(const Adviser& adviser, const Course& course, std::span<float> trust) {
  const size_t parties = trust.size() <= kMostJudgedAlone ? trust.size() : 1;
  std::vector<std::array<Evidence, 2>> evidence(parties);
  Adviser::Units active;
  for (size_t row = 0; row < course.lessons.size() / course.perRow; row += kHeldOutEvery) {
    for (const Lesson& lesson : course.lessons.subspan(row * course.perRow, course.perRow)) {
      if (lesson.feature < 0) continue;
      const size_t f = lesson.feature;
      evidence[f % parties][row % 2].add(advise(adviser, lesson, active) * trust[f], lesson);
    }
    for (auto& ofParty : evidence) ofParty[row % 2].endRow();
  }
  for (size_t f = 0; f < trust.size(); f++) {
    const auto& [whole, partial] = evidence[f % parties];
    trust[f] *= std::min(whole.provenShare(), partial.provenShare());
  }
}

}  // namespace

Adviser teach(const Course& course, std::span<float> trust) {
  const Adviser adviser = descend(course, trust);
  judge(adviser, course, trust);
  return adviser;
}

}  // namespace eforest
