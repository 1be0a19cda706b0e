// Encoding with other libraries' trees.
#pragma once

#include "core/codec/cursor_batch.h"

namespace eforest::EFOREST_ISA {

class GeneralWalker {
 public:
  // It marks the sentinels in `bins`.
  GeneralWalker(const Forest& forest, const GeneralTests& tests, const Bins& bins,
                const Codes& codes)
      : bins_(bins), sets_(tests.sets), strip_(forest, codes) {
    for (size_t c = 0; c < tests.binning.columns(); c++) {
      if (tests.sentinelBin[c] == 0) continue;
      auto* line = bins.line<int32_t>(c);
      const auto bin = static_cast<int32_t>(tests.sentinelBin[c]);
      for (size_t row = 0; row < bins.rows; row++) {
        line[row] = line[row] == bin ? kSentinel : line[row];
      }
    }
  }

  void run() {
    while (strip_.advance()) {
      for (size_t tree = 0; tree < strip_.trees(); tree++) walkTree(tree);
      while (travellers_.count > 0) pass();
      strip_.writeCodes();
    }
  }

 private:
  // Below the missing bin, so that one comparison finds both.
  static constexpr int32_t kSentinel = -1;

  void walkTree(size_t tree) {
    const uint32_t root = strip_.root(tree) / 2;
    const uint32_t leaves = strip_.leafCount(tree);
    const uint32_t firstSlot = strip_.firstSlot(tree);
    if (leaves <= 1) {
      const uint32_t only = leaves == 0 ? kLost : asGeneral(strip_.nodes())[root].number;
      std::fill_n(strip_.slots() + firstSlot, bins_.rows, only);
      return;
    }
    Travellers& all = travellers_;
    for (Range rows = blockAfter({}, bins_.rows); rows.size() > 0;
         rows = blockAfter(rows, bins_.rows)) {
      // Leaves are counted from the root's place, so that a rank leads straight to its number.
      for (size_t i = 0; i < rows.size(); i += kLanes) {
        store(&all.node[all.count + i], splat(root));
        store(&all.leaves[all.count + i], splat(leaves));
        store(&all.leaf[all.count + i], splat(root));
        store(&all.slot[all.count + i], splat(firstSlot + rows.begin + i) + laneNumbers());
      }
      all.count += rows.size();
      while (all.count > Travellers::kEnough) pass();
    }
  }

  // Makes each test of a set into a cut that sends its traveller the same way.
  void lookUpSets(size_t count) {
    size_t asking = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const Ints asks = (load(&cell_[i]) > 0) & travellers_.forksAt(i).cut & GeneralNode::kIsSet;
      const unsigned lanes = above(asks, Ints{}) & firstLanes(count - i);
      store(&chosen_[asking], compress(splat(i) + laneNumbers(), lanes));
      asking += countLanes(lanes);
    }
    for (const uint32_t i : std::span(chosen_.data(), asking)) {
      const uint32_t bin = cell_[i];
      test_[i] = bin - ((sets_[test_[i] + bin / 32] >> (bin % 32)) & 1);
    }
  }

  void pass() {
    Travellers& all = travellers_;
    const size_t count = all.count;
    const GeneralNode* nodes = asGeneral(strip_.nodes());
    const Ints stride = splat(bins_.stride);
    const Ints rowMask = splat(strip_.rowMask());
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
      const GeneralNode& node = nodes[all.node[i]];
      all.bits[i] = scalar(node.node.bits);
      test_[i] = scalar(node.test);
    }
    for (size_t i = 0; i < count; i += kLanes) {
      store(&cell_[i], all.forksAt(i).column * stride + (load(&all.slot[i]) & rowMask));
    }
    gather(cell_.data(), bins_.line<uint32_t>(0), cell_.data(), count);
    if (!sets_.empty()) lookUpSets(count);

    size_t kept = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const auto [column, flags, leftLeaves] = all.forksAt(i);
      const Ints bin = load(&cell_[i]);
      const Ints flag = bin == kSentinel ? splat(GeneralNode::kSentinelGoesRight)
                                         : splat(GeneralNode::kMissingGoesRight);
      const Ints goesRight = bin > 0 ? bin > load(&test_[i]) : (flags & flag) != 0;
      const Ints leaf = load(&all.leaf[i]) + (goesRight & leftLeaves);
      const Ints slot = load(&all.slot[i]);
      const unsigned done = all.descend(i, goesRight, leftLeaves, leaf, kept, count);
      store(&chosen_[arrived], compress(slot, done));
      store(&arrivedLeaf_[arrived], compress(leaf, done));
      arrived += countLanes(done);
    }
    all.count = kept;
    uint32_t* slots = strip_.slots();
    for (size_t i = 0; i < arrived; i++) slots[chosen_[i]] = nodes[arrivedLeaf_[i]].number;
  }

  Travellers travellers_;
  alignas(64) Travellers::Each<uint32_t> test_{};
  alignas(64) Travellers::Each<uint32_t> cell_{};
  alignas(64) Travellers::Each<uint32_t> chosen_{};
  alignas(64) Travellers::Each<uint32_t> arrivedLeaf_{};
  Bins bins_;
  std::span<const uint32_t> sets_;
  Strip strip_;
};

}  // namespace eforest::EFOREST_ISA
