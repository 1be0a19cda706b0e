#include "core/binning/fit_binning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace eforest {
namespace {

using Values = std::span<const ValueCount>;

constexpr size_t kByteBins = 256;
constexpr size_t kMaxBins = 65536;
constexpr size_t kStepsPerValue = 16;
constexpr size_t kColumnsAtOnce = 32;

// Decimals, and bytes divided by 255.
constexpr std::array kScales{1e0, 1e1, 1e2, 255.0, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};

bool isOnGrid(Values values, Domain domain, double scale, size_t maxSteps) {
  const double first = std::rint(values.front().value * scale);
  const double last = std::rint(values.back().value * scale);
  // Further out, the domain has no room for cuts halfway between steps.
  const double reach = domain == Domain::kFloat32 ? 0x1p21 : 0x1p50;
  if (first < -reach || last > reach || last - first >= static_cast<double>(maxSteps)) return false;
  return std::all_of(values.begin(), values.end(), [&](ValueCount seen) {
    return nearestIn(domain, std::rint(seen.value * scale) / scale) == seen.value;
  });
}

// Half of the cuts are spread by rank, which an outlier cannot disturb, and half by value, which a
// dense cluster cannot. Where there are steps enough, every distinct value gets its own.
std::vector<double> listCuts(Values values, Domain domain, size_t maxSteps) {
  std::vector<double> cuts;
  const size_t gaps = values.size() - 1;
  const size_t byRank = gaps < maxSteps ? std::max(gaps, maxSteps / 2) : maxSteps / 2;
  const auto byValue = static_cast<double>(maxSteps - 1 - byRank);
  const auto halfway = [&](size_t i) { return values[i].value / 2 - values[0].value / 2; };
  size_t placed = 0;
  for (size_t gap = 1; gap <= gaps; gap++) {
    const double covered = halfway(gaps) > 0 ? halfway(gap) / halfway(gaps) : 0;
    const size_t due = byRank * gap / gaps + static_cast<size_t>(std::rint(byValue * covered));
    const double low = values[gap - 1].value;
    const double high = values[gap].value;
    for (size_t i = 0; i < due - placed; i++) {
      const double fraction = (static_cast<double>(i) + 0.5) / static_cast<double>(due - placed);
      // Cuts are values of the domain, so that every step holds one for decoding to pick.
      double cut = greatestAtMost(domain, between(low, high, fraction));
      if (cut >= high) cut = low;
      if (cuts.empty() || cut > cuts.back()) cuts.push_back(cut);
    }
    placed = due;
  }
  return cuts;
}

// One tally for each step that holds a value.
std::vector<ValueCount> tallyByStep(Values values, const Column& column) {
  if (column.isGrid()) return {values.begin(), values.end()};
  std::vector<ValueCount> tallies;
  uint32_t step = 0;
  for (const ValueCount seen : values) {
    const uint32_t stepBefore = std::exchange(step, column.stepFrom(step, seen.value));
    if (tallies.empty() || step != stepBefore) tallies.push_back({seen.value, 0});
    tallies.back().add(seen);
  }
  return tallies;
}

// Adds rungs that lead from each end of a gap into it, ever further apart, where the gap is far
// wider than the one beside it. Otherwise a value just past a cluster would share a step with an
// outlier, and no tally would say which of the two is likely.
std::vector<ValueCount> bridgeGaps(Values landmarks) {
  constexpr double kGrowth = 4;
  constexpr size_t kMostRungs = 16;
  std::vector<ValueCount> all(landmarks.begin(), landmarks.end());
  const auto climb = [&all](double behind, double from, double to) {
    double rung = kGrowth * (from - behind);
    for (size_t i = 0; i < kMostRungs && std::abs(kGrowth * rung) < std::abs(to / 2 - from / 2);
         i++, rung *= kGrowth) {
      all.push_back({from + rung, 0});
    }
  };
  for (size_t i = 1; i + 1 < landmarks.size(); i++) {
    climb(landmarks[i - 1].value, landmarks[i].value, landmarks[i + 1].value);
    climb(landmarks[i + 1].value, landmarks[i].value, landmarks[i - 1].value);
  }
  std::sort(all.begin(), all.end(), [](ValueCount a, ValueCount b) { return a.value < b.value; });
  return all;
}

// `cuts` holds those that are listed.
void chooseCuts(Values values, const BinningRules& rules, Column& column,
                std::vector<double>& cuts) {
  column.lowest = values.front().value;
  column.highest = values.back().value;
  const bool keepToBytes = rules.isQuantised && values.size() + column.firstBin <= kByteBins;
  // An oblivious tree tells at most 65,535 bins apart, and missing must not be the one left over.
  const size_t mostBins = kMaxBins - (rules.expectsMissing ? 1 : 0);
  for (const double scale : kScales) {
    // Quantised values can lie on a very fine decimal grid by chance.
    const size_t maxBins = keepToBytes && scale > 100 ? kByteBins : mostBins;
    if (!isOnGrid(values, column.domain, scale, maxBins - column.firstBin)) continue;
    column.scale = scale;
    column.origin = std::rint(column.lowest * scale);
    column.steps = column.nearestOnGrid(column.highest) + 1;
    return;
  }
  std::vector<ValueCount> landmarks = mergeRare(values, column, rules.leastRows);
  // Where the values hardly repeat, later rows will fall between them, however few they are.
  const bool areScattered = 2 * landmarks.size() <= values.size();
  if (landmarks.empty() || landmarks[0].value > column.lowest) {
    landmarks.insert(landmarks.begin(), values.front());
  }
  if (landmarks.back().value < column.highest) landmarks.push_back(values.back());
  if (rules.leastRows > 1) landmarks = bridgeGaps(landmarks);
  const size_t listedBins = column.domain == Domain::kCategory ? mostBins : rules.listedBins;
  const size_t maxSteps =
      std::min(keepToBytes ? kByteBins : mostBins, listedBins) - column.firstBin;
  cuts = listCuts(landmarks, column.domain,
                  areScattered ? maxSteps : std::min(maxSteps, kStepsPerValue * values.size()));
  column.cuts = cuts.data();
  column.steps = cuts.size() + 1;
}

void fitColumn(const Histogram& histogram, Domain domain, BinningRules rules,
               FittedColumns& fitted) {
  if (domain == Domain::kCategory) rules.leastRows = 1;
  Column column{.domain = domain,
                .missingRows = histogram.missingRows,
                .firstBin = rules.expectsMissing || histogram.missingRows > 0 ? 1U : 0U};
  std::vector<double> cuts;
  if (!histogram.values.empty()) chooseCuts(histogram.values, rules, column, cuts);
  // Cuts came from merged values, but may part a group of them again.
  fitted.add(column, mergeRare(tallyByStep(histogram.values, column), column, rules.leastRows));
}

bool hasInfinity(Values values) {
  return !values.empty() && (std::isinf(values.front().value) || std::isinf(values.back().value));
}

Position findInfinity(const Matrix& matrix, size_t column) {
  for (size_t row = 0;; row++) {
    double value = 0;
    readColumn(matrix, column, {row, row + 1}, &value);
    if (std::isinf(value) || row + 1 == matrix.rows) return {row, column};
  }
}

}  // namespace

void FittedColumns::add(const Column& column, std::span<const ValueCount> tallies) {
  binCount.push_back(column.steps + column.firstBin);
  missingRows.push_back(column.missingRows);
  lowest.push_back(column.lowest);
  highest.push_back(column.highest);
  scale.push_back(column.scale);
  const bool isGrid = column.isGrid();
  cutCount.push_back(isGrid ? 0 : column.steps - 1);
  cuts.insert(cuts.end(), column.cuts, column.cuts + cutCount.back());
  tallyCount.push_back(tallies.size());
  uint32_t step = 0;
  for (const auto [mean, rows] : tallies) {
    step = isGrid ? column.nearestOnGrid(mean) : column.stepFrom(step, mean);
    tallyStep.push_back(step);
    tallyRows.push_back(rows);
    tallyMean.push_back(mean);
  }
}

FittedColumns fitBinning(const Matrix& matrix, Range columns, std::span<const Domain> domains,
                         const BinningRules& rules) {
  FittedColumns fitted;
  for (size_t column = columns.begin; column < columns.end && !fitted.refused;) {
    const Range group{column, std::min(column + kColumnsAtOnce, columns.end)};
    countValues(matrix, group, [&](const Histogram& histogram) {
      if (fitted.refused) return;
      if (hasInfinity(histogram.values)) {
        fitted.refused = findInfinity(matrix, column);
      } else {
        fitColumn(histogram, domains[column++], rules, fitted);
      }
    });
  }
  return fitted;
}

std::vector<ValueCount> mergeRare(Values values, const Column& column, uint32_t leastRows) {
  std::vector<ValueCount> merged;
  ValueCount rare{};
  double leastRare = 0;
  for (const ValueCount seen : values) {
    if (seen.rows >= leastRows) {
      merged.push_back({seen.value, seen.rows + std::exchange(rare.rows, 0)});
      continue;
    }
    if (rare.rows == 0) leastRare = rare.value = seen.value;
    rare.add(seen);
    if (rare.rows < leastRows) continue;
    merged.push_back(
        {roundedMean(column, rare.value, leastRare, seen.value), std::exchange(rare.rows, 0)});
  }
  if (merged.empty() && rare.rows > 0) {
    const double middle = between(column.lowest, column.highest, 0.5);
    merged.push_back({roundedMean(column, middle, column.lowest, column.highest), 0});
  }
  if (!merged.empty()) merged.back().rows += rare.rows;
  return merged;
}

double roundedMean(const Column& column, double mean, double least, double greatest) {
  if (column.isGrid())
    return nearestIn(column.domain, column.gridValue(column.nearestOnGrid(mean)));
  // Decoding rounds it to the domain, which could take it across a cut and so out of its box.
  if (column.domain != Domain::kFloat64) return nearestIn(column.domain, mean);
  const double rounded = std::abs(mean) < 1e38 ? static_cast<float>(mean) : mean;
  const bool isNear = std::abs(rounded - mean) < 1e-3 * (greatest - least);
  return isNear && rounded >= least && rounded <= greatest ? rounded : mean;
}

double sumTallies(std::span<const double> means, const uint32_t* rows, uint32_t* rowsBefore,
                  double* sumBefore) {
  if (means.empty()) return 0;
  // The tally nearest to zero, so that sums take in ever larger values on their way out.
  size_t middle = 0;
  while (middle + 1 < means.size() && std::abs(means[middle + 1]) < std::abs(means[middle]))
    middle++;
  const double base = means[middle] * Tallies::kSumScale;
  const auto term = [&](size_t i) { return (means[i] * Tallies::kSumScale - base) * rows[i]; };
  for (size_t i = 0; i < means.size(); i++) rowsBefore[i + 1] = rowsBefore[i] + rows[i];
  for (size_t i = middle; i < means.size(); i++) sumBefore[i + 1] = sumBefore[i] + term(i);
  for (size_t i = middle; i-- > 0;) sumBefore[i] = sumBefore[i + 1] - term(i);
  return means[middle];
}

}  // namespace eforest
