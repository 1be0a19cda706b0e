#include "core/tree/grown.h"

namespace eforest {

bool GrownTrees::isValid(size_t tree, const Binning& binning) const {
  if (isNarrow(tree)) {
    const size_t words = bytesOf(tree).size() / sizeof(uint32_t);
    return words > 0 && isValidNarrow({wordsOf(tree), words}, leaves[tree], binning);
  }
  return isWellFormed(wide().root(tree),
                      [&binning](NodeTest test) { return binning.hasCut(test.column, test.cut); });
}

}  // namespace eforest
