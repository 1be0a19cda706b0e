#include "core/grow/tree_writer.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace eforest {
namespace {

void closeGaps(std::span<const Node> draft, Node* tree) {
  std::vector<uint32_t> before(draft.size() + 1);
  for (size_t i = 0; i < draft.size(); i++) before[i + 1] = before[i] + (draft[i].bits != 0);
  for (size_t i = 0; i < draft.size(); i++) {
    const Node node = draft[i];
    if (node.bits == 0) continue;
    const uint32_t leftLeaves = before[i + node.leftLeaves()] - before[i];
    tree[before[i]] = Node::make(node.column(), node.cut(), leftLeaves);
  }
}

}  // namespace

void TreeWriter::write(size_t tree, std::span<const Node> draft) const {
  size_t count = 0;
  for (const Node node : draft) count += node.bits != 0;
  if (count > room.size()) throw std::length_error("a tree outgrew its room");
  if (count == draft.size()) {
    std::copy(draft.begin(), draft.end(), room.begin());
  } else {
    closeGaps(draft, room.data());
  }
  onTree(tree, count + 1);
}

}  // namespace eforest
