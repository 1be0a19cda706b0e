// The top of a tree is its largest nodes, through which most rows pass. Rows leave the top by its
// exits, numbered from the left.
#pragma once

namespace eforest::EFOREST_ISA {

// A node of a top. Exits in [first, middle) lie to its left, and those in [middle, end) to its
// right.
struct Fork {
  uint32_t column;
  uint16_t cut;
  uint8_t first;
  uint8_t middle;
  uint8_t end;
};

struct Subtree {
  // In words, from the first tree of the leaf buffer.
  uint32_t root;
  uint32_t firstLeaf;
  uint32_t leaves;

  static Subtree under(GrownCursor at, const uint32_t* words) {
    return {static_cast<uint32_t>(at.node - words), at.firstLeaf, at.leaves};
  }
};

class TreeTop {
 public:
  // Exit numbers fit a byte, with this one to spare.
  static constexpr uint8_t kNoExit = 255;

  void find(GrownCursor root, const uint32_t* words) {
    // Breadth first, so that parents come before children and both of these sit side by side.
    const uint32_t small = std::max(1U, root.leaves / smallShare_);
    size_t count = 1;
    entries_[0] = {.at = root};
    for (size_t i = 0; i < count && count + 2 <= entries_.size(); i++) {
      const GrownCursor at = entries_[i].at;
      if (at.leaves <= small) continue;
      entries_[i].children = count;
      for (const bool right : {false, true}) entries_[count++] = {.at = at.child(right)};
    }
    for (size_t i = count; i-- > 0;) {
      const size_t children = entries_[i].children;
      if (children != 0)
        entries_[i].exits = entries_[children].exits + entries_[children + 1].exits;
    }
    numberExits(words, count);
    // A full top left large nodes out for small ones nearer the root, as happens in lopsided
    // trees. A forest's trees are alike, so the next one gets a better threshold.
    smallShare_ = forkCount_ == kMaxForks ? std::max(4U, smallShare_ * 3 / 4)
                                          : std::min(kSmallestShare, smallShare_ + 1);
  }

  // Parents come before their children.
  std::span<const Fork> forks() const { return {forks_.data(), forkCount_}; }
  std::span<const Subtree> exits() const { return {exits_.data(), forkCount_ + 1}; }

 private:
  static constexpr size_t kMaxForks = kNoExit - 1;
  // A node that holds less than this share of the leaves is cheaper to walk.
  static constexpr uint32_t kSmallestShare = 112;

  struct Entry {
    GrownCursor at{};
    uint16_t children = 0;  // The left one's place, or 0 for an exit.
    uint8_t exits = 1;
    uint8_t firstExit = 0;
  };

  void numberExits(const uint32_t* words, size_t count) {
    forkCount_ = 0;
    for (const Entry& place : std::span(entries_.data(), count)) {
      if (place.children == 0) {
        exits_[place.firstExit] = Subtree::under(place.at, words);
        continue;
      }
      const NodeTest test = place.at.test();
      const uint8_t middle = place.firstExit + entries_[place.children].exits;
      entries_[place.children].firstExit = place.firstExit;
      entries_[place.children + 1].firstExit = middle;
      forks_[forkCount_++] = {test.column, static_cast<uint16_t>(test.cut), place.firstExit, middle,
                              static_cast<uint8_t>(place.firstExit + place.exits)};
    }
  }

  std::array<Entry, 2 * kMaxForks + 1> entries_;
  std::array<Fork, kMaxForks> forks_{};
  // That of kNoExit has no leaves.
  std::array<Subtree, kNoExit + 1> exits_{};
  size_t forkCount_ = 0;
  uint32_t smallShare_ = kSmallestShare;
};

}  // namespace eforest::EFOREST_ISA
