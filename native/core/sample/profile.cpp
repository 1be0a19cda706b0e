#include "core/sample/profile.h"

#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

namespace eforest {
namespace {

constexpr double kTail = 0.01;
// The share of values at either end that is drawn in before a spread is measured.
constexpr double kTrimmed = 0.002;
constexpr uint32_t kRowsForEachOddValue = 1000;
// With fewer values, nothing can be said of how they end.
constexpr uint32_t kLeastRowsForEdges = 50;
constexpr double kYearsOfMargin = 3;
constexpr double kRangesOfMargin = 100;
constexpr double kGreatest = std::numeric_limits<double>::max();

// A column's training values in ascending order, where those of one tally count as its mean.
class Ranked {
 public:
  Ranked(const Tallies& tallies, size_t column)
      : mean_(tallies.mean + tallies.start[column], tallies.mean + tallies.start[column + 1]),
        rowsBefore_(tallies.rowsBefore + tallies.start[column] + column) {}

  uint32_t size() const { return rowsBefore_[mean_.size()]; }
  double operator[](uint32_t rank) const {
    return mean_[std::upper_bound(rowsBefore_, rowsBefore_ + mean_.size(), rank) - rowsBefore_ - 1];
  }
  double quantile(double share) const {
    return (*this)[static_cast<uint32_t>(std::rint(share * (size() - 1)))];
  }

  template <class Term>
  double meanOf(Term term) const {
    double mean = 0;
    for (size_t i = 0; i < mean_.size(); i++)
      mean += term(mean_[i]) * (1.0 * (rowsBefore_[i + 1] - rowsBefore_[i]) / size());
    return mean;
  }

 private:
  std::span<const double> mean_;
  const uint32_t* rowsBefore_;
};

Axis axisOf(const Ranked& values) {
  if (values.size() == 0) return {};
  auto [low, high] = std::pair(values.quantile(kTrimmed), values.quantile(1 - kTrimmed));
  if (low == high) std::tie(low, high) = std::pair(values.quantile(0), values.quantile(1));
  const auto trimmed = [low = low, high = high](double value) {
    return std::clamp(value, low, high);
  };
  const double centre = trimmed(values.meanOf(trimmed));
  // Halves, measured in half the range, keep every square finite.
  const double reach = high / 2 - low / 2;
  const auto offset = [&](double value) { return (trimmed(value) / 2 - centre / 2) / reach; };
  const double unit =
      reach * 2 * values.meanOf([&](double value) { return std::abs(offset(value)); });
  const double squares = values.meanOf([&](double value) { return offset(value) * offset(value); });
  const double deviation = reach * (2 * std::sqrt(squares));
  if (!std::isnormal(unit) || !std::isnormal(deviation)) return {.centre = centre};
  return {centre, unit, deviation};
}

// Whether the values fill their range about evenly, as those of a sorted measurement seldom do.
bool isEven(const Ranked& values) {
  const auto [low, high] = std::pair(values.quantile(kTail), values.quantile(1 - kTail));
  for (const double share : {0.1, 0.25, 0.5, 0.75, 0.9}) {
    const double place = kTail + (1 - 2 * kTail) * (values.quantile(share) - low) / (high - low);
    if (!(std::abs(place - share) < 0.06)) return false;
  }
  return true;
}

// It either goes one way from row to row, or its whole numbers never repeat where chance would
// have made many do so.
bool isRunningNumber(const Matrix& rows, size_t column, const Ranked& ranked) {
  constexpr double kLeastSteps = 30;
  constexpr double kLeastChanceRepeats = 10;
  if (!isEven(ranked)) return false;
  std::vector<double> values(rows.rows);
  readColumn(rows, column, {0, rows.rows}, values.data());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const auto count = static_cast<double>(values.size());
  double rises = 0;
  double falls = 0;
  for (size_t i = 1; i < values.size(); i++) {
    rises += values[i] > values[i - 1];
    falls += values[i] < values[i - 1];
  }
  const double steps = std::max(rises, falls);
  if (steps >= std::max(kLeastSteps, count / 10) && std::min(rises, falls) <= steps / 20)
    return true;

  const double range = ranked.quantile(1 - kTail) - ranked.quantile(kTail);
  const auto isWhole = [](double value) { return value == std::rint(value); };
  if (2 * range < count || count * count / (2 * range) < kLeastChanceRepeats ||
      !std::all_of(values.begin(), values.end(), isWhole))
    return false;
  std::sort(values.begin(), values.end());
  return std::adjacent_find(values.begin(), values.end()) == values.end();
}

// Keeps five or six digits of the column's range, which is more than any estimate has.
double decimalScaleOf(const Column& column) {
  double scale = 1;
  while ((column.highest - column.lowest) * scale < 1e5 && scale < 1e300) scale *= 10;
  return scale;
}

void findEdges(const Ranked& values, Tails& tails) {
  const uint32_t odd = std::max(1U, values.size() / kRowsForEachOddValue);
  const uint32_t inner = 10 * (odd + 1);
  const uint32_t last = values.size() - 1;
  tails.lowEdge = values[odd];
  tails.highEdge = values[last - odd];
  tails.lowMargin = values[inner] - tails.lowEdge;
  tails.highMargin = tails.highEdge - values[last - inner];
}

}  // namespace

Tails percentilesOf(const Tallies& tallies, size_t column) {
  const Ranked values(tallies, column);
  if (values.size() == 0) return {};
  return {.low = values.quantile(kTail), .high = values.quantile(1 - kTail)};
}

double meanDeviationOf(const Tallies& tallies, size_t column) {
  const Ranked values(tallies, column);
  const double mean = values.meanOf([](double value) { return value; });
  return std::min(2 * values.meanOf([=](double value) { return std::abs(value / 2 - mean / 2); }),
                  kGreatest);
}

void profileColumn(const Profiling& profiling, size_t column, const Profiles& profiles) {
  const Ranked values(profiling.tallies, column);
  Tails& tails = profiles.tails[column] = percentilesOf(profiling.tallies, column);
  profiles.axis[column] = profiles.isLabel(column) ? Axis{} : axisOf(values);
  if (profiles.isLabel(column) || values.size() == 0) return;

  double margin = kYearsOfMargin * profiling.year[column];
  if (margin == 0 && isRunningNumber(profiling.rows, column, values))
    margin = kRangesOfMargin * (tails.high - tails.low);
  if (margin > 0) {
    profiles.role[column] = Role::kClock;
    tails.lowEdge = values.quantile(0);
    tails.highEdge = values.quantile(1);
  }
  if (values.size() >= kLeastRowsForEdges && (margin > 0 || tails.low < tails.high))
    findEdges(values, tails);
  tails.lowMargin = std::min(tails.lowMargin + margin, kGreatest);
  tails.highMargin = std::min(tails.highMargin + margin, kGreatest);
}

double nearestValue(const Column& column, double value) {
  const double scale = column.isGrid() ? column.scale : decimalScaleOf(column);
  if (std::abs(value * scale) < 0x1p52) value = std::rint(value * scale) / scale;
  // In this order, a value that is not a number becomes the lowest.
  return nearestIn(column.domain, std::min(std::max(column.lowest, value), column.highest));
}

}  // namespace eforest
