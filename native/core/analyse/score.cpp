#include "core/analyse/score.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

// Scores are the same on every machine, so only exactly rounded operations are used.
namespace eforest {
namespace {

// Distance leads the score. Isolation is for odd rows that come in groups, and so have near
// neighbours. It must lead by this many standard deviations to count.
constexpr double kIsolationHandicap = 0.5;
constexpr double kMisfitInScore = 2.0 / 3;

// What a cell's error and its rarity count in blaming it, where its offset from the nearest
// neighbours counts 1.
constexpr double kErrorInBlame = 0.3;
constexpr double kRarityInBlame = 2;
// A cell with less than this share of the worst one's blame is not named.
constexpr float kLeastBlame = 0.3F;

// Leaves usual scores as they are, and draws a heavy tail in, so that rarity can outweigh it.
double damped(double score) {
  return score <= 2 ? score : 1 + std::sqrt(2 * score - 3);
}

// In fourth powers, so that one cell that is far off is not lost among many that are a little.
double misfitOf(const Calibration& calibration, const float* measures, size_t predicted) {
  double sum = 0;
  for (size_t place = 0; place < predicted; place++) {
    const double error = measures[Measures::kFloats + place] * calibration.errorWeight[place];
    sum += (error * error) * (error * error);
  }
  return std::sqrt(std::sqrt(sum));
}

double scoreOf(const Calibration& calibration, const float* measures, size_t predicted) {
  const auto [depth, distance, rarity] = *reinterpret_cast<const Measures*>(measures);
  const auto [depths, distances, misfits] = *calibration.scales;
  const double isolation = -depths.of(depth) - kIsolationHandicap;
  const double misfit = kMisfitInScore * misfits.of(misfitOf(calibration, measures, predicted));
  return damped(std::max({distances.of(distance), isolation, misfit})) + rarity;
}

void weighBlame(const Measurer& measurer, size_t i, std::span<const uint32_t> predicted,
                const Calibration& calibration, std::vector<float>& blame) {
  const float* errors = measurer.measuresOf(i) + Measures::kFloats;
  measurer.offsetsOf(i, blame);
  for (size_t place = 0; place < predicted.size(); place++)
    blame[predicted[place]] += kErrorInBlame * errors[place] * calibration.errorWeight[place];
  for (size_t c = 0; c < blame.size(); c++)
    blame[c] = damped(blame[c]) + kRarityInBlame * measurer.rarityOf(i, c);
}

// About the median, with a spread that is the standard deviation where measures are normal.
Scale scaleOf(std::vector<double> measures, double leastSpread) {
  std::sort(measures.begin(), measures.end());
  const double median = measures[measures.size() / 2];
  double sum = 0;
  for (const double measure : measures) sum += std::abs(measure - median);
  return {median, std::max(1.25 * sum / static_cast<double>(measures.size()), leastSpread)};
}

// The mean error of predicting a column without the others.
double baseErrorOf(const Scorer& scorer, size_t column) {
  const Axis axis = scorer.profiles.axis[column];
  const bool isLabel = scorer.profiles.isLabel(column);
  std::map<float, double> pointsOfLabel;
  double known = 0;
  double sum = 0;
  for (size_t point = 0; point < scorer.points.count; point++) {
    const float cell = scorer.points.row(point)[column];
    if (std::isnan(cell)) continue;
    sum += isLabel ? 2 * (known - pointsOfLabel[cell]++) : std::abs(cell);
    known++;
  }
  const auto points = static_cast<double>(scorer.points.count);
  return (isLabel ? 2 * sum / std::max(known, 1.0) : sum * (axis.unit / axis.deviation)) / points;
}

}  // namespace

void measurePoints(const Kernels& kernels, const Scorer& scorer, const Matrix& keptRows,
                   Range points, float* measures) {
  Measurer measurer(kernels, scorer, points.size());
  const RowOfPoint rowOf(keptRows.rows);
  for (size_t first = points.begin; first < points.end; first += Measurer::kBlockRows) {
    const size_t count = std::min(Measurer::kBlockRows, points.end - first);
    for (size_t i = 0; i < count; i++) measurer.read(keptRows, rowOf(first + i), i);
    measurer.measure(count);
    std::copy_n(measurer.measuresOf(0), count * measurer.width(),
                measures + first * measurer.width());
  }
}

void calibrate(const Scorer& scorer, const float* measures, const Calibration& calibration,
               double* scores) {
  // Keeps a column that is never wrong, or never right, from counting without bound, or not at all.
  constexpr double kFloor = 0.02;
  const size_t predicted = scorer.forest.predicted.size();
  const size_t width = Measures::kFloats + predicted;
  const auto ofEach = [&](auto measure) {
    std::vector<double> all(scorer.points.count);
    for (size_t point = 0; point < all.size(); point++)
      all[point] = measure(measures + point * width);
    return all;
  };
  for (size_t place = 0; place < predicted; place++) {
    double usual = 0;
    for (const double error :
         ofEach([=](const float* own) { return own[Measures::kFloats + place]; }))
      usual += error / static_cast<double>(scorer.points.count);
    const double base = baseErrorOf(scorer, scorer.forest.predicted[place]);
    const double explained = usual < base ? 1 - usual / base : 0;
    calibration.errorWeight[place] = std::sqrt(explained + kFloor) / (usual + kFloor);
  }
  const auto headOf = [](const float* own) { return *reinterpret_cast<const Measures*>(own); };
  *calibration.scales = {
      scaleOf(ofEach([&](const float* own) { return headOf(own).depth; }), 0.1),
      scaleOf(ofEach([&](const float* own) { return headOf(own).distance; }), 0.1),
      scaleOf(ofEach([&](const float* own) { return misfitOf(calibration, own, predicted); }),
              0.1)};
  const auto all = ofEach([&](const float* own) { return scoreOf(calibration, own, predicted); });
  std::partial_sort_copy(all.begin(), all.end(), scores, scores + all.size());
}

void scoreRows(const Kernels& kernels, const Scorer& scorer, const Calibration& calibration,
               const Matrix& values, const Scores& scores) {
  Measurer measurer(kernels, scorer, values.rows);
  const std::span<const uint32_t> predicted = scorer.forest.predicted;
  std::vector<float> blame;
  for (size_t first = 0; first < values.rows; first += Measurer::kBlockRows) {
    const size_t count = std::min(Measurer::kBlockRows, values.rows - first);
    for (size_t i = 0; i < count; i++) measurer.read(values, first + i, i);
    measurer.measure(count);
    for (size_t i = 0, row = first; i < count; i++, row++) {
      scores.scores[row] = scoreOf(calibration, measurer.measuresOf(i), predicted.size());
      weighBlame(measurer, i, predicted, calibration, blame);
      const float least = *std::max_element(blame.begin(), blame.end()) * kLeastBlame;
      for (size_t at = row * kBlamedColumns; at < (row + 1) * kBlamedColumns; at++) {
        const auto worst = std::max_element(blame.begin(), blame.end());
        const size_t column = worst - blame.begin();
        scores.blamed[at] = std::exchange(*worst, 0) > least ? static_cast<int32_t>(column) : -1;
        if (scores.blamed[at] < 0) continue;
        const double expected =
            scorer.profiles.axis[column].valueAt(measurer.expectedOf(i, column));
        scores.expected[at] = nearestValue(scorer.binning[column], expected);
      }
    }
  }
}

}  // namespace eforest
