// One instruction set's kernels. Overloads choose among the kinds of trees and of estimators.
#pragma once

#include "core/binning/binner.h"
#include "core/codec/imported/pick.h"
#include "core/codec/intersect.h"
#include "core/codec/pick.h"
#include "core/codec/walk.h"
#include "core/estimate/compact_correction.h"
#include "core/estimate/compact_grower.h"
#include "core/estimate/compact_picker.h"
#include "core/estimate/refiner.h"
#include "core/grow/random_grower.h"
#include "core/grow/supervised_grower.h"
#include "core/rotate/rotator.h"
#include "core/simd/multiply.h"

namespace eforest::EFOREST_ISA {

template <class Grower>
void growWith(const Growth& growth, const TreeWriter& writer) {
  const auto grower = std::make_unique<Grower>(growth);  // Too large for a thread's stack.
  for (size_t tree = writer.trees.begin; tree < writer.trees.end; tree++) {
    writer.write(tree, grower->grow(tree));
  }
}

inline void grow(const Growth& growth, const TreeWriter& writer) {
  withBin(growth.bins, [&]<class Bin>(Bin) {
    if (growth.targets == nullptr) return growWith<RandomGrower<Bin>>(growth, writer);
    growWith<SupervisedGrower<Bin>>(growth, writer);
  });
}

inline void estimate(NoEstimator /*none*/, const Estimation& /*estimation*/) {}

inline std::optional<Position> pickAny(const Trees& trees, const Picking& picking,
                                       const Bins& boxes, const Matrix& rows) {
  return std::visit([&](const auto& kind) { return pick(kind, picking, boxes, rows); }, trees);
}

inline void estimateAny(const Estimator& estimator, const Estimation& estimation) {
  std::visit([&](const auto& kind) { estimate(kind, estimation); }, estimator);
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each file that includes this has its own namespace
const Kernels kKernels{bin,         hashRows,      reorderRows,  copyByRow,
                       grow,        walkAny,       intersectAny, tabulateMeans,
                       pickAny,     estimateAny,   correlate,    drawSamples,
                       growCompact, fitCorrection, multiply,     rotate};

}  // namespace eforest::EFOREST_ISA
