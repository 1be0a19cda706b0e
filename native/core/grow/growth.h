// What the growers are given, and the draws that decide which rows and columns a tree sees.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/binning/binning.h"
#include "core/grow/tree_writer.h"

namespace eforest {

// About what stays in L2 beside the rest of a pass.
constexpr size_t kCachedBytes = size_t{1} << 19;

// A column outgrows the cache, while a whole row takes a cache line or two. Random trees then want
// the bins by row too.
constexpr bool isTall(size_t rows, size_t columns, size_t binBytes) {
  return rows * binBytes > kCachedBytes && columns * binBytes <= 128;
}

struct Growth {
  Bins bins;

  // The columns that are not constant over all rows.
  std::span<const uint32_t> varying;
  const uint32_t* missingRows = nullptr;
  uint64_t seed = 0;
  uint32_t maxDepth = UINT32_MAX;
  uint32_t minLeaf = 1;
  size_t rowsPerTree = 0;

  // Random trees: as findDuplicates sets it.
  const uint32_t* duplicateOf = nullptr;

  // Supervised trees: a class number or a target for each row.
  // Rows are sorted by class, so that a node reads only its own classes' part of each column.
  const double* targets = nullptr;
  bool regress = false;

  // The bins again, row-major. Random trees can do without.
  const void* binsByRow = nullptr;

  uint64_t treeSeed(size_t tree) const { return hash(hash(seed, 0), tree); }
  uint64_t forestSeed() const { return hash(seed, 1); }
  bool maySplit(uint32_t rows, uint32_t depth) const {
    return rows >= 2 * minLeaf && depth < maxDepth;
  }
};

// A random tree's rows, ascending, with one row for each group of alike ones.
void drawDistinctRows(const Growth& growth, Random& random, std::vector<uint32_t>& rows);

// Every node of a random tree that is still unsplit in pass p tries that tree's column p, so one
// cached column serves the whole pass. Within a tree the columns are independent and uniform, as
// the method asks. Across trees they are dealt out in turn, so that no column is left with few
// cuts by chance; that lowers the error.
class ColumnSequences {
 public:
  explicit ColumnSequences(const Growth& growth);
  uint32_t column(size_t tree, size_t pass) const;

 private:
  std::span<const uint32_t> columns_;
  uint64_t seed_;
  std::array<uint32_t, 256> strides_{};
};

}  // namespace eforest
