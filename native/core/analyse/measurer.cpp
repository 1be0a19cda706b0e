#include "core/analyse/measurer.h"

#include <algorithm>
#include <cmath>

#include "core/base/stop.h"

namespace eforest {

Measurer::Measurer(const Kernels& kernels, const Scorer& scorer, size_t mostRows)
    : kernels_(kernels),
      scorer_(scorer),
      placing_{scorer.profiles, true},
      columns_(scorer.points.columns),
      predicted_(scorer.forest.predicted) {
  const size_t rows = std::min(mostRows, kBlockRows);
  for (auto* each : {&cells_, &coordinates_, &caps_, &rarities_}) each->resize(rows * columns_);
  keys_.resize(std::min(rows, Search::kMostQueries) * scorer.points.stride);
  measures_.resize(rows * width());
  predictions_.resize(rows * predicted_.size());
  rarity_.reserve(columns_);
  for (size_t c = 0; c < columns_; c++)
    rarity_.emplace_back(scorer.binning, scorer.tallies, scorer.profiles, c);
  for (size_t at = 0; at < caps_.size(); at++) caps_[at] = placing_.capFor(at % columns_);
}

void Measurer::read(const Matrix& values, size_t row, size_t i) {
  float* cells = &cells_[i * columns_];
  placing_.place(values, row, cells);
  float rarest = 0;
  withCells(values, [&](const auto* given) {
    for (size_t c = 0; c < columns_; c++) {
      coordinates_[i * columns_ + c] = std::isnan(cells[c]) ? placing_.guessFor(c) : cells[c];
      const float rarity = rarity_[c].of(static_cast<double>(given[row * columns_ + c]));
      rarities_[i * columns_ + c] = rarity;
      rarest = std::max(rarest, rarity);
    }
  });
  headOf(i).rarity = rarest;
}

void Measurer::measure(size_t rows) {
  throwIfStopped();
  for (size_t first = 0; first < rows; first += Search::kMostQueries) {
    kernels_.search(scorer_.points, {.queries = std::min(Search::kMostQueries, rows - first),
                                     .coordinates = &coordinates_[first * columns_],
                                     .caps = caps_.data(),
                                     .keys = keys_.data(),
                                     .found = &neighbours_[first]});
  }
  const size_t trees = scorer_.forest.isolating;
  const auto depths = walk({0, trees}, {0, rows});
  for (size_t i = 0; i < rows; i++) {
    float depth = 0;
    for (const float own : depths.subspan(i * trees, trees)) depth += own;
    headOf(i).depth = depth / static_cast<float>(trees);
    headOf(i).distance = meanDistance(i);
  }
  for (size_t place = 0; place < predicted_.size(); place++) predict(place, rows);
}

std::span<const float> Measurer::walk(Range trees, Range rows) {
  return walker_.walk(scorer_.trees, trees, &coordinates_[rows.begin * columns_], rows.size(),
                      columns_);
}

// A kept row must score as a new one would. So one equal point, the row's twin, is no neighbour,
// and the trees that were grown on it predict nothing of the row.
float Measurer::meanDistance(size_t i) {
  constexpr size_t kNearest = 5;
  std::vector<Neighbour>& found = neighbours_[i];
  twin_[i] = found[0].distance == 0 ? found[0].point : kNoPoint;
  found.erase(twin_[i] == kNoPoint ? found.end() - 1 : found.begin());
  const size_t count = std::min(kNearest, found.size());
  float sum = 0;
  for (size_t rank = 0; rank < count; rank++) sum += found[rank].distance;
  return count == 0 ? 0 : sum / static_cast<float>(count);
}

bool Measurer::hasSeen(size_t tree, size_t i) const {
  return twin_[i] != kNoPoint && scorer_.forest.hasSeen(tree, twin_[i], scorer_.points.count);
}

// A number's error is in standard deviations, and a label's twice the share of votes against it.
void Measurer::predict(size_t place, size_t rows) {
  const size_t column = predicted_[place];
  const Axis axis = scorer_.profiles.axis[column];
  const bool isLabel = scorer_.profiles.isLabel(column);
  const size_t trees = scorer_.forest.perColumn;
  const auto leaves = walk(scorer_.forest.treesFor(place), {0, rows});
  for (size_t i = 0; i < rows; i++) {
    const float cell = cells_[i * columns_ + column];
    float sum = 0;
    float voters = 0;
    for (size_t tree = 0; tree < trees; tree++) {
      if (hasSeen(tree, i)) continue;
      const float leaf = leaves[i * trees + tree];
      sum += isLabel ? static_cast<float>(leaf != cell) : leaf;
      voters++;
    }
    const float mean = sum / std::max(voters, 1.0F);
    const double error = isLabel ? 2 * mean : std::abs(cell - mean) * (axis.unit / axis.deviation);
    predictions_[i * predicted_.size() + place] = mean;
    measures_[i * width() + Measures::kFloats + place] = std::isnan(cell) ? 0 : error;
  }
}

void Measurer::offsetsOf(size_t i, std::vector<float>& offsets) const {
  constexpr size_t kCompared = 4;
  offsets.assign(columns_, 0);
  const float* own = &coordinates_[i * columns_];
  for (size_t rank = 0; rank < std::min(kCompared, neighbours_[i].size()); rank++) {
    const float* other = scorer_.points.row(neighbours_[i][rank].point);
    for (size_t c = 0; c < columns_; c++) {
      const float offset = std::abs(own[c] - other[c]);
      offsets[c] += (offset > 0 ? std::min(offset, caps_[c]) : 0) / kCompared;
    }
  }
}

float Measurer::expectedOf(size_t i, size_t column) {
  const auto found = std::lower_bound(predicted_.begin(), predicted_.end(), column);
  if (found == predicted_.end() || *found != column) return usualNearby(i, column);
  const size_t place = found - predicted_.begin();
  if (!scorer_.profiles.isLabel(column)) return predictions_[i * predicted_.size() + place];
  // Counting votes is slow, so it waits until a column is blamed.
  const auto labels = walk(scorer_.forest.treesFor(place), {i, i + 1});
  votes_.clear();
  for (size_t tree = 0; tree < labels.size(); tree++) {
    if (!hasSeen(tree, i)) votes_.add(labels[tree], 1);
  }
  return votes_.winner();
}

float Measurer::usualNearby(size_t i, size_t column) {
  const bool isLabel = scorer_.profiles.isLabel(column);
  votes_.clear();
  float sum = 0;
  float weights = 0;
  for (size_t rank = 0; rank < neighbours_[i].size(); rank++) {
    const float cell = scorer_.points.row(neighbours_[i][rank].point)[column];
    if (std::isnan(cell)) continue;
    const float weight = 1 / static_cast<float>(rank + 1);
    if (isLabel) votes_.add(cell, weight);
    sum += weight * cell;
    weights += weight;
  }
  return isLabel || weights == 0 ? votes_.winner() : sum / weights;
}

}  // namespace eforest
