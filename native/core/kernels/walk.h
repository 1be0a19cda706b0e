// Encoding: sends binned rows down the trees.
#pragma once

#include "core/kernels/crown.h"
#include "core/kernels/travellers.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class Walker {
 public:
  Walker(const Forest& forest, const Bins& bins, const Codes& codes)
      : bins_(bins), strip_(forest, codes) {}

  void run() {
    while (strip_.advance()) {
      for (size_t tree = 0; tree < strip_.trees(); tree++) walkTree(tree);
      while (travellers_.count > 0) pass();
      strip_.writeCodes();
    }
  }

 private:
  void walkTree(size_t tree) {
    const uint32_t leaves = strip_.leafCount(tree);
    const uint32_t firstSlot = strip_.firstSlot(tree);
    if (leaves <= 1) {
      std::fill_n(strip_.slots() + firstSlot, bins_.rows, leaves == 0 ? kLost : 0);
      return;
    }
    const bool crowned = Crown::pays(bins_.rows, leaves);
    if (crowned) {
      prefetchTree(strip_.nodes() + strip_.root(tree), leaves, bins_.rows);
      crown_.find(strip_.nodes(), strip_.root(tree), leaves);
    }
    for (size_t first = 0; first < bins_.rows; first += kCrownBlockRows) {
      const Range rows{first, std::min(first + kCrownBlockRows, bins_.rows)};
      if (crowned) {
        crossCrown(rows, firstSlot);
      } else {
        for (size_t row = rows.begin; row < rows.end; row++) {
          travellers_.add(strip_.root(tree), leaves, 0, firstSlot + row);
        }
      }
      while (travellers_.count > Travellers::kEnough) pass();
    }
  }

  // A row holds the first exit under the node that it has reached.
  void crossCrown(Range rows, uint32_t firstSlot) {
    const size_t count = rows.size();
    alignas(64) std::array<Bin, kCrownBlockRows> exits{};
    for (const Crown::Fork fork : crown_.forks()) {
      const Bin* bins = bins_.line<Bin>(fork.column) + rows.begin;
      const Bin cut = fork.cut;
      for (size_t i = 0; i < count; i++) {
        exits[i] = (exits[i] == fork.first) & (bins[i] > cut) ? fork.middle : exits[i];
      }
    }
    uint32_t* slots = strip_.slots();
    for (size_t i = 0; i < count; i++) {
      const Crown::Subtree below = crown_.exits()[exits[i]];
      const uint32_t slot = firstSlot + rows.begin + i;
      slots[slot] = below.firstLeaf;
      travellers_.add(below.root, below.leaves, below.firstLeaf, slot);
    }
  }

  void pass() {
    Travellers& all = travellers_;
    const size_t count = all.count;
    const uint32_t stride = bins_.stride;
    const uint32_t rowMask = strip_.rowMask();
    all.readNodes(strip_.nodes());
    for (size_t i = 0; i < count; i++) cell_[i] = all.column[i] * stride + (all.slot[i] & rowMask);
    gather(bin_.data(), bins_.line<Bin>(0), cell_.data(), count);

    size_t kept = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i += kLanes) {
      const Ints goesRight = load(&bin_[i]) > load(&all.cut[i]);
      const Ints leaf = load(&all.leaf[i]) + (goesRight & load(&all.left[i]));
      const Ints slot = load(&all.slot[i]);
      const unsigned done = all.descend(i, goesRight, leaf, kept);
      store(&arrivedSlot_[arrived], compress(slot, done));
      store(&arrivedLeaf_[arrived], compress(leaf, done));
      arrived += countLanes(done);
    }
    all.count = kept;
    uint32_t* slots = strip_.slots();
    for (size_t i = 0; i < arrived; i++) slots[arrivedSlot_[i]] = arrivedLeaf_[i];
  }

  Travellers travellers_;
  alignas(64) Travellers::Each<uint32_t> cell_{};
  alignas(64) Travellers::Each<uint32_t> bin_{};
  alignas(64) Travellers::Each<uint32_t> arrivedSlot_{};
  alignas(64) Travellers::Each<uint32_t> arrivedLeaf_{};
  Bins bins_;
  Strip strip_;
  Crown crown_;
};

}  // namespace eforest::EFOREST_ISA
