// The top of a tree is its largest nodes, through which most rows pass. Testing such a
// node on a whole block of rows, 64 to an instruction, costs less than taking just its own rows
// through it one by one. Rows leave the top by its exits, numbered from the left.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

constexpr size_t kBlockRows = 256;
// As much of a block as is kept in registers at a time.
constexpr size_t kHeldVectors = 4;
template <class Bin>
using Held = BinVector<Bin>[kHeldVectors];  // NOLINT(*-avoid-c-arrays): std::array drops attributes

inline Range blockAfter(Range block, size_t rows) {
  return {block.end, std::min(block.end + kBlockRows, rows)};
}

class TreeTop {
 public:
  // Exit numbers fit a byte, with this one to spare.
  static constexpr uint8_t kNoExit = 255;

  // Exits in [first, middle) lie to its left, and those in [middle, end) to its right.
  struct Fork {
    uint32_t column;
    uint16_t cut;
    uint8_t first;
    uint8_t middle;
    uint8_t end;
  };

  struct Subtree {
    uint32_t root;
    uint32_t firstLeaf;
    uint32_t leaves;
  };

  // Whether the rows are enough to repay finding the top.
  static bool pays(size_t rows, uint32_t leaves) {
    return rows >= kBlockRows && leaves <= rows * 512;
  }

  void find(const Node* nodes, Subtree tree) {
    // Breadth first, so that parents come before children and both of these sit side by side.
    const uint32_t small = std::max(1U, tree.leaves / smallShare_);
    size_t count = 1;
    entries_[0] = {.subtree = tree};
    for (size_t i = 0; i < count && count + 2 <= entries_.size(); i++) {
      const auto [at, firstLeaf, size] = entries_[i].subtree;
      if (size <= small) continue;
      const uint32_t left = nodes[at].leftLeaves();
      entries_[i].children = count;
      entries_[count++] = {.subtree = {at + 1, firstLeaf, left}};
      entries_[count++] = {.subtree = {at + left, firstLeaf + left, size - left}};
    }
    for (size_t i = count; i-- > 0;) {
      const size_t children = entries_[i].children;
      if (children != 0)
        entries_[i].exits = entries_[children].exits + entries_[children + 1].exits;
    }
    numberExits(nodes, count);
    // A full top left large nodes out for small ones nearer the root, as happens in lopsided
    // trees. A forest's trees are alike, so the next one gets a better threshold.
    smallShare_ = forkCount_ == kMaxForks ? std::max(4U, smallShare_ * 3 / 4)
                                          : std::min(kSmallestShare, smallShare_ + 1);
  }

  std::span<const Fork> forks() const { return {forks_.data(), forkCount_}; }
  std::span<const Subtree> exits() const { return {exits_.data(), forkCount_ + 1}; }

  // The forks in an order that brings those of one column together, but for a few by chance.
  void groupByColumn(std::vector<Fork>& grouped) const {
    std::array<uint8_t, 257> start{};
    for (const Fork& fork : forks()) start[fork.column % 256 + 1]++;
    std::partial_sum(start.begin(), start.end(), start.begin());
    grouped.resize(forkCount_);
    for (const Fork& fork : forks()) grouped[start[fork.column % 256]++] = fork;
  }

 private:
  static constexpr size_t kMaxForks = kNoExit - 1;
  // A node that holds less than this share of the leaves is cheaper to walk.
  static constexpr uint32_t kSmallestShare = 112;

  struct Entry {
    Subtree subtree{};
    uint16_t children = 0;  // The left one's place, or 0 for an exit.
    uint8_t exits = 1;
    uint8_t firstExit = 0;
  };

  void numberExits(const Node* nodes, size_t count) {
    forkCount_ = 0;
    for (const Entry& place : std::span(entries_.data(), count)) {
      if (place.children == 0) {
        exits_[place.firstExit] = place.subtree;
        continue;
      }
      const Node node = nodes[place.subtree.root];
      const uint8_t middle = place.firstExit + entries_[place.children].exits;
      entries_[place.children].firstExit = place.firstExit;
      entries_[place.children + 1].firstExit = middle;
      forks_[forkCount_++] = {node.column(), static_cast<uint16_t>(node.cut()), place.firstExit,
                              middle, static_cast<uint8_t>(place.firstExit + place.exits)};
    }
  }

  std::array<Entry, 2 * kMaxForks + 1> entries_;
  std::array<Fork, kMaxForks> forks_{};
  std::array<Subtree, kMaxForks + 1> exits_{};
  size_t forkCount_ = 0;
  uint32_t smallShare_ = kSmallestShare;
};

}  // namespace eforest::EFOREST_ISA
