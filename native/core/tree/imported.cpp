#include "core/tree/imported.h"

#include <algorithm>
#include <vector>

namespace eforest {

void GeneralSide::narrow(const GeneralNode& by, bool goesRight, const GeneralTests& tests) {
  // What goes the other way is barred.
  const uint32_t flip = goesRight ? UINT32_MAX : 0;
  words_[2] |= by.node.cut() ^ flip;
  if ((by.node.cut() & GeneralNode::kIsSet) == 0) {
    uint32_t& bound = words_[goesRight ? 0 : 1];
    bound = std::max(bound, goesRight ? by.test + 1 : ~by.test);
    return;
  }
  const auto set = tests.sets.subspan(by.test, setWords(tests.binning[by.node.column()]));
  for (size_t i = 0; i < set.size(); i++) words_[kHeadWords + i] |= set[i] ^ flip;
}

std::optional<Cell> intersectGeneral(const Forest& forest, const uint32_t* ranks,
                                     const GeneralTests& tests, const Codes& codes,
                                     const GeneralBoxes& boxes) {
  Strip strip(forest, codes);
  for (size_t treesBefore = 0; strip.advance(); treesBefore += strip.trees()) {
    if (const auto refused = strip.readCodes()) return refused;
    for (size_t tree = 0; tree < strip.trees(); ranks += forest.numbers[treesBefore + tree++]) {
      if (strip.leafCount(tree) == 0) continue;
      const uint32_t* numbers = strip.slots() + strip.firstSlot(tree);
      for (size_t row = 0; row < boxes.rows; row++) {
        if (numbers[row] == kLost) continue;
        uint32_t rank = ranks[numbers[row]];
        if (rank == kLost) return Cell{row, codes.firstTree + treesBefore + tree};
        const GeneralNode* at = asGeneral(strip.nodes() + strip.root(tree));
        for (uint32_t leaves = strip.leafCount(tree); leaves > 1;) {
          const uint32_t left = at->node.leftLeaves();
          const bool goesRight = rank >= left;
          boxes.side(row, at->node.column()).narrow(*at, goesRight, tests);
          at += goesRight ? left : 1;
          leaves = goesRight ? leaves - left : left;
          rank -= goesRight ? left : 0;
        }
      }
    }
  }
  return std::nullopt;
}

bool isSound(std::span<const GeneralNode> tree, uint32_t numbers, const GeneralTests& tests) {
  std::vector<bool> taken(numbers);
  for (const GeneralNode& leaf : tree) {
    if (leaf.number >= numbers || taken[leaf.number]) return false;
    taken[leaf.number] = true;
  }
  return isShaped(tree.size(), [&](size_t i) -> uint32_t {
    const auto [node, test, number] = tree[i];
    if (node.column() >= tests.binning.columns() || node.cut() >= 2 * GeneralNode::kIsSet) return 0;
    const Column column = tests.binning[node.column()];
    const bool fits = (node.cut() & GeneralNode::kIsSet) == 0
                          ? test <= column.steps
                          : setWords(column) > 0 && test + setWords(column) <= tests.sets.size();
    return fits ? node.leftLeaves() : 0;
  });
}

}  // namespace eforest
