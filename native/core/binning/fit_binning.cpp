#include "core/binning/fit_binning.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/binning/binning.h"
#include "core/binning/histogram.h"

namespace eforest {
namespace {

using Values = std::span<const ValueCount>;

constexpr size_t kByteBins = 256;
constexpr size_t kMaxBins = 65536;
// Listed cuts are stored, so wide data shares this many between its columns. A forest tests each
// of many columns too seldom to use more.
constexpr size_t kListedCuts = size_t{1} << 20;
// Beyond that share, a column's cuts and tallies may take about as many bytes as its values.
constexpr size_t kRowsPerStep = 4;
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

class ColumnFitter {
 public:
  ColumnFitter(const Matrix& matrix, bool quantised)
      : listedBins_(std::clamp(kListedCuts / matrix.columns,
                               std::min(matrix.rows / kRowsPerStep, kByteBins), kMaxBins)),
        quantised_(quantised) {}

  void add(const Histogram& histogram, Domain domain) {
    Column column{.domain = domain, .missingRows = histogram.missingRows};
    std::vector<double> cuts;
    if (!histogram.values.empty()) chooseCuts(histogram.values, column, cuts);
    fitted.add(column, cuts);
    tally(histogram.values, column, cuts);
  }

  FittedColumns fitted;

 private:
  void chooseCuts(Values values, Column& column, std::vector<double>& cuts) const {
    column.lowest = values.front().value;
    column.highest = values.back().value;
    const bool keepToBytes = quantised_ && values.size() + column.firstBin() <= kByteBins;
    for (const double scale : kScales) {
      // Quantised values can lie on a very fine decimal grid by chance.
      const size_t maxBins = keepToBytes && scale > 100 ? kByteBins : kMaxBins;
      if (!isOnGrid(values, column.domain, scale, maxBins - column.firstBin())) continue;
      column.scale = scale;
      column.origin = std::rint(column.lowest * scale);
      column.steps = static_cast<uint32_t>(std::rint(column.highest * scale) - column.origin) + 1;
      return;
    }
    const size_t maxSteps =
        std::min(keepToBytes ? kByteBins : kMaxBins, listedBins_) - column.firstBin();
    cuts = listCuts(values, column.domain, std::min(maxSteps, kStepsPerValue * values.size()));
    column.steps = cuts.size() + 1;
  }

  void tally(Values values, const Column& column, std::span<const double> cuts) {
    const size_t before = fitted.tallyStep.size();
    uint32_t step = 0;
    for (const auto [value, rows] : values) {
      if (column.isGrid()) {
        step = static_cast<uint32_t>(std::rint(value * column.scale) - column.origin);
      } else {
        while (step < cuts.size() && value > cuts[step]) step++;
      }
      if (fitted.tallyStep.size() > before && fitted.tallyStep.back() == step) {
        const double share = 1.0 * rows / (fitted.tallyRows.back() += rows);
        fitted.tallyMean.back() = between(fitted.tallyMean.back(), value, share);
      } else {
        fitted.tallyStep.push_back(step);
        fitted.tallyRows.push_back(rows);
        fitted.tallyMean.push_back(value);
      }
    }
    fitted.tallyCount.push_back(fitted.tallyStep.size() - before);
  }

  size_t listedBins_;
  bool quantised_;
};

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

void FittedColumns::add(const Column& column, std::span<const double> listed) {
  binCount.push_back(column.steps + column.firstBin());
  missingRows.push_back(column.missingRows);
  lowest.push_back(column.lowest);
  highest.push_back(column.highest);
  scale.push_back(column.scale);
  cutCount.push_back(listed.size());
  cuts.insert(cuts.end(), listed.begin(), listed.end());
}

FittedColumns fitBinning(const Matrix& matrix, Range columns, std::span<const Domain> domains,
                         bool quantised) {
  ColumnFitter fitter(matrix, quantised);
  std::optional<Position>& refused = fitter.fitted.refused;
  for (size_t column = columns.begin; column < columns.end && !refused;) {
    const Range group{column, std::min(column + kColumnsAtOnce, columns.end)};
    countValues(matrix, group, [&](const Histogram& histogram) {
      if (!refused && hasInfinity(histogram.values)) refused = findInfinity(matrix, column);
      if (!refused) fitter.add(histogram, domains[column++]);
    });
  }
  return std::move(fitter.fitted);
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
