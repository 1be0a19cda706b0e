// The kept rows as coordinates, in the forms that searches and trees read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/sample/profile.h"

namespace eforest {

// A search measures this many points at a time.
constexpr size_t kStripPoints = 64;
constexpr size_t kMaxPoints = size_t{1} << 16;
constexpr uint32_t kNoPoint = UINT32_MAX;

// Any run of consecutive points is spread evenly over the training rows.
struct Points {
  size_t count = 0;
  size_t columns = 0;
  // NaN where a cell is missing.
  float* byRow = nullptr;
  // With a guess where a cell is missing. The lines are whole strips long.
  float* byColumn = nullptr;
  size_t stride = 0;

  float* row(size_t point) const { return byRow + point * columns; }
  float* line(size_t column) const { return byColumn + column * stride; }
};

struct Placing {
  Profiles profiles;
  // Whether every clock stands at 0, and so plays no part.
  bool stopsClocks = false;

  void place(const Matrix& values, size_t row, float* coordinates) const;
  // What stands for a missing cell until there is a better guess: the mean, or a label of its own.
  float guessFor(size_t column) const { return profiles.isLabel(column) ? -1 : 0; }
  // The most that a known cell adds to a distance.
  float capFor(size_t column) const { return profiles.isLabel(column) ? 1 : Axis::kFurthest; }
};

// Steps of the golden ratio reach every kept row once, and fall in step with no period.
class RowOfPoint {
 public:
  explicit RowOfPoint(size_t rows);
  size_t operator()(size_t point) const { return point * step_ % rows_; }

 private:
  size_t rows_;
  size_t step_;
};

void placePoints(const Placing& placing, const Matrix& keptRows, Range range, const Points& points);

struct Neighbour {
  uint32_t point = 0;
  float distance = 0;
};

constexpr size_t kNeighbours = 32;

// Finds the kNeighbours nearest points of each query. Distance is the sum over the columns of the
// difference of two coordinates, or of the query's cap for that column if that is less.
struct Search {
  // A few queries share each pass over the points.
  static constexpr size_t kMostQueries = 8;

  size_t queries = 0;
  // For each query and column. A cap is 0 where the cell is unknown, and 1 for a label.
  const float* coordinates = nullptr;
  const float* caps = nullptr;
  // Room for a number for each query and point.
  int32_t* keys = nullptr;
  // For each query, the nearest first. Distances keep only their leading 8 bits or more.
  std::vector<Neighbour>* found = nullptr;
};

// Adds up the weight that each label is given.
class Votes {
 public:
  void clear() { votes_.clear(); }
  void add(float label, float weight);
  // The first of the heaviest, or the most frequent label if there are no votes.
  float winner() const;

 private:
  struct Vote {
    float label;
    float weight;
  };

  std::vector<Vote> votes_;
};

}  // namespace eforest
