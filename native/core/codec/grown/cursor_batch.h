// Below a tree's top, each pair of a row and a tree has a cursor. Hundreds go down together, one
// level a pass, so that their cache misses overlap and no branch depends on where one goes.
#pragma once

#include "core/codec/grown/cross_top.h"
#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

struct CursorBatch {
  // Passes go on while there are more than this; the rest wait for the next block to join them.
  static constexpr size_t kEnough = 256;
  static constexpr size_t kCapacity = kEnough + kBlockRows + kLanes;
  template <class T>
  using Each = std::array<T, kCapacity>;

  // Moves the cursors of one vector down, and packs those still above a leaf at `kept`. Returns
  // the mask of those that arrived.
  template <uint32_t NodeSize>
  unsigned descend(size_t i, Ints goesRight, Ints leftLeaves, Ints nextLeaf, size_t& kept,
                   size_t total) {
    const Ints nextNode = load(&node[i]) + (goesRight ? leftLeaves : splat(1)) * NodeSize;
    const Ints nextLeaves = goesRight ? load(&leaves[i]) - leftLeaves : leftLeaves;
    const Ints slots = load(&slot[i]);
    const unsigned present = firstLanes(total - i);
    const unsigned open = above(nextLeaves, splat(1)) & present;
    store(&node[kept], compress(nextNode, open));
    store(&leaves[kept], compress(nextLeaves, open));
    store(&leaf[kept], compress(nextLeaf, open));
    store(&slot[kept], compress(slots, open));
    kept += countLanes(open);
    return present & ~open;
  }

  // Moves one cursor down, and gives the leaves that it passed on its left.
  uint32_t descendOne(size_t i, const Split& split, bool goesRight) {
    const uint32_t mask = -static_cast<uint32_t>(goesRight);
    const uint32_t left = split.leftLeaves;
    node[i] += split.leftStep + ((split.rightStep - split.leftStep) & mask);
    leaves[i] = left ^ ((left ^ (leaves[i] - left)) & mask);
    return left & mask;
  }

  // One that already stands on a leaf is not kept.
  void add(size_t& at, Subtree subtree, uint32_t itsLeaf, uint32_t itsSlot) {
    node[at] = subtree.root;
    leaves[at] = subtree.leaves;
    leaf[at] = itsLeaf;
    slot[at] = itsSlot;
    at += subtree.leaves > 1;
  }

  alignas(64) Each<uint32_t> node{};
  alignas(64) Each<uint32_t> leaves{};
  // Encoding: the first leaf under the node. Decoding: the leaf sought, counted from that one.
  alignas(64) Each<uint32_t> leaf{};
  alignas(64) Each<uint32_t> slot{};
  size_t count = 0;
};

}  // namespace eforest::EFOREST_ISA
