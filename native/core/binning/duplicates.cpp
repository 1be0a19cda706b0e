#include "core/binning/duplicates.h"

#include <vector>

#include "core/base/random.h"

namespace eforest {
namespace {

template <class Bin>
bool areAlike(const DuplicateSearch& search, size_t a, size_t b) {
  if (search.hashes[a] != search.hashes[b]) return false;
  for (size_t column = 0; column < search.bins.columns; column++) {
    const Bin* bins = search.bins.line<Bin>(column);
    if (bins[a] != bins[b]) return false;
  }
  return true;
}

}  // namespace

size_t findDuplicates(const DuplicateSearch& search, uint32_t* duplicateOf) {
  std::vector<uint32_t> rows;
  for (size_t row = 0; row < search.hashes.size(); row++) {
    if (below(search.hashes[row] * kGoldenRatio, search.parts) == search.part) rows.push_back(row);
  }
  const auto alike = search.bins.binBytes == 1 ? areAlike<uint8_t> : areAlike<uint16_t>;
  std::vector<uint32_t> seen(2 * rows.size());  // Open addressing on 1 + row.
  size_t duplicates = 0;
  for (const uint32_t row : rows) {
    size_t at = below(hash(0, search.hashes[row]), seen.size());
    while (seen[at] != 0 && !alike(search, seen[at] - 1, row)) at = (at + 1) % seen.size();
    if (seen[at] == 0) {
      seen[at] = row + 1;
    } else {
      duplicateOf[row] = seen[at];
      duplicates++;
    }
  }
  return duplicates;
}

}  // namespace eforest
