// Cuts a node of a random tree down to its leaves, level by level. The rows of the nodes that are
// still open lie back to back in one array, so a pass is a few flat loops whatever the tree's
// shape.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

struct OpenNode {
  uint32_t node;
  uint32_t rows;
  uint32_t depth;
};

template <class Bin>
class Levels {
 public:
  explicit Levels(const Growth& growth) : growth_(growth) {}

  // The places of the first node's rows in a line of the bins. Fill this before `start`.
  std::vector<uint32_t>& rows() { return rows_; }

  void start(const Bins& source, OpenNode first, Node* draft) {
    source_ = source;
    draft_ = draft;
    // Whole vectors are read and written past the last row, and one node past the last open one.
    for (auto* array : {&rows_, &nextRows_, &bins_}) array->resize(first.rows + kLanes);
    for (auto* array : {&open_, &nextOpen_}) array->resize(first.rows / 2 + 1);
    cuts_.resize(open_.size());
    open_[0] = first;
    openCount_ = growth_.maySplit(first.rows, first.depth) ? 1 : 0;
    openRows_ = first.rows;
    passes_ = 0;
  }

  bool isDone() const { return openCount_ == 0; }

  void pass(uint32_t column, uint32_t nextColumn, uint64_t seed) {
    throwIfStopped();
    // Distinct rows differ in some column, so each node is split sooner or later. With a least size
    // for leaves that no longer holds, and nodes are checked from time to time.
    if (growth_.minLeaf > 1 && ++passes_ % std::max<size_t>(growth_.varying.size(), 16) == 0) {
      closeIf(
          [this](OpenNode open, const uint32_t* rows) { return !isSplittable(rows, open.rows); });
    }
    gather(bins_.data(), source_.line<Bin>(column), rows_.data(), openRows_);
    findCutRanges(nextColumn);
    drawCuts(column, seed);
    split(column);
  }

  template <class Closes>
  void closeIf(Closes closes) {
    const uint32_t* rows = rows_.data();
    const std::span<const OpenNode> candidates(open_.data(), openCount_);
    openCount_ = openRows_ = 0;
    for (const OpenNode open : candidates) {
      if (!closes(open, rows)) {
        std::memmove(&rows_[openRows_], rows, open.rows * sizeof *rows);
        open_[openCount_++] = open;
        openRows_ += open.rows;
      }
      rows += open.rows;
    }
  }

 private:
  // A cut in [low, high) leaves enough rows on both sides.
  struct CutRange {
    uint32_t low;
    uint32_t high;
  };

  static constexpr uint32_t kNoCut = 0xffff;

  CutRange findCutRange(const uint32_t* bins, uint32_t rows) {
    if (growth_.minLeaf > 1) return findCutRangeByRank(bins, rows);
    Ints low = laneNumbers() < splat(rows) ? load(bins) : splat(bins[0]);
    Ints high = low;
    for (size_t i = kLanes; i < rows; i += kLanes) {
      const Ints lanes = load(bins + std::min(i, rows - kLanes));
      low = lanes < low ? lanes : low;
      high = lanes > high ? lanes : high;
    }
    return {static_cast<uint32_t>(least(low)), static_cast<uint32_t>(greatest(high))};
  }

  CutRange findCutRangeByRank(const uint32_t* bins, uint32_t rows) {
    ranked_.assign(bins, bins + rows);
    const auto low = ranked_.begin() + (growth_.minLeaf - 1);
    const auto high = ranked_.end() - growth_.minLeaf;
    std::nth_element(ranked_.begin(), low, ranked_.end());
    std::nth_element(low + 1, high, ranked_.end());
    return {*low, *high};
  }

  void findCutRanges(uint32_t nextColumn) {
    // Meanwhile, fetch the next pass's column if it fits the cache and the rows touch most of it.
    const size_t columnBytes = source_.rows * sizeof(Bin);
    const auto* ahead = reinterpret_cast<const char*>(source_.line<Bin>(nextColumn));
    const bool fetches = columnBytes <= std::min(openRows_ * 64, kCachedBytes);
    const char* const aheadEnd = ahead + (fetches ? columnBytes : 0);
    const uint32_t* bins = bins_.data();
    uint32_t* ranges = cuts_.data();
    for (const OpenNode& open : std::span(open_.data(), openCount_)) {
      const auto [low, high] = findCutRange(bins, open.rows);
      *ranges++ = low | (high << 16);
      bins += open.rows;
      if (ahead < aheadEnd) __builtin_prefetch(std::exchange(ahead, ahead + 64), 0, 2);
    }
    for (; ahead < aheadEnd; ahead += 64) __builtin_prefetch(ahead, 0, 2);
  }

  void drawCuts(uint32_t column, uint64_t seed) {
    const bool hasMissing = growth_.missingRows[column] > 0;
    uint32_t* cuts = cuts_.data();
    for (uint32_t i = 0, count = openCount_; i < count; i++) {
      const uint32_t low = cuts[i] & 0xffff;
      const uint32_t high = cuts[i] >> 16;
      // Missing rows are parted first: a uniform cut would rarely do it.
      const uint32_t choices = hasMissing && low == 0 ? 1 : high - low;
      const uint32_t cut = low + ((uint64_t{narrowHash(seed, i)} * choices) >> 32);
      cuts[i] = low < high ? cut : kNoCut;
    }
  }

  // Copies the rows on one side of the cut, and returns their count.
  template <bool Right>
  static uint32_t copySide(const uint32_t* rows, const uint32_t* bins, uint32_t count, uint32_t cut,
                           uint32_t* to) {
    uint32_t copied = 0;
    const auto copyVector = [&](size_t i, unsigned present) {
      const unsigned right = above(load(bins + i), splat(cut));
      const unsigned side = (Right ? right : ~right) & present;
      store(to + copied, compress(load(rows + i), side));
      copied += countLanes(side);
    };
    size_t i = 0;
    for (; i + kLanes < count; i += kLanes) copyVector(i, firstLanes(kLanes));
    copyVector(i, (1U << (count - i)) - 1);
    return copied;
  }

  // A node without a cut sends all its rows left, and stays open as it was.
  void split(uint32_t column) {
    const uint32_t leastRows = 2 * growth_.minLeaf;
    const uint32_t maxDepth = growth_.maxDepth;
    const uint32_t* rows = rows_.data();
    const uint32_t* bins = bins_.data();
    const uint32_t* cuts = cuts_.data();
    uint32_t* nextRows = nextRows_.data();
    OpenNode* nextOpen = nextOpen_.data();
    Node* draft = draft_;
    for (const OpenNode open : std::span(open_.data(), openCount_)) {
      const uint32_t cut = *cuts++;
      const uint32_t isSplit = cut != kNoCut;
      const uint32_t depth = open.depth + isSplit;

      const uint32_t left = copySide<false>(rows, bins, open.rows, cut, nextRows);
      const uint32_t leftOpens = (left >= leastRows) & (depth < maxDepth);
      *nextOpen = {open.node + isSplit, left, depth};
      nextOpen += leftOpens;
      nextRows += left & -leftOpens;

      const uint32_t right = copySide<true>(rows, bins, open.rows, cut, nextRows);
      const uint32_t rightOpens = (right >= leastRows) & (depth < maxDepth);
      *nextOpen = {open.node + left, right, depth};
      nextOpen += rightOpens;
      nextRows += right & -rightOpens;

      draft[open.node].bits = Node::make(column, cut, left).bits & -uint64_t{isSplit};
      rows += open.rows;
      bins += open.rows;
    }
    openCount_ = nextOpen - nextOpen_.data();
    openRows_ = nextRows - nextRows_.data();
    open_.swap(nextOpen_);
    rows_.swap(nextRows_);
  }

  bool isSplittable(const uint32_t* rows, uint32_t count) {
    for (const uint32_t column : growth_.varying) {
      gather(bins_.data(), source_.line<Bin>(column), rows, count);
      const auto [low, high] = findCutRange(bins_.data(), count);
      if (low < high) return true;
    }
    return false;
  }

  const Growth& growth_;
  Bins source_;
  Node* draft_ = nullptr;
  size_t passes_ = 0;
  std::vector<OpenNode> open_;
  std::vector<OpenNode> nextOpen_;
  std::vector<uint32_t> cuts_;  // Each open node's range of cuts, then its cut.
  size_t openCount_ = 0;
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> nextRows_;
  std::vector<uint32_t> bins_;
  size_t openRows_ = 0;
  std::vector<uint32_t> ranked_;
};

}  // namespace eforest::EFOREST_ISA
