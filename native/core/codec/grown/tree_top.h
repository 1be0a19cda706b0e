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

  // The root must not be a leaf.
  void find(GrownCursor root, const uint32_t* words) {
    const uint32_t small = std::max(1U, root.leaves / smallShare_);
    // Breadth first, so that parents come before children and both of these sit side by side.
    subtrees_[0] = Subtree::under(root, words);
    forkAt_[0] = 0;
    size_t forks = 0;
    for (size_t found = 1; forks < std::min(found, kMaxForks); forks++) {
      const auto [node, firstLeaf, leaves] = subtrees_[forkAt_[forks]];
      const Split split = GrownCursor{.node = words + node, .format = root.format}.split();
      const uint32_t left = split.leftLeaves;
      forks_[forks].column = split.test.column;
      forks_[forks].cut = split.test.cut;
      const auto addChild = [&](size_t place, Subtree child) {
        subtrees_[place] = child;
        exitsUnder_[place] = 1;
        __builtin_prefetch(words + child.root);
        forkAt_[found] = place;
        found += child.leaves > small;
      };
      addChild(2 * forks + 1, {node + split.leftStep, firstLeaf, left});
      addChild(2 * forks + 2, {node + split.rightStep, firstLeaf + left, leaves - left});
    }
    forkCount_ = forks;
    numberExits();
    // A full top left large nodes out for small ones nearer the root, as happens in lopsided
    // trees. A forest's trees are alike, so the next one gets a better threshold.
    smallShare_ = forkCount_ == kMaxForks ? std::max(4U, smallShare_ * 7 / 8)
                                          : std::min(kSmallestShare, smallShare_ + 1);
  }

  // Parents come before their children.
  std::span<const Fork> forks() const { return {forks_.data(), forkCount_}; }
  std::span<const Subtree> exits() const { return {exits_.data(), forkCount_ + 1}; }

 private:
  static constexpr size_t kMaxForks = kNoExit - 1;
  // A node that holds less than this share of the leaves is cheaper to walk.
  static constexpr uint32_t kSmallestShare = 112;

  void numberExits() {
    for (size_t k = forkCount_; k-- > 0;) {
      exitsUnder_[forkAt_[k]] = exitsUnder_[2 * k + 1] + exitsUnder_[2 * k + 2];
    }
    firstExit_[0] = 0;
    for (size_t k = 0, forks = forkCount_; k < forks; k++) {
      const uint8_t first = firstExit_[forkAt_[k]];
      const uint8_t middle = first + exitsUnder_[2 * k + 1];
      forks_[k].first = firstExit_[2 * k + 1] = first;
      forks_[k].middle = firstExit_[2 * k + 2] = middle;
      forks_[k].end = middle + exitsUnder_[2 * k + 2];
      // A child that is a fork comes later, and writes over this.
      exits_[first] = subtrees_[2 * k + 1];
      exits_[middle] = subtrees_[2 * k + 2];
    }
  }

  // The root's place is 0, and the children of fork k have places 2k + 1 and 2k + 2.
  template <class T>
  using ByPlace = std::array<T, 2 * kMaxForks + 1>;
  ByPlace<Subtree> subtrees_;
  ByPlace<uint32_t> exitsUnder_;
  ByPlace<uint32_t> firstExit_;
  ByPlace<uint32_t> forkAt_;
  std::array<Fork, kMaxForks> forks_{};
  // That of kNoExit has no leaves.
  std::array<Subtree, kNoExit + 1> exits_{};
  size_t forkCount_ = 0;
  uint32_t smallShare_ = kSmallestShare;
};

}  // namespace eforest::EFOREST_ISA
