// Decoding with the grown trees of one layout.
#pragma once

#include "core/codec/grown/node_readers.h"
#include "core/codec/grown/prefetcher.h"

namespace eforest::EFOREST_ISA {

template <class Bin, class Reader>
class Intersector {
 public:
  Intersector(const GrownTrees& trees, const Bins& boxes, LeafBuffer& buffer,
              Prefetcher& prefetcher)
      : cursors_(boxes.rows),
        boxes_(boxes),
        trees_(trees),
        buffer_(buffer),
        prefetcher_(prefetcher),
        narrower_(boxes) {}

  void add(size_t tree) {
    words_ = trees_.wordsOf(buffer_.trees().begin);
    const GrownCursor root = trees_.root(tree);
    reader_.expect(root.format);
    if (root.isLeaf()) return;
    const uint32_t* sought = buffer_.slots() + buffer_.firstSlot(tree);
    if (topPays(boxes_.rows, root.leaves)) {
      findTop(root);
      prefetcher_.enter(tree);
      for (Range rows; (rows = blockAfter(rows, boxes_.rows)).size() > 0;) crossTop(rows, sought);
    } else {
      const Subtree whole = Subtree::under(root, words_);
      const auto atRoot = [=](uint32_t row) {
        return Cursor{whole.root, sought[row] == kLost ? 0 : whole.leaves, sought[row], row};
      };
      cursors_.add({0, boxes_.rows}, atRoot, [this] { pass(); });
    }
  }

  void finish() {
    cursors_.finish([this] { pass(); });
  }

 private:
  void findTop(GrownCursor root) {
    top_.find(root, words_);
    narrower_.prepare(top_.forks(), root.leaves);
    for (uint8_t exit = 0; const Subtree below : top_.exits()) {
      narrower_.setExit({below.firstLeaf, below.firstLeaf + below.leaves}, exit++);
    }
  }

  void crossTop(Range rows, const uint32_t* sought) {
    // The last block reaches back, so that it is whole too. Narrowing twice does no harm.
    const size_t firstRow = rows.end - kBlockRows;
    alignas(64) BlockExits<Bin> exits;
    narrower_.narrow(firstRow, sought, exits);
    prefetcher_.expectRows(blockAfter(rows, boxes_.rows));
    const auto atExit = [&, subtrees = top_.exits().data()](uint32_t row) {
      const Subtree below = subtrees[exits[row - firstRow]];
      return Cursor{below.root, below.leaves, sought[row] - below.firstLeaf, row};
    };
    cursors_.add(rows, atExit, [this] { pass(); });
  }

  [[gnu::noinline]] void pass() {
    reader_.read(words_, cursors_, [this](auto splitsAt) { this->descend(splitsAt); });
    boxes_.rows < kBlockRows ? narrowSides<true>() : narrowSides<false>();
  }

  template <class SplitsAt>
  void descend(SplitsAt splitsAt) {
    CursorBatch& all = cursors_;
    const Ints stride = splat(boxes_.stride);
    prefetcher_.step();
    all.descend(splitsAt, [&](size_t i, const Splits& splits) {
      const Ints leaf = load(&all.leaf[i]);
      const Ints goesRight = leaf >= splits.leftLeaves;
      store(&side_[i], (splits.column * 2 + 1 + goesRight) * stride + load(&all.slot[i]));
      store(&bound_[i], goesRight ? splits.cut + 1 : ~splits.cut);
      store(&all.leaf[i], leaf - (goesRight & splits.leftLeaves));
      return goesRight;
    });
  }

  // Where the trees are not in the cache, the next pass's nodes are fetched meanwhile.
  template <bool Prefetches>
  void narrowSides() {
    const size_t count = cursors_.count;
    Bin* __restrict sides = boxes_.line<Bin>(0);
    const auto narrow = [sides, words = words_](uint32_t side, Bin bound, uint32_t nextNode) {
      if (Prefetches) __builtin_prefetch(words + nextNode);
      sides[side] = std::max(sides[side], bound);
    };
#pragma GCC unroll 2
    for (size_t i = 0; i < count / 2; i++) {
      const auto twoSides = scalar(load<uint64_t>(&side_[2 * i]));
      const auto twoBounds = scalar(load<uint64_t>(&bound_[2 * i]));
      const auto twoNodes = scalar(load<uint64_t>(&cursors_.node[2 * i]));
      narrow(twoSides, twoBounds, twoNodes);
      narrow(twoSides >> 32, twoBounds >> 32, twoNodes >> 32);
    }
    if (count % 2 == 1) narrow(side_[count - 1], bound_[count - 1], cursors_.node[count - 1]);
  }

  CursorBatch cursors_;
  Reader reader_;
  alignas(64) CursorBatch::Each<uint32_t> side_{};
  alignas(64) CursorBatch::Each<uint32_t> bound_{};
  Bins boxes_;
  const GrownTrees& trees_;
  LeafBuffer& buffer_;
  Prefetcher& prefetcher_;
  // Those of the buffer's first tree.
  const uint32_t* words_ = nullptr;
  TreeTop top_;
  TopNarrower<Bin> narrower_;
};

}  // namespace eforest::EFOREST_ISA
