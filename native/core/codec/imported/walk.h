// Encoding with other libraries' trees.
#pragma once

#include "core/codec/grown/node_readers.h"

namespace eforest::EFOREST_ISA {

class ImportedWalker {
 public:
  // It marks the sentinels in `bins`.
  ImportedWalker(const ImportedTrees& trees, const Bins& bins, const Codes& codes)
      : cursors_(bins.rows), bins_(bins), trees_(trees), buffer_(trees, codes) {
    for (size_t c = 0; c < bins.columns; c++) {
      if (trees.sentinelBin[c] == 0) continue;
      auto* line = bins.line<int32_t>(c);
      const auto bin = static_cast<int32_t>(trees.sentinelBin[c]);
      for (size_t row = 0; row < bins.rows; row++) {
        line[row] = line[row] == bin ? kSentinel : line[row];
      }
    }
  }

  void run() {
    while (buffer_.advance()) {
      nodes_ = trees_.nodesOf(buffer_.trees().begin);
      for (size_t tree = buffer_.trees().begin; tree < buffer_.trees().end; tree++) walkTree(tree);
      cursors_.finish([this] { pass(); });
      buffer_.writeCodes();
    }
  }

 private:
  // Below the missing bin, so that one comparison finds both.
  static constexpr int32_t kSentinel = -1;

  void walkTree(size_t tree) {
    throwIfStopped();
    const uint32_t root = trees_.nodesOf(tree) - nodes_;
    const uint32_t leaves = trees_.leaves[tree];
    const uint32_t firstSlot = buffer_.firstSlot(tree);
    if (leaves <= 1) {
      const uint32_t only = leaves == 0 ? kLost : nodes_[root].number;
      std::fill_n(buffer_.slots() + firstSlot, bins_.rows, only);
      return;
    }
    // Leaves are counted from the root's place, so that a rank leads straight to its number.
    const auto atRoot = [=](uint32_t row) { return Cursor{root, leaves, root, firstSlot + row}; };
    cursors_.add({0, bins_.rows}, atRoot, [this] { pass(); });
  }

  // A head has its flags in place of the cut.
  Splits splitsAt(size_t i) const { return unpackWide(&heads_[i], 1); }

  // Makes each test of a set into a cut that sends its cursor the same way.
  void lookUpSets(size_t count) {
    size_t asking = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const Ints asks = (load(&cell_[i]) > 0) & splitsAt(i).cut & ImportedNode::kIsSet;
      const unsigned lanes = above(asks, Ints{}) & firstLanes(count - i);
      store(&chosen_[asking], compress(splat(i) + laneNumbers(), lanes));
      asking += countLanes(lanes);
    }
    for (const uint32_t i : std::span(chosen_.data(), asking)) {
      const uint32_t bin = cell_[i];
      cut_[i] = bin - ((trees_.sets[cut_[i] + bin / 32] >> (bin % 32)) & 1);
    }
  }

  void pass() {
    CursorBatch& all = cursors_;
    const size_t count = all.count;
    const ImportedNode* nodes = nodes_;
    const Ints stride = splat(bins_.stride);
    const Ints rowMask = splat(buffer_.rowMask());
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
      const ImportedNode& node = nodes[all.node[i]];
      heads_[i] = scalar(node.head.bits);
      cut_[i] = scalar(node.cut);
    }
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], splitsAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<uint32_t>(0), cell_.data(), count);
    if (!trees_.sets.empty()) lookUpSets(count);

    const auto headsAt = [this](size_t i) { return splitsAt(i); };
    const auto arrived = all.descend(headsAt, [&](size_t i, const Splits& splits) {
      const Ints bin = load(&cell_[i]);
      const Ints flag = bin == kSentinel ? splat(ImportedNode::kSentinelGoesRight)
                                         : splat(ImportedNode::kMissingGoesRight);
      const Ints goesRight = bin > 0 ? bin > load(&cut_[i]) : (splits.cut & flag) != 0;
      store(&all.leaf[i], load(&all.leaf[i]) + (goesRight & splits.leftLeaves));
      return goesRight;
    });
    uint32_t* slots = buffer_.slots();
    for (const uint32_t i : arrived) slots[all.slot[i]] = nodes[all.leaf[i]].number;
  }

  CursorBatch cursors_;
  alignas(64) CursorBatch::Each<uint64_t> heads_{};
  alignas(64) CursorBatch::Each<uint32_t> cut_{};
  alignas(64) CursorBatch::Each<uint32_t> cell_{};
  alignas(64) CursorBatch::Each<uint32_t> chosen_{};
  Bins bins_;

  const ImportedTrees& trees_;
  LeafBuffer buffer_;
  // Those of the buffer's first tree.
  const ImportedNode* nodes_ = nullptr;
};

inline void walk(const ImportedTrees& trees, const Bins& bins, const Codes& codes) {
  ImportedWalker(trees, bins, codes).run();
}

}  // namespace eforest::EFOREST_ISA
