// Below a tree's top, each pair of a row and a tree has a cursor. A batch of them goes down
// together, one level a pass, so that their cache misses overlap and no branch depends on where one
// goes. A cursor that reaches its leaf gives its place to the next.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

struct Cursor {
  uint32_t node;
  // Under the node.
  uint32_t leaves;
  // Encoding: the first leaf under the node. Decoding: the leaf sought, counted from that one.
  uint32_t leaf;
  uint32_t slot;
};

#ifndef KCAP
#define KCAP 128
#endif
class CursorBatch {
 public:
  // With more, a node's cache line would leave L1 before the next pass needs it again.
  static constexpr size_t kCapacity = KCAP;
  template <class T>
  using Each = std::array<T, kCapacity + kLanes>;

  CursorBatch() { reset(); }

  // Takes in cursorOf(row) for each row, unless that already stands on a leaf.
  template <class CursorOf, class Pass>
  void add(Range rows, CursorOf cursorOf, Pass pass) {
    for (size_t row = rows.begin; row < rows.end;) {
      while (vacancies_ == 0) pass();
      size_t vacancies = vacancies_;
      for (; row < rows.end && vacancies > 0; row++) {
        const Cursor cursor = cursorOf(row);
        put(vacant_[vacancies - 1], cursor);
        vacancies -= cursor.leaves > 1;
      }
      vacancies_ = vacancies;
    }
  }

  template <class Pass>
  void finish(Pass pass) {
    for (closeGaps(); count > 0; closeGaps()) pass();
    reset();
  }

  // Moves each cursor down a level, as turnAt(i) says for the vector from i on. Gives the places of
  // those that have reached their leaves.
  struct Turn {
    Ints goesRight;
    Ints leftLeaves;
  };
  template <uint32_t NodeSize, class TurnAt>
  std::span<const uint32_t> descend(TurnAt turnAt) {
    size_t arrived = 0;
    Ints places = laneNumbers();
    for (size_t i = 0, total = count; i < total; i += kLanes, places += kLanes) {
      const auto [goesRight, leftLeaves] = turnAt(i);
      const Ints below = goesRight ? load(&leaves[i]) - leftLeaves : leftLeaves;
      store(&node[i], load(&node[i]) + (goesRight ? leftLeaves : splat(1)) * NodeSize);
      store(&leaves[i], below);
      const unsigned lanes = above(splat(2), below);
      store(&vacant_[arrived], compress(places, lanes));
      arrived += countLanes(lanes);
    }
    while (arrived > 0 && vacant_[arrived - 1] >= count) arrived--;
    vacancies_ = arrived;
    return {vacant_.data(), arrived};
  }

  // Moves one cursor down, and gives the leaves that it passed on its left.
  uint32_t descendOne(size_t i, const Split& split, bool goesRight) {
    const uint32_t mask = -static_cast<uint32_t>(goesRight);
    const uint32_t left = split.leftLeaves;
    node[i] += split.leftStep + ((split.rightStep - split.leftStep) & mask);
    leaves[i] = left ^ ((left ^ (leaves[i] - left)) & mask);
    return left & mask;
  }

  alignas(64) Each<uint32_t> node{};
  alignas(64) Each<uint32_t> leaves{};
  alignas(64) Each<uint32_t> leaf{};
  alignas(64) Each<uint32_t> slot{};
  // During a pass, the first so many places all hold cursors.
  size_t count = 0;

 private:
  void reset() {
    count = vacancies_ = kCapacity;
    std::iota(vacant_.begin(), vacant_.end(), 0);
  }

  void put(size_t i, Cursor cursor) {
    node[i] = cursor.node;
    leaves[i] = cursor.leaves;
    leaf[i] = cursor.leaf;
    slot[i] = cursor.slot;
  }

  void closeGaps() {
    while (vacancies_ > 0) {
      count--;
      put(vacant_[--vacancies_], {node[count], leaves[count], leaf[count], slot[count]});
    }
  }

  // In ascending order.
  alignas(64) Each<uint32_t> vacant_{};
  size_t vacancies_ = 0;
};

}  // namespace eforest::EFOREST_ISA
