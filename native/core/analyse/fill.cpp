#include "core/analyse/fill.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/base/stop.h"

namespace eforest {
namespace {

// Rows that have holes wait here until a search has enough of them.
class RowFiller {
 public:
  RowFiller(const Kernels& kernels, const Filler& filler)
      : kernels_(kernels),
        filler_(filler),
        points_(filler.points),
        columns_(points_.columns),
        coordinates_(Search::kMostQueries * columns_),
        caps_(coordinates_.size()),
        keys_(Search::kMostQueries * points_.stride),
        means_(columns_),
        totals_(columns_),
        offsets_(columns_) {}

  // For each row, `read(row, coordinates)` gives its coordinates, with NaN for those unknown, and
  // `write(row, column, coordinate)` takes each filled one. Rows that are points do not count as
  // their own neighbours.
  template <class Read, class Write>
  void fillAll(Range rows, bool arePoints, Read read, Write write) {
    std::vector<size_t> waiting;
    for (size_t row = rows.begin; row < rows.end; row++) {
      read(row, coordinatesOf(waiting.size()));
      if (takeIn(waiting.size())) waiting.push_back(row);
      if (waiting.empty() || (waiting.size() < Search::kMostQueries && row + 1 < rows.end))
        continue;
      throwIfStopped();
      kernels_.search(points_, {waiting.size(), coordinates_.data(), caps_.data(), keys_.data(),
                                neighbours_.data()});
      for (size_t i = 0; i < waiting.size(); i++) {
        fill(i, arePoints ? waiting[i] : kNoPoint);
        for (const uint32_t c : unknown_) write(waiting[i], c, coordinatesOf(i)[c]);
      }
      waiting.clear();
    }
  }

 private:
  float* coordinatesOf(size_t i) { return &coordinates_[i * columns_]; }
  bool isLabel(size_t column) const { return filler_.profiles.isLabel(column); }

  // False if the row has no hole.
  bool takeIn(size_t i) {
    bool hasHole = false;
    for (size_t c = 0, at = i * columns_; c < columns_; c++, at++) {
      const bool isUnknown = std::isnan(coordinates_[at]);
      caps_[at] = isUnknown ? 0 : Placing{filler_.profiles}.capFor(c);
      coordinates_[at] = isUnknown ? 0 : coordinates_[at];
      hasHole |= isUnknown;
    }
    return hasHole;
  }

  void fill(size_t i, uint32_t ownPoint) {
    unknown_.clear();
    for (size_t c = 0; c < columns_; c++) {
      if (caps_[i * columns_ + c] == 0) unknown_.push_back(c);
    }
    float* coordinates = coordinatesOf(i);
    // Where nothing is known, the neighbours would be arbitrary. Each axis has the usual value at
    // 0.
    if (unknown_.size() == columns_) return;
    std::erase_if(neighbours_[i], [=](Neighbour other) { return other.point == ownPoint; });
    weighNeighbours(neighbours_[i]);
    guess(neighbours_[i], coordinates);
    correct(coordinates);
    // The second time, the trees have better guesses for the other unknown cells.
    for (int round = 0; round < 2; round++) predict(neighbours_[i], coordinates);
  }

  // Weights fall about as exp(-2x) does, where x is 0 at the nearest and 1 at the tenth.
  void weighNeighbours(const std::vector<Neighbour>& neighbours) {
    constexpr size_t kReference = 9;
    weights_.clear();
    for (const Neighbour other : neighbours) {
      const float nearest = neighbours[0].distance;
      const float reach =
          neighbours[std::min(kReference, neighbours.size() - 1)].distance - nearest;
      const float x = std::min((other.distance - nearest) / (reach + 1e-6F), 16.0F);
      const float root = 1 / ((1 + x / 4) * (1 + x / 4));
      weights_.push_back(root * root * root * root);
    }
  }

  // Adds the neighbours' votes, which together weigh 1.
  void vote(const std::vector<Neighbour>& neighbours, size_t column) {
    votes_.clear();
    for (size_t rank = 0; rank < neighbours.size(); rank++) {
      const float label = points_.row(neighbours[rank].point)[column];
      if (!std::isnan(label)) votes_.add(label, weights_[rank] / totals_[column]);
    }
  }

  void guess(const std::vector<Neighbour>& neighbours, float* coordinates) {
    std::fill(means_.begin(), means_.end(), 0.0F);
    std::fill(totals_.begin(), totals_.end(), 0.0F);
    for (size_t rank = 0; rank < neighbours.size(); rank++) {
      const float* other = points_.row(neighbours[rank].point);
      const float weight = weights_[rank];
      for (size_t c = 0; c < columns_; c++) {
        means_[c] += std::isnan(other[c]) ? 0 : weight * other[c];
        totals_[c] += std::isnan(other[c]) ? 0 : weight;
      }
    }
    for (size_t c = 0; c < columns_; c++) {
      means_[c] = totals_[c] > 0 ? means_[c] / totals_[c] : 0;
      offsets_[c] = isLabel(c) ? 0 : coordinates[c] - means_[c];
    }
    for (const uint32_t c : unknown_) {
      if (isLabel(c)) vote(neighbours, c);
      coordinates[c] = isLabel(c) ? votes_.winner() : means_[c];
      offsets_[c] = 0;
    }
  }

  void correct(float* coordinates) {
    constexpr size_t kSweeps = 8;
    for (size_t sweep = 0; sweep < kSweeps; sweep++) {
      for (const uint32_t c : unknown_) {
        const float offset = isLabel(c) ? 0 : filler_.relations.predict(c, offsets_.data());
        offsets_[c] = std::clamp<float>(offset, -Axis::kFurthest, Axis::kFurthest);
      }
    }
    for (const uint32_t c : unknown_) coordinates[c] += offsets_[c];
  }

  void predict(const std::vector<Neighbour>& neighbours, float* coordinates) {
    const std::span<const uint32_t> predicted = filler_.forest.predicted;
    guesses_.assign(coordinates, coordinates + columns_);
    for (size_t place = 0; place < predicted.size(); place++) {
      const uint32_t c = predicted[place];
      if (!std::binary_search(unknown_.begin(), unknown_.end(), c)) continue;
      const auto leaves =
          walker_.walk(filler_.trees, filler_.forest.treesFor(place), guesses_.data(), 1, columns_);
      // What all the trees weigh, where the guess weighs 1.
      const float trees = isLabel(c) ? 2 : 1;
      const float weight = trees / static_cast<float>(leaves.size());
      if (isLabel(c)) {
        vote(neighbours, c);
        for (const float label : leaves) votes_.add(label, weight);
        coordinates[c] = votes_.winner();
      } else {
        float sum = means_[c] + offsets_[c];
        for (const float leaf : leaves) sum += weight * leaf;
        coordinates[c] = sum / (1 + trees);
      }
    }
  }

  const Kernels& kernels_;
  const Filler& filler_;
  const Points& points_;
  size_t columns_;
  std::vector<float> coordinates_;
  std::vector<float> caps_;
  std::vector<int32_t> keys_;
  std::array<std::vector<Neighbour>, Search::kMostQueries> neighbours_;
  // These are for the row in hand.
  std::vector<uint32_t> unknown_;
  std::vector<float> weights_;
  std::vector<float> means_;
  std::vector<float> totals_;
  std::vector<float> offsets_;
  std::vector<float> guesses_;
  SmallTreeWalker walker_;
  Votes votes_;
};

// The rows may have a narrower type than the model's.
template <class Cell>
Cell saturated(double value) {
  using Limits = std::numeric_limits<Cell>;
  if constexpr (Limits::is_integer) value = std::rint(value);
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::lowest()) ? Limits::lowest()
                                                        : static_cast<Cell>(value);
}

}  // namespace

std::vector<uint32_t> fillRows(const Kernels& kernels, const Filler& filler, const Holes& holes) {
  const Placing placing{filler.profiles};
  const size_t columns = holes.values.columns;
  std::vector<uint32_t> blank;
  const auto read = [&](size_t row, float* coordinates) {
    placing.place(holes.values, row, coordinates);
    for (size_t c = 0; c < columns && holes.mask != nullptr; c++) {
      if (holes.mask[(holes.isMaskShared ? 0 : row * columns) + c] != 0) coordinates[c] = NAN;
    }
    if (std::all_of(coordinates, coordinates + columns, [](float x) { return std::isnan(x); }))
      blank.push_back(row);
  };
  const auto write = [&](size_t row, size_t c, float coordinate) {
    if (filler.tallies.start[c] == filler.tallies.start[c + 1]) return;
    const double value =
        nearestValue(filler.binning[c], filler.profiles.axis[c].valueAt(coordinate));
    withCells(holes.values,
              [&]<class Cell>(Cell* cells) { cells[row * columns + c] = saturated<Cell>(value); });
  };
  RowFiller(kernels, filler).fillAll({0, holes.values.rows}, false, read, write);
  return blank;
}

void completePoints(const Kernels& kernels, const Filler& filler, Range points,
                    const Points& completed) {
  const size_t columns = filler.points.columns;
  const auto write = [&](size_t point, size_t c, float coordinate) {
    completed.row(point)[c] = completed.line(c)[point] = coordinate;
  };
  const auto read = [&](size_t point, float* coordinates) {
    std::copy_n(filler.points.row(point), columns, coordinates);
    for (size_t c = 0; c < columns; c++) write(point, c, coordinates[c]);
  };
  RowFiller(kernels, filler).fillAll(points, true, read, write);
}

}  // namespace eforest
