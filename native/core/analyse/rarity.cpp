#include "core/analyse/rarity.h"

#include <algorithm>
#include <cmath>

// Scores of training rows are stored, so only exactly rounded operations are used: roots stand in
// for logarithms.
namespace eforest {
namespace {

// The share of a column's rows, at either end, that counts as unusual.
constexpr double kTail = 0.01;
// Enough to lift the most ordinary row above nearly all training rows.
constexpr double kNeverSeen = 12;
constexpr double kSeldomSeen = 6;
constexpr double kMostWidths = 1e8;

}  // namespace

Rarity::Rarity(const Binning& binning, const Tallies& tallies, size_t column)
    : column_(binning[column]),
      mean_(tallies.mean + tallies.start[column], tallies.mean + tallies.start[column + 1]),
      rowsBefore_(tallies.rowsBefore + tallies.start[column] + column) {
  if (mean_.empty()) return;
  low_ = quantile(kTail);
  high_ = quantile(1 - kTail);
}

double Rarity::of(double value) const {
  if (std::isnan(value)) {
    return column_.missingRows > 0 ? ofShare(column_.missingRows, kSeldomSeen) : kNeverSeen;
  }
  if (mean_.empty()) return kNeverSeen;
  return column_.domain == Domain::kCategory ? ofCategory(value) : ofNumber(value);
}

// Grows with the distance from the usual values, in widths of their range.
double Rarity::ofNumber(double value) const {
  if (value >= low_ && value <= high_) return 0;
  const double distance = std::max(low_ / 2 - value / 2, value / 2 - high_ / 2);
  const double width =
      low_ < high_ ? high_ / 2 - low_ / 2 : column_.highest / 2 - column_.lowest / 2;
  if (width == 0) return kNeverSeen;
  return 4 * kSeldomSeen * (std::sqrt(std::sqrt(1 + std::min(distance / width, kMostWidths))) - 1);
}

double Rarity::ofCategory(double value) const {
  // Where many labels came only once, a new one is no surprise (Good and Turing's estimate).
  if (value > column_.highest) return ofShare(rowsOfRarer(1), kNeverSeen);
  const size_t tally = std::min<size_t>(
      std::lower_bound(mean_.begin(), mean_.end(), value) - mean_.begin(), mean_.size() - 1);
  return ofShare(rowsOfRarer(rowsBefore_[tally + 1] - rowsBefore_[tally]), kSeldomSeen);
}

double Rarity::ofShare(uint32_t rows, double most) const {
  const double share = rows / (1.0 * rowsBefore_[mean_.size()] + column_.missingRows);
  return most * std::max(0.0, 1 - std::sqrt(share / kTail));
}

double Rarity::quantile(double share) const {
  const auto rank = static_cast<uint32_t>(std::rint(share * (rowsBefore_[mean_.size()] - 1)));
  return mean_[std::upper_bound(rowsBefore_, rowsBefore_ + mean_.size(), rank) - rowsBefore_ - 1];
}

uint32_t Rarity::rowsOfRarer(uint32_t rows) const {
  // Categories come most frequent first.
  const uint32_t* first =
      std::partition_point(rowsBefore_, rowsBefore_ + mean_.size(),
                           [rows](const uint32_t& before) { return (&before)[1] - before > rows; });
  return rowsBefore_[mean_.size()] - *first;
}

}  // namespace eforest
