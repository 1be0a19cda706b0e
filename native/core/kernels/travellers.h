// Below the crown, each pair of a row and a tree is a traveller. Hundreds go down together, one
// level a pass, so that their cache misses overlap and no branch depends on where one goes.
#pragma once

#include "core/kernels/crown.h"
#include "core/kernels/vectors.h"

namespace eforest::EFOREST_ISA {

struct Travellers {
  // Passes go on while there are more than this; the rest wait for the next block to join them.
  static constexpr size_t kEnough = 256;
  static constexpr size_t kCapacity = kEnough + kCrownBlockRows + kLanes;
  template <class T>
  using Each = std::array<T, kCapacity>;

  // One who already stands on a leaf is not kept.
  void add(uint32_t atNode, uint32_t subtreeLeaves, uint32_t itsLeaf, uint32_t itsSlot) {
    node[count] = atNode;
    leaves[count] = subtreeLeaves;
    leaf[count] = itsLeaf;
    slot[count] = itsSlot;
    count += subtreeLeaves > 1;
  }

  // Loads everyone's node, and spreads its fields over `column`, `cut` and `left`.
  void readNodes(const Node* nodes) {
    const size_t total = count;
    gather(bits.data(), &nodes->bits, node.data(), total);
    for (size_t i = 0; i < total; i++) {
      column[i] = Node{bits[i]}.column();
      cut[i] = Node{bits[i]}.cut();
      left[i] = Node{bits[i]}.leftLeaves();
    }
  }

  // Moves the travellers of one vector down, and packs those still on their way at `kept`. Returns
  // the mask of those that arrived. Lanes of `goesRight` are 0 or -1.
  unsigned descend(size_t i, Ints goesRight, Ints nextLeaf, size_t& kept) {
    const Ints leftLeaves = load(&left[i]);
    const Ints nextNode = load(&node[i]) + (goesRight ? leftLeaves : splat(1));
    const Ints nextLeaves = goesRight ? load(&leaves[i]) - leftLeaves : leftLeaves;
    const Ints slots = load(&slot[i]);
    const unsigned present = firstLanes(count - i);
    const unsigned onTheirWay = above(nextLeaves, splat(1)) & present;
    store(&node[kept], compress(nextNode, onTheirWay));
    store(&leaves[kept], compress(nextLeaves, onTheirWay));
    store(&leaf[kept], compress(nextLeaf, onTheirWay));
    store(&slot[kept], compress(slots, onTheirWay));
    kept += countLanes(onTheirWay);
    return present & ~onTheirWay;
  }

  alignas(64) Each<uint32_t> node{};
  alignas(64) Each<uint32_t> leaves{};
  // Encoding: the first leaf under the node. Decoding: the leaf sought, counted from that one.
  alignas(64) Each<uint32_t> leaf{};
  alignas(64) Each<uint32_t> slot{};

  alignas(64) Each<uint64_t> bits{};
  alignas(64) Each<uint32_t> column{};
  alignas(64) Each<uint32_t> cut{};
  alignas(64) Each<uint32_t> left{};
  size_t count = 0;
};

}  // namespace eforest::EFOREST_ISA
