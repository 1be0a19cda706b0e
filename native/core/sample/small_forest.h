// The two kinds of small trees: those that isolate a point, and those that predict one of its
// columns from the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/sample/points.h"
#include "core/sample/small_trees.h"

namespace eforest {

// Which trees there are. The isolating ones come first, and then those of each predicted column.
struct SmallForest {
  static constexpr size_t kMostTreePoints = SmallNode::kMostInTree / 2;

  size_t isolating = 0;
  std::span<const uint32_t> predicted;
  size_t perColumn = 0;
  // A predicting tree is grown on a run of so many points, which goes round past the last.
  size_t treePoints = 0;

  size_t size() const { return isolating + predicted.size() * perColumn; }
  Range treesFor(size_t place) const {
    return {isolating + place * perColumn, isolating + (place + 1) * perColumn};
  }
  // For a column's tree of this number.
  size_t firstPoint(size_t tree, size_t points) const { return tree * points / perColumn; }
  bool hasSeen(size_t tree, size_t point, size_t points) const {
    return (point + points - firstPoint(tree, points)) % points < treePoints;
  }
};

struct SmallGrowth {
  Profiles profiles;
  Points points;
  SmallForest forest;
  uint64_t seed = 0;
  // A predicting tree splits no node of this many points or fewer.
  size_t leafPoints = 1;
  // How many random tests it tries for each node.
  size_t tries = 1;
};

// A leaf of an isolating tree holds its depth, and that of a predicting tree the mean coordinate of
// its points, or their most frequent label.
std::vector<SmallNode> growSmallTree(const SmallGrowth& growth, size_t tree);

}  // namespace eforest
