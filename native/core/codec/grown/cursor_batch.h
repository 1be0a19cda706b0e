// Below a tree's top, each pair of a row and a tree has a cursor. A batch of them goes down
// together, one level a pass, so that their cache misses overlap and no branch depends on where one
// goes. A cursor that reaches its leaf gives its place to the next.
#pragma once

#include "core/codec/grown/cross_top.h"

namespace eforest::EFOREST_ISA {

struct Cursor {
  uint32_t node;
  // Under the node.
  uint32_t leaves;
  // Encoding: the first leaf under the node. Decoding: the leaf sought, counted from that one.
  uint32_t leaf;
  uint32_t slot;
};

// The Split of each of a vector of cursors.
struct Splits {
  Ints column;
  Ints cut;
  Ints leftLeaves;
  Ints leftStep;
  Ints rightStep;
};

class CursorBatch {
 public:
  static constexpr size_t kMostCursors = 512;
  static constexpr size_t kCachedCursors = 128;
  template <class T>
  using Each = std::array<T, kMostCursors + kLanes>;

  // Many rows find their tree in L2, and with few cursors its lines stay in L1 from pass to pass.
  // Few rows wait for memory, and the more cursors wait together, the better.
  explicit CursorBatch(size_t rows) : capacity_(rows < kBlockRows ? kMostCursors : kCachedCursors) {
    reset();
  }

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

  // Moves each cursor down a level. For the vector from i on, turn(i, splitsAt(i)) updates `leaf`
  // and says which go right. Gives the places of those that have reached their leaves.
  template <class SplitsAt, class Turn>
  std::span<const uint32_t> descend(SplitsAt splitsAt, Turn turn) {
    size_t arrived = 0;
    Ints places = laneNumbers();
    for (size_t i = 0, total = count; i < total; i += kLanes, places += kLanes) {
      const Splits splits = splitsAt(i);
      const Ints goesRight = turn(i, splits);
      const Ints below = goesRight ? load(&leaves[i]) - splits.leftLeaves : splits.leftLeaves;
      const auto step = Unsigned(goesRight ? splits.rightStep : splits.leftStep);
      store(&node[i], load<Unsigned>(&node[i]) + step);
      store(&leaves[i], below);
      const unsigned lanes = above(splat(2), below);
      store(&vacant_[arrived], compress(places, lanes));
      arrived += countLanes(lanes);
    }
    while (arrived > 0 && vacant_[arrived - 1] >= count) arrived--;
    vacancies_ = arrived;
    return {vacant_.data(), arrived};
  }

  alignas(64) Each<uint32_t> node{};
  alignas(64) Each<uint32_t> leaves{};
  alignas(64) Each<uint32_t> leaf{};
  alignas(64) Each<uint32_t> slot{};
  // During a pass, the first so many places all hold cursors. The rest of their last vector has
  // nodes that may be read.
  size_t count = 0;

 private:
  void reset() {
    count = vacancies_ = capacity_;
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
    std::fill_n(&node[count], kLanes, node[0]);
  }

  size_t capacity_;
  // In ascending order.
  alignas(64) Each<uint32_t> vacant_{};
  size_t vacancies_ = 0;
};

}  // namespace eforest::EFOREST_ISA
