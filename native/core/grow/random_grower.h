// Completely random trees. Where one column of all rows outgrows the cache, each node that has
// become small is taken aside, and finished on a copy of just its own rows.
#pragma once

#include "core/grow/levels.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
class RandomGrower {
 public:
  explicit RandomGrower(const Growth& growth)
      : growth_(growth), sequences_(growth), whole_(growth), subtree_(growth) {}

  std::span<const Node> grow(size_t tree) {
    tree_ = tree;
    random_ = Random(growth_.treeSeed(tree));
    drawDistinctRows(growth_, random_, whole_.rows());
    const uint32_t rows = whole_.rows().size();
    draft_.assign(rows - 1, Node{0});
    whole_.start(growth_.bins, {0, rows, 0}, draft_.data());
    for (size_t pass = 0; !whole_.isDone(); pass++) {
      if (growth_.binsByRow != nullptr) finishSmallNodes(pass);
      runPass(whole_, pass);
    }
    return draft_;
  }

 private:
  static constexpr size_t kRowsAhead = 48;

  void runPass(Levels<Bin>& levels, size_t pass) {
    levels.pass(sequences_.column(tree_, pass), sequences_.column(tree_, pass + 1), random_.bits());
  }

  void finishSmallNodes(size_t firstPass) {
    whole_.closeIf([&](OpenNode open, const uint32_t* rows) {
      if (open.rows * growth_.bins.columns * sizeof(Bin) > kCachedBytes) return false;
      subtree_.start(copyRows({rows, open.rows}), open, draft_.data());
      for (size_t pass = firstPass; !subtree_.isDone(); pass++) runPass(subtree_, pass);
      return true;
    });
  }

  // The copy is row-major: its columns start one bin apart, and have no length worth fetching.
  Bins copyRows(std::span<const uint32_t> rows) {
    const size_t columns = growth_.bins.columns;
    const auto* byRow = static_cast<const Bin*>(growth_.binsByRow);
    copy_.resize(kCachedBytes / sizeof(Bin));
    std::vector<uint32_t>& places = subtree_.rows();
    places.resize(rows.size());
    for (size_t i = 0; i < rows.size(); i++) {
      const Bin* ahead = byRow + rows[std::min(i + kRowsAhead, rows.size() - 1)] * columns;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + columns - 1);
      places[i] = i * columns;
      std::copy_n(byRow + rows[i] * columns, columns, &copy_[i * columns]);
    }
    return {
        .data = copy_.data(), .binBytes = sizeof(Bin), .rows = 0, .columns = columns, .stride = 1};
  }

  const Growth& growth_;
  ColumnSequences sequences_;
  size_t tree_ = 0;
  Random random_{0};
  std::vector<Node> draft_;
  Levels<Bin> whole_;
  Levels<Bin> subtree_;
  std::vector<Bin> copy_;
};

}  // namespace eforest::EFOREST_ISA
