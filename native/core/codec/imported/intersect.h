// Decoding with other libraries' trees. Their boxes are too irregular for vectors.
#pragma once

namespace eforest::EFOREST_ISA {

inline std::optional<Position> intersect(const ImportedTrees& trees, const Binning& binning,
                                         const Codes& codes, const Bins& memory) {
  const ImportedBoxes boxes(binning, memory.data);
  for (LeafBuffer buffer(trees, codes); buffer.advance();) {
    if (const auto refused = buffer.readCodes()) return refused;
    for (size_t tree = buffer.trees().begin; tree < buffer.trees().end; tree++) {
      if (trees.leaves[tree] == 0) continue;
      throwIfStopped();
      const uint32_t* numbers = buffer.slots() + buffer.firstSlot(tree);
      for (size_t row = 0; row < memory.rows; row++) {
        if (numbers[row] == kLost) continue;
        const uint32_t rank = trees.rankOf(tree, numbers[row]);
        if (rank == kLost) return Position{row, tree};
        trees.narrowToLeaf(tree, rank, binning, boxes, row);
      }
    }
  }
  return std::nullopt;
}

}  // namespace eforest::EFOREST_ISA
