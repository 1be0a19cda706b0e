#include "core/tree/grown.h"

#include <algorithm>
#include <vector>

namespace eforest {

uint32_t closeGaps(std::span<const Node> draft, Node* tree) {
  if (std::none_of(draft.begin(), draft.end(), [](Node node) { return node.bits == 0; })) {
    std::copy(draft.begin(), draft.end(), tree);
    return draft.size() + 1;
  }
  std::vector<uint32_t> before(draft.size() + 1);
  for (size_t i = 0; i < draft.size(); i++) before[i + 1] = before[i] + (draft[i].bits != 0);
  for (size_t i = 0; i < draft.size(); i++) {
    const Node node = draft[i];
    if (node.bits == 0) continue;
    const uint32_t leftLeaves = before[i + node.leftLeaves()] - before[i];
    tree[before[i]] = Node::make(node.column(), node.cut(), leftLeaves);
  }
  return before.back() + 1;
}

bool isSound(std::span<const Node> tree, std::span<const uint32_t> binsOfColumn) {
  return isShaped(tree.size() + 1, [=](size_t i) -> uint32_t {
    const Node node = tree[i];
    const bool fits =
        node.column() < binsOfColumn.size() && node.cut() + 1 < binsOfColumn[node.column()];
    return fits ? node.leftLeaves() : 0;
  });
}

}  // namespace eforest
