// Decoding: the same walk as encoding, steered by the leaf's number instead of the row. Each node
// on the way narrows the row's box.
#pragma once

#include "core/codec/grown/intersect.h"
#include "core/codec/imported/intersect.h"

namespace eforest::EFOREST_ISA {

template <class Bin>
std::optional<Position> intersectGrown(const GrownTrees& trees, const Codes& codes,
                                       const Bins& boxes) {
  LeafBuffer buffer(trees, codes);
  Prefetcher prefetcher(trees, codes.trees.end, boxes, 2);
  Intersector<Bin, WideReader> wide(trees, boxes, buffer, prefetcher);
  Intersector<Bin, NarrowReader> narrow(trees, boxes, buffer, prefetcher);
  while (buffer.advance()) {
    if (const auto refused = buffer.readCodes()) return refused;
    for (size_t tree = buffer.trees().begin; tree < buffer.trees().end; tree++) {
      throwIfStopped();
      trees.isNarrow(tree) ? narrow.add(tree) : wide.add(tree);
    }
    wide.finish();
    narrow.finish();
  }
  return std::nullopt;
}

inline std::optional<Position> intersect(const GrownTrees& trees, const Binning& /*binning*/,
                                         const Codes& codes, const Bins& boxes) {
  return withBin(boxes, [&]<class Bin>(Bin) { return intersectGrown<Bin>(trees, codes, boxes); });
}

inline std::optional<Position> intersectAny(const Trees& trees, const Binning& binning,
                                            const Codes& codes, const Bins& boxes) {
  return std::visit([&](const auto& kind) { return intersect(kind, binning, codes, boxes); },
                    trees);
}

inline void mergeBoxes(const Bins& boxes, const Bins& others) {
  withBin(boxes, [&, rows = boxes.rows]<class Bin>(Bin) {
    for (size_t line = 0; line < 2 * boxes.columns; line++) {
      Bin* __restrict sides = boxes.line<Bin>(line);
      const Bin* offered = others.line<Bin>(line);
      for (size_t row = 0; row < rows; row++) sides[row] = std::max(sides[row], offered[row]);
    }
  });
}

}  // namespace eforest::EFOREST_ISA
