// Finds the rows whose bins equal an earlier row's. No cut can part those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/binning/binning.h"

namespace eforest {

struct DuplicateSearch {
  Bins bins;

  std::span<const uint32_t> hashes;
  // Alike rows have one hash, so each of `parts` searches can take the hashes of one part.
  uint32_t part = 0;
  uint32_t parts = 1;
};

// Sets duplicateOf[row] to 1 + the first alike row where there is one, and returns how many it set.
size_t findDuplicates(const DuplicateSearch& search, uint32_t* duplicateOf);

}  // namespace eforest
