#include "core/analyse/compare.h"

#include <array>

namespace eforest {
namespace {

void add(ErrorSums& sums, double value, double back, double origin, double unit) {
  sums.exact += value == back || (std::isnan(value) && std::isnan(back)) ? 1 : 0;
  if (std::isnan(value)) return;
  const double offset = value * unit - origin * unit;
  // A value that comes back missing is as far off as if the origin had been guessed.
  const double error = std::isnan(back) ? offset : value * unit - back * unit;
  sums.present++;
  sums.sum += offset;
  sums.squares += offset * offset;
  sums.squaredError += error * error;
  sums.worstError = std::max(sums.worstError, std::abs(error));
  sums.least = std::min(sums.least, value);
  sums.greatest = std::max(sums.greatest, value);
}

}  // namespace

std::vector<ErrorSums> compareRows(const Matrix& originals, const Matrix& decoded,
                                   const double* origins, const double* units) {
  std::vector<ErrorSums> all(originals.columns);
  std::array<double, 128> values{};
  std::array<double, 128> back{};
  for (size_t first = 0; first < originals.rows; first += values.size()) {
    const Range rows{first, std::min(first + values.size(), originals.rows)};
    for (size_t c = 0; c < all.size(); c++) {
      readColumn(originals, c, rows, values.data());
      readColumn(decoded, c, rows, back.data());
      ErrorSums sums = all[c];
      for (size_t i = 0; i < rows.size(); i++) add(sums, values[i], back[i], origins[c], units[c]);
      all[c] = sums;
    }
  }
  return all;
}

}  // namespace eforest
