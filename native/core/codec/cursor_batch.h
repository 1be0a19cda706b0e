// Below a tree's top, each pair of a row and a tree has a cursor. Hundreds go down together, one
// level a pass, so that their cache misses overlap and no branch depends on where one goes.
#pragma once

#include "core/codec/tree_top.h"
#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

struct CursorBatch {
  // Passes go on while there are more than this; the rest wait for the next block to join them.
  static constexpr size_t kEnough = 256;
  static constexpr size_t kCapacity = kEnough + kBlockRows + kLanes;
  template <class T>
  using Each = std::array<T, kCapacity>;

  // The fields of a vector of nodes.
  struct Tests {
    Ints column;
    Ints cut;
    Ints leftLeaves;
  };

  void readNodes(const Node* nodes) { gather(bits.data(), &nodes->bits, node.data(), count); }

  Tests testsAt(size_t i) const {
    const Ints first = load(&bits[i]);
    const Ints second = load(&bits[i + kLanes / 2]);
    const auto low = Unsigned(evens(first, second));
    const auto high = Unsigned(odds(first, second));
    return {Ints((low >> 16) | ((high & 3) << 16)), Ints(low & 0xffff), Ints(high >> 2)};
  }

  // Moves the cursors of one vector down, and packs those still above a leaf at `kept`. Returns
  // the mask of those that arrived.
  unsigned descend(size_t i, Ints goesRight, Ints leftLeaves, Ints nextLeaf, size_t& kept,
                   size_t total) {
    const Ints nextNode = load(&node[i]) + (goesRight ? leftLeaves : splat(1));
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

  // One that already stands on a leaf is not kept.
  void add(size_t& at, TreeTop::Subtree subtree, uint32_t itsLeaf, uint32_t itsSlot) {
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
  alignas(64) Each<uint64_t> bits{};
  size_t count = 0;
};

}  // namespace eforest::EFOREST_ISA
