// The narrow layout: preorder in words of 4 bytes. The first word is the tree's NodeFormat, and
// each further one a node: its cut, its column and its left leaves, from the lowest bits up.
//
// A node whose left leaves do not fit their bits is long. It has 0 there, and two more words: its
// left leaves, and the distance to its right child.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/binning/binning.h"
#include "core/tree/preorder.h"

namespace eforest {

constexpr uint32_t kLongWords = 3;

// A node of either layout, with the distances in words to its children.
struct Split {
  NodeTest test;
  uint32_t leftLeaves;
  uint32_t leftStep;
  uint32_t rightStep;
};

// The same for all narrow trees of a forest.
struct NodeFormat {
  uint16_t cutBits = 0;
  // Of the cut and the column together.
  uint16_t testBits = 0;

  // As few bits as the columns and their counts of bins allow.
  static NodeFormat of(std::span<const uint32_t> binCount);
  bool operator==(const NodeFormat&) const = default;

  uint32_t cutMask() const { return (1U << cutBits) - 1; }
  uint32_t testMask() const { return (1U << testBits) - 1; }

  Split read(const uint32_t* node) const {
    const NodeTest test{(*node & testMask()) >> cutBits, *node & cutMask()};
    const uint32_t leftLeaves = *node >> testBits;
    if (leftLeaves == 0) return {test, node[1], kLongWords, node[2]};
    return {test, leftLeaves, 1, leftLeaves};
  }
};

// Gives the bytes that the tree takes of `room`, or 0 where it does better in the wide layout.
size_t packNarrow(std::span<const Node> tree, NodeFormat format, uint32_t* room);

// Whether every walk stays inside the tree, and tests only cuts that exist.
bool isValidNarrow(std::span<const uint32_t> words, uint32_t leaves, const Binning& binning);

}  // namespace eforest
