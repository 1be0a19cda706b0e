#include "core/tree/grown.h"

#include <algorithm>
#include <stdexcept>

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

bool GrownTrees::isValid(size_t tree, const Binning& binning) const {
  return isWellFormed(root(tree), [&binning](NodeTest test) {
    return test.column < binning.columns() && test.cut + 1 < binning.binCount[test.column];
  });
}

void TreeWriter::write(std::span<const Node> draft) {
  size_t count = 0;
  for (const Node node : draft) count += node.bits != 0;
  if (count > slotNodes) throw std::length_error("a tree outgrew its slot");
  Node* tree = nodes + written * slotNodes;
  if (count == draft.size()) {
    std::copy(draft.begin(), draft.end(), tree);
  } else {
    closeGaps(draft, tree);
  }
  leaves[written++] = count + 1;
}

}  // namespace eforest
