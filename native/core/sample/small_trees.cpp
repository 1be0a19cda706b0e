#include "core/sample/small_trees.h"

#include <cmath>
#include <utility>

namespace eforest {

bool SmallTrees::areValid(size_t columns) const {
  if (start.front() != 0 || start.back() != nodes.size()) return false;
  for (size_t tree = 0; tree < size(); tree++) {
    const size_t end = start[tree + 1];
    if (start[tree] >= end || end > nodes.size()) return false;
    for (size_t at = start[tree]; at < end; at++) {
      const SmallNode node = nodes[at];
      const bool staysInside = node.left() == 0 || at + node.left() + 1 < end;
      if (!staysInside || node.column() >= columns || !std::isfinite(node.value)) return false;
    }
  }
  return true;
}

std::span<const float> SmallTreeWalker::walk(const SmallTrees& all, Range trees,
                                             const float* coordinates, size_t rows,
                                             size_t columns) {
  const size_t count = rows * trees.size();
  cursors_.resize(count);
  moving_.resize(count);
  numbers_.resize(count);
  const SmallNode* const nodes = all.nodes.data();
  Cursor* const cursors = cursors_.data();
  uint32_t* const moving = moving_.data();
  size_t left = 0;
  for (size_t tree = 0; tree < trees.size(); tree++) {
    const uint32_t root = all.start[trees.begin + tree];
    for (size_t row = 0; row < rows; row++) {
      const size_t at = row * trees.size() + tree;
      cursors[at] = {root, static_cast<uint32_t>(row * columns)};
      moving[left] = at;
      left += nodes[root].left() != 0;
    }
  }
  while (left > 0) {
    const size_t passed = std::exchange(left, 0);
    for (size_t i = 0; i < passed; i++) {
      const uint32_t at = moving[i];
      Cursor& cursor = cursors[at];
      const SmallNode node = nodes[cursor.node];
      cursor.node += node.left() + node.goesRight(coordinates[cursor.row + node.column()]);
      moving[left] = at;
      left += nodes[cursor.node].left() != 0;
    }
  }
  for (size_t at = 0; at < count; at++) numbers_[at] = nodes[cursors[at].node].value;
  return numbers_;
}

}  // namespace eforest
