// Fetches the nodes that a batch of cursors stand on. There is a reader for each layout of grown
// trees. Its `read` calls use(splitsAt), and splitsAt(i) unpacks the vector of nodes from i on.
#pragma once

#include "core/codec/grown/cursor_batch.h"

namespace eforest::EFOREST_ISA {

// `size` is that of one node, in the unit that cursors count in.
inline Splits unpackWide(const uint64_t* nodes, int32_t size) {
  const Ints first = load(nodes);
  const Ints second = load(nodes + kLanes / 2);
  const auto low = Unsigned(evens(first, second));
  const auto high = Unsigned(odds(first, second));
  const auto leftLeaves = Ints(high >> 2);
  return {Ints((low >> 16) | ((high & 3) << 16)), Ints(low & 0xffff), leftLeaves, splat(size),
          Ints(Unsigned(leftLeaves) * size)};
}

inline void gatherPairs(uint64_t* to, const uint32_t* words, const uint32_t* at, size_t count) {
  gather(to, at, count, [words](uint32_t word) { return load<uint64_t>(words + word); });
}

class WideReader {
 public:
  void expect(NodeFormat /*none*/) {}

  template <class Use>
  void read(const uint32_t* words, const CursorBatch& cursors, Use use) {
    gatherPairs(nodes_.data(), words, cursors.node.data(), cursors.count);
    use([this](size_t i) { return unpackWide(&nodes_[i], kWideWords); });
  }

 private:
  alignas(64) CursorBatch::Each<uint64_t> nodes_{};
};

class NarrowReader {
 public:
  void expect(NodeFormat format) { format_ = format; }

  template <class Use>
  void read(const uint32_t* words, const CursorBatch& cursors, Use use) {
    const size_t count = cursors.count;
    auto least = ~Unsigned{};
    for (size_t i = 0; i < count; i += kLanes) {
      const Unsigned nodes = gatherLanes(words, &cursors.node[i]);
      store(&nodes_[i], nodes);
      least = smaller(least, nodes);
    }
    // The format is copied, so that it stays in registers while a loop stores.
    const auto shortAt = [this, format = format_](size_t i) {
      const auto nodes = load<Unsigned>(&nodes_[i]);
      const auto leftLeaves = Ints(nodes >> format.testBits);
      return Splits{Ints((nodes & format.testMask()) >> format.cutBits),
                    Ints(nodes & format.cutMask()), leftLeaves, splat(1), leftLeaves};
    };
    // Below a top there seldom is a long node.
    if (above(splat(1), Ints(least >> format_.testBits)) == 0) return use(shortAt);

    // A short node may be a tree's last word, so nothing after it is read.
    for (size_t i = 0; i < count; i += kLanes) {
      store(&restAt_[i], (load<Unsigned>(&cursors.node[i]) + 1) & (shortAt(i).leftLeaves == 0));
    }
    gatherPairs(rest_.data(), words, restAt_.data(), count);
    use([this, shortAt](size_t i) {
      const auto [column, cut, left, leftStep, rightStep] = shortAt(i);
      const Ints first = load(&rest_[i]);
      const Ints second = load(&rest_[i + kLanes / 2]);
      const Ints isLong = left == 0;
      return Splits{column, cut, isLong ? evens(first, second) : left,
                    isLong ? splat(kLongWords) : leftStep,
                    isLong ? odds(first, second) : rightStep};
    });
  }

 private:
  alignas(64) CursorBatch::Each<uint32_t> nodes_{};
  // The two further words of long nodes, and where they lie.
  alignas(64) CursorBatch::Each<uint64_t> rest_{};
  alignas(64) CursorBatch::Each<uint32_t> restAt_{};
  NodeFormat format_;
};

}  // namespace eforest::EFOREST_ISA
