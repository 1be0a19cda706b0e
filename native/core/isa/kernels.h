// The loops where the time goes. They are written once, and compiled for each instruction set by a
// file of this folder. Every set gives the same bytes.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/binning/grids.h"
#include "core/codec/codes.h"
#include "core/codec/picking.h"
#include "core/estimate/estimators.h"
#include "core/grow/growth.h"
#include "core/rotate/rotation.h"
#include "core/tree/trees.h"

namespace eforest {

// The kernels address a tile of bins or boxes with int32.
constexpr size_t kMaxTileCells = INT32_MAX;
constexpr size_t kMaxTileRows = size_t{1} << 20;

struct Kernels {
  BinReport (*bin)(const Binning&, const Grids&, const Matrix& rows, const Bins&);
  void (*hashRows)(const Bins&, uint32_t* hashes);
  void (*reorderRows)(const Bins&, const uint32_t* order);
  void (*copyByRow)(const Bins&, void* binsByRow);
  void (*grow)(const Growth&, const TreeWriter&);
  void (*walk)(const Trees&, const Bins&, const Codes&);
  // Narrows the boxes. Returns the first entry that is no leaf of its tree.
  std::optional<Position> (*intersect)(const Trees&, const Binning&, const Codes&,
                                       const Bins& boxes);
  // Fills in the picking's table.
  void (*tabulateMeans)(const Picking&);
  // Returns a cell whose interval is empty, if there is one.
  std::optional<Position> (*pick)(const Trees&, const Picking&, const Bins& boxes,
                                  const Matrix& rows);
  // Improves on the rows that `pick` gave for Value::kMean.
  void (*estimate)(const Estimator&, const Estimation&);
  void (*correlate)(const Panels&, size_t panel, const Correlations&);
  void (*drawSamples)(const Picking&, const Refinement&, const Bins& boxes, const SampleDraw&);
  void (*growCompact)(const CompactGrowth&, const Codebook&, const TreeWriter&);
  void (*fitCorrection)(const CompactGrowth&, const Codebook&);
  void (*multiply)(const float* symmetric, std::span<const float> vector, float* product);
  void (*rotate)(const Rotation&, const Turning&);
};

struct InstructionSet {
  std::string_view name;
  const Kernels* kernels;
};

// Those that this build has and this processor runs, fastest first.
const std::vector<InstructionSet>& instructionSets();

// Weak, so that a build may leave some out.
namespace portable {
[[gnu::weak]] extern const Kernels kKernels;
}
namespace avx2 {
[[gnu::weak]] extern const Kernels kKernels;
}
namespace knl {
[[gnu::weak]] extern const Kernels kKernels;
}
namespace avx512 {
[[gnu::weak]] extern const Kernels kKernels;
}

}  // namespace eforest
