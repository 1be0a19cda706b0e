// Other libraries' trees need more than `bin <= cut`: sets, missing values that go right, and more
// cuts than two bytes can count. They get a second kind of node, so that ours stay small.
//
// Their bins take four bytes. Bin 0 is always missing, and step s is bin s + 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/binning/binning.h"
#include "core/codec/codes.h"
#include "core/tree/grown.h"

namespace eforest {

// A tree of n leaves is n of these, so the last holds only a number.
struct GeneralNode {
  // In place of a cut it holds the flags below.
  Node node;
  // The greatest bin that goes left, or the first word of a set that has a 1 for each bin that goes
  // right. Neither speaks for a missing value or the sentinel.
  uint32_t test;
  // What codes call the leaf whose rank is this record's place.
  uint32_t number;

  static constexpr uint32_t kMissingGoesRight = 1;
  static constexpr uint32_t kSentinelGoesRight = 2;
  static constexpr uint32_t kIsSet = 4;
};

static_assert(sizeof(GeneralNode) == 2 * sizeof(Node));

inline const GeneralNode* asGeneral(const Node* nodes) {
  return reinterpret_cast<const GeneralNode*>(nodes);
}

constexpr size_t setWords(const Column& column) {
  return column.domain == Domain::kCategory ? column.steps / 32 + 1 : 0;
}

// What general nodes refer to.
struct GeneralTests {
  Binning binning;
  std::span<const uint32_t> sets;
  // A number that some nodes take for missing, and for each column its bin, or 0 if it has none.
  double sentinel = 0;
  const uint32_t* sentinelBin = nullptr;
};

// What a box allows in one column. Zeros allow everything.
class GeneralSide {
 public:
  static constexpr size_t kHeadWords = 3;

  explicit GeneralSide(uint32_t* words) : words_(words) {}

  uint32_t low() const { return words_[0]; }
  uint32_t high() const { return ~words_[1]; }
  bool allowsMissing() const { return (words_[2] & GeneralNode::kMissingGoesRight) == 0; }
  bool allowsSentinel() const { return (words_[2] & GeneralNode::kSentinelGoesRight) == 0; }
  // For categories.
  bool setAllows(uint32_t bin) const {
    return ((words_[kHeadWords + bin / 32] >> (bin % 32)) & 1) == 0;
  }

  void narrow(const GeneralNode& by, bool goesRight, const GeneralTests& tests);

 private:
  uint32_t* words_;
};

// Row after row. Column c's side starts at word sideStart[c] of its row.
struct GeneralBoxes {
  uint32_t* words = nullptr;
  size_t rows = 0;
  std::span<const uint32_t> sideStart;

  GeneralSide side(size_t row, size_t column) const {
    return GeneralSide(words + row * sideStart.back() + sideStart[column]);
  }
};

// `ranks` gives, tree after tree, the rank of the leaf with each number, or kLost where no leaf has
// it. Returns the first entry that is no leaf of its tree.
std::optional<Cell> intersectGeneral(const Forest& forest, const uint32_t* ranks,
                                     const GeneralTests& tests, const Codes& codes,
                                     const GeneralBoxes& boxes);

// Whether every walk stays inside the tree and its tests, and the leaves' numbers are distinct and
// below `numbers`.
bool isSound(std::span<const GeneralNode> tree, uint32_t numbers, const GeneralTests& tests);

}  // namespace eforest
