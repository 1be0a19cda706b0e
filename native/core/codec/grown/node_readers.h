// Fetches the nodes that a batch of cursors stand on, and unpacks them a vector at a time. There is
// a reader for each layout of grown trees.
#pragma once

#include "core/codec/grown/cursor_batch.h"

namespace eforest::EFOREST_ISA {

// The fields of a vector of nodes.
struct Tests {
  Ints column;
  Ints cut;
  Ints leftLeaves;
};

inline Tests unpackWide(const uint64_t* nodes) {
  const Ints first = load(nodes);
  const Ints second = load(nodes + kLanes / 2);
  const auto low = Unsigned(evens(first, second));
  const auto high = Unsigned(odds(first, second));
  return {Ints((low >> 16) | ((high & 3) << 16)), Ints(low & 0xffff), Ints(high >> 2)};
}

class WideReader {
 public:
  static constexpr uint32_t kNodeWords = kWideWords;

  explicit WideReader(const Bins& /*tile*/) {}

  void read(const uint32_t* words, const CursorBatch& cursors) {
    gather(nodes_.data(), cursors.node.data(), cursors.count,
           [words](uint32_t node) { return load<uint64_t>(words + node); });
  }

  auto unpacker() const {
    return [this](size_t i) { return unpackWide(&nodes_[i]); };
  }

  template <class Use>
  void takeLong(const uint32_t* /*words*/, const CursorBatch& /*cursors*/, Use /*use*/) {}

 private:
  alignas(64) CursorBatch::Each<uint64_t> nodes_{};
};

class NarrowReader {
 public:
  static constexpr uint32_t kNodeWords = 1;

  explicit NarrowReader(const Bins& tile) : format_(NodeFormat::of(tile.columns, tile.binBytes)) {}

  void read(const uint32_t* words, const CursorBatch& cursors) {
    gather(nodes_.data(), words, cursors.node.data(), cursors.count);
    store(&nodes_[cursors.count], splat(UINT32_MAX));
  }

  // It holds its masks by value, so that they stay in registers while a loop stores.
  auto unpacker() const {
    return [nodes = nodes_.data(), cutMask = splat(format_.cutMask()),
            testMask = splat(format_.testMask()), cutBits = format_.cutBits,
            testBits = format_.testBits](size_t i) {
      const Ints words = load(nodes + i);
      return Tests{(words & testMask) >> cutBits, words & cutMask,
                   Ints(Unsigned(words) >> testBits)};
    };
  }

  // Calls use(i, split) for each cursor on a long node, which is to move it. From then on that node
  // reads as one with the greatest cut and no left leaves: to go right at it changes nothing.
  template <class Use>
  void takeLong(const uint32_t* words, const CursorBatch& cursors, Use use) {
    auto least = ~Unsigned{};
    for (size_t i = 0; i < cursors.count; i += kLanes) {
      least = smaller(least, load<Unsigned>(&nodes_[i]));
    }
    if (above(splat(1), Ints(least >> format_.testBits)) == 0) return;
    const auto testsAt = unpacker();
    size_t found = 0;
    for (size_t i = 0; i < cursors.count; i += kLanes) {
      const unsigned lanes = above(splat(1), testsAt(i).leftLeaves);
      store(&long_[found], compress(splat(i) + laneNumbers(), lanes));
      found += countLanes(lanes);
    }
    const NodeFormat format = format_;
    for (const uint32_t i : std::span(long_.data(), found)) {
      use(i, format.read(words + cursors.node[i]));
      nodes_[i] = format.cutMask();
    }
  }

 private:
  alignas(64) CursorBatch::Each<uint32_t> nodes_{};
  alignas(64) CursorBatch::Each<uint32_t> long_{};
  NodeFormat format_;
};

}  // namespace eforest::EFOREST_ISA
