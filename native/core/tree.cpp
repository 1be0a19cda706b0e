#include "core/tree.h"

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
  // Each node writes its children's sizes. What it writes for a child that is a leaf lands on a
  // place that is already read or already known, so that is sent to the spare last entry instead.
  const size_t spare = tree.size();
  std::vector<uint32_t> leaves(tree.size() + 1);
  leaves[0] = tree.size() + 1;
  for (size_t i = 0; i < tree.size(); i++) {
    const Node node = tree[i];
    const uint32_t left = node.leftLeaves();
    if (left == 0 || left >= leaves[i]) return false;
    if (node.column() >= binsOfColumn.size()) return false;
    if (node.cut() + 1 >= binsOfColumn[node.column()]) return false;
    const uint32_t right = leaves[i] - left;
    leaves[left > 1 ? i + 1 : spare] = left;
    leaves[right > 1 ? i + left : spare] = right;
  }
  return true;
}

}  // namespace eforest
