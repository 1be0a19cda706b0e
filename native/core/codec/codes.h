// Moves leaves between a caller's row-major codes and the kernels' tree-major strips.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/tree/grown.h"

namespace eforest {

// Narrowed to any code type, this is that type's greatest value.
constexpr uint32_t kLost = UINT32_MAX;

// The part of a matrix of codes that belongs to one run of trees.
struct Codes {
  Matrix matrix;
  size_t firstTree = 0;
  double lost = 0;
};

// Steps through a forest a few trees at a time, and holds every row's leaf in those trees.
class Strip {
 public:
  Strip(const Forest& forest, const Codes& codes);

  // Moves to the next trees. False when there are none.
  bool advance();

  size_t trees() const { return trees_.size(); }
  uint32_t leafCount(size_t tree) const { return forest_.leaves[trees_.begin + tree]; }
  // That of the following tree, which may lie past the strip, or 0 at the forest's end.
  uint32_t nextLeafCount(size_t tree) const {
    return trees_.begin + tree + 1 < forest_.leaves.size() ? leafCount(tree + 1) : 0;
  }
  // The strip's nodes can be indexed by int32.
  const Node* nodes() const { return nodes_; }
  uint32_t root(size_t tree) const { return roots_[tree]; }

  // A slot is tree * pitch + row. The pitch is a power of two, so a mask gives the row.
  uint32_t* slots() { return leaves_.data(); }
  uint32_t firstSlot(size_t tree) const { return tree * pitch_; }
  uint32_t rowMask() const { return pitch_ - 1; }

  void writeCodes() const;
  // Returns the first entry that is neither lost nor a leaf of its tree.
  std::optional<Cell> readCodes();

 private:
  template <class Code>
  void writeBlock(Code* codes, Range rows) const;

  Forest forest_;
  Codes codes_;
  size_t pitch_ = 1;
  size_t capacity_;
  Range trees_;
  const Node* nodes_;
  std::vector<uint32_t> roots_{0};
  std::vector<uint32_t> leaves_;
};

}  // namespace eforest
