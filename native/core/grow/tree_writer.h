// Hands over trees one at a time, as they are grown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "core/base/matrix.h"
#include "core/tree/preorder.h"

namespace eforest {

struct TreeWriter {
  Range trees;
  // Holds a tree in preorder while `onTree` runs.
  std::span<Node> room;
  std::function<void(size_t tree, uint32_t leaves)> onTree;

  // Growers place nodes as if every row were to get a leaf, and leave zero where a branch stopped
  // early. This hands over such a draft without its gaps.
  void write(size_t tree, std::span<const Node> draft) const;
};

}  // namespace eforest
