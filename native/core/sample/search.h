// Measures every point against each query. The points are few, so that is quicker than any index,
// and it needs no special case for unknown cells.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

// A key is a distance's leading bits, and then the point's number. So keys sort as distances do,
// and no two are equal.
class Searcher {
 public:
  Searcher(const Points& points, const Search& search)
      : points_(points),
        search_(search),
        pointMask_(static_cast<int32_t>(std::bit_ceil(points.count) - 1)) {
    for (Strip& least : least_) least.fill(INT32_MAX);
  }

  void search() {
    for (size_t first = 0; first < points_.count; first += kStripPoints) {
      for (size_t query = 0; query < search_.queries; query++) measure(first, query);
    }
    for (size_t query = 0; query < search_.queries; query++) select(query);
  }

 private:
  using Strip = std::array<int32_t, kStripPoints>;
  static constexpr size_t kVectors = kStripPoints / kLanes;

  int32_t* keysOf(size_t query) const { return search_.keys + query * points_.stride; }

  // Each point has a lane, so its sum runs through the columns in order at any width.
  void measure(size_t first, size_t query) {
    const float* coordinates = search_.coordinates + query * points_.columns;
    const float* caps = search_.caps + query * points_.columns;
    Floats sums[kVectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops attributes
    const float* line = points_.byColumn + first;
    for (size_t c = 0; c < points_.columns; c++, line += points_.stride) {
      const Ints cap = splat(std::bit_cast<uint32_t>(caps[c]));
#pragma GCC unroll 16
      for (size_t v = 0; v < kVectors; v++) {
        const Ints difference = Ints(load<Floats>(line + v * kLanes) - coordinates[c]) & INT32_MAX;
        sums[v] += Floats(smaller(difference, cap));
      }
    }
#pragma GCC unroll 16
    for (size_t v = 0; v < kVectors; v++) {
      const Ints point = laneNumbers() + splat(first + v * kLanes);
      const Ints key =
          point < splat(points_.count) ? (Ints(sums[v]) & ~pointMask_) | point : splat(INT32_MAX);
      store(keysOf(query) + first + v * kLanes, key);
      store(&least_[query][v * kLanes], smaller(load(&least_[query][v * kLanes]), key));
    }
  }

  // Of the least keys at each place of a strip, kNeighbours lie at or below the bound. Few others
  // do.
  void select(size_t query) {
    Strip& least = least_[query];
    const size_t wanted = std::min(kNeighbours, points_.count);
    std::nth_element(least.begin(), least.begin() + wanted - 1, least.end());
    const Ints bound = splat(least[wanted - 1]) + 1;
    int32_t* const keys = keysOf(query);
    size_t kept = 0;
    for (size_t first = 0; first < points_.count; first += kLanes) {
      const Ints lanes = load(keys + first);
      const unsigned mask = above(bound, lanes);
      store(keys + kept, compress(lanes, mask));
      kept += countLanes(mask);
    }
    std::sort(keys, keys + kept);
    std::vector<Neighbour>& found = search_.found[query];
    found.resize(wanted);
    for (size_t i = 0; i < wanted; i++) {
      found[i] = {static_cast<uint32_t>(keys[i] & pointMask_),
                  std::bit_cast<float>(keys[i] & ~pointMask_)};
    }
  }

  const Points& points_;
  const Search& search_;
  int32_t pointMask_;
  std::array<Strip, Search::kMostQueries> least_;
};

inline void search(const Points& points, const Search& queries) {
  Searcher(points, queries).search();
}

}  // namespace eforest::EFOREST_ISA
