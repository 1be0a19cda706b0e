#include "core/sample/points.h"

#include <cmath>
#include <numeric>

namespace eforest {

void Placing::place(const Matrix& values, size_t row, float* coordinates) const {
  withCells(values, [&](const auto* cells) {
    cells += row * values.columns;
    for (size_t c = 0; c < values.columns; c++) {
      const auto value = static_cast<double>(cells[c]);
      const Role role = profiles.role[c];
      coordinates[c] = role == Role::kLabel ? value : profiles.axis[c].coordinateOf(value);
      if (stopsClocks && role == Role::kClock) coordinates[c] = 0;
    }
  });
}

RowOfPoint::RowOfPoint(size_t rows) : rows_(rows), step_(rows * 618 / 1000) {
  while (std::gcd(step_, rows) != 1) step_++;
}

void placePoints(const Placing& placing, const Matrix& keptRows, Range range,
                 const Points& points) {
  const RowOfPoint rowOf(keptRows.rows);
  for (size_t point = range.begin; point < range.end; point++) {
    float* coordinates = points.row(point);
    placing.place(keptRows, rowOf(point), coordinates);
    for (size_t c = 0; c < points.columns; c++)
      points.line(c)[point] = std::isnan(coordinates[c]) ? placing.guessFor(c) : coordinates[c];
  }
}

void Votes::add(float label, float weight) {
  for (Vote& vote : votes_) {
    if (vote.label != label) continue;
    vote.weight += weight;
    return;
  }
  votes_.push_back({label, weight});
}

float Votes::winner() const {
  Vote best{0, 0};
  for (const Vote vote : votes_) best = vote.weight > best.weight ? vote : best;
  return best.label;
}

}  // namespace eforest
