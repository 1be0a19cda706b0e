// The loops where the time goes. They are written once, in kernels/, and compiled for each
// instruction set in isa/. Every set gives the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/matrix.h"
#include "core/binning/binning.h"
#include "core/codec/codes.h"
#include "core/estimate/estimators.h"
#include "core/grow/growth.h"
#include "core/tree/grown.h"
#include "core/tree/imported.h"

namespace eforest {

// The kernels address a tile of bins or boxes with int32.
constexpr size_t kMaxTileCells = INT32_MAX;
constexpr size_t kMaxTileRows = size_t{1} << 20;

// Values of one column that encode, but that training never saw.
struct Surprise {
  enum class Kind : uint8_t { kMissing, kOutside };
  Kind kind;
  Cell first;
  size_t rows;
};

struct BinReport {
  std::vector<Surprise> surprises;
  // An infinity, or an integer past ±2^53. Binning stops at it.
  std::optional<Cell> refused;
};

enum class Value : uint8_t { kMean, kMedian, kMidpoint, kMin, kMax };

struct Picking {
  Binning binning;
  Tallies tallies;
  Value value = Value::kMean;
};

struct Kernels {
  BinReport (*bin)(const Binning&, const Matrix& rows, const Bins&);
  void (*hashRows)(const Bins&, size_t columns, uint32_t* hashes);
  void (*reorderRows)(const Bins&, size_t columns, const uint32_t* order);
  void (*copyByRow)(const Bins&, size_t columns, void* binsByRow);
  void (*grow)(const Growth&, Grove&);
  void (*walk)(const Forest&, const Bins&, const Codes&);
  // Narrows the boxes. Returns the first entry that is no leaf of its tree.
  std::optional<Cell> (*intersect)(const Forest&, const Codes&, const Bins& boxes);
  // Narrows the boxes by those that other trees gave for the same rows.
  void (*merge)(const Bins& boxes, const Bins& others, size_t columns);
  // Returns a cell whose interval is empty, if there is one.
  std::optional<Cell> (*pick)(const Picking&, const Bins& boxes, const Matrix& rows);
  void (*walkGeneral)(const Forest&, const GeneralTests&, const Bins&, const Codes&);
  std::optional<Cell> (*pickGeneral)(const Picking&, const GeneralTests&, const GeneralBoxes&,
                                     const Matrix& rows);
  void (*correlate)(const Panels&, size_t panel, const Correlations&);
  void (*drawLessons)(const Picking&, const Refinement&, const Bins& boxes, const Lessons&);
  // Returns the count of leaves.
  uint32_t (*growCompact)(const Group&, const Codebook&, Node* nodes);
  void (*learnContext)(const Group&, const Codebook&);
  // These two improve on the rows that `pick` gave for Value::kMean.
  void (*refine)(const Picking&, const Refinement&, const Bins& boxes, const Matrix& rows);
  void (*pickCompact)(const Picking&, const Codebook&, const Forest&, const Codes&,
                      const Bins& boxes, const Matrix& rows);
};

struct InstructionSet {
  std::string_view name;
  const Kernels* kernels;
};

// Those that this processor runs, fastest first.
const std::vector<InstructionSet>& instructionSets();

namespace portable {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace knl {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

}  // namespace eforest
