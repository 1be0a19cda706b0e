// One instruction set's kernels, each for bins of one and of two bytes.
#pragma once

#include "core/kernels/bin.h"
#include "core/kernels/grow_random.h"
#include "core/kernels/grow_supervised.h"
#include "core/kernels/intersect.h"
#include "core/kernels/pick.h"
#include "core/kernels/pick_general.h"
#include "core/kernels/walk.h"
#include "core/kernels/walk_general.h"

namespace eforest::EFOREST_ISA {

inline BinReport bin(const Binning& binning, const Matrix& rows, const Bins& bins) {
  if (bins.binBytes == 4) return Binner<uint32_t>(binning, rows, bins).run();
  return bins.binBytes == 1 ? Binner<uint8_t>(binning, rows, bins).run()
                            : Binner<uint16_t>(binning, rows, bins).run();
}

inline void hashAnyRows(const Bins& bins, size_t columns, uint32_t* hashes) {
  (bins.binBytes == 1 ? hashRows<uint8_t> : hashRows<uint16_t>)(bins, columns, hashes);
}

inline void reorderAnyRows(const Bins& bins, size_t columns, const uint32_t* order) {
  (bins.binBytes == 1 ? reorderRows<uint8_t> : reorderRows<uint16_t>)(bins, columns, order);
}

inline void copyAnyByRow(const Bins& bins, size_t columns, void* byRow) {
  if (bins.binBytes == 1) return copyByRow(bins, columns, static_cast<uint8_t*>(byRow));
  copyByRow(bins, columns, static_cast<uint16_t*>(byRow));
}

template <class Grower>
void growWith(const Growth& growth, Grove& grove) {
  const auto grower = std::make_unique<Grower>(growth);  // Too large for a thread's stack.
  while (!grove.isFull()) grove.plant(grower->grow(grove.nextTree()));
}

template <class Bin>
void growOn(const Growth& growth, Grove& grove) {
  if (growth.labels == nullptr) return growWith<RandomGrower<Bin>>(growth, grove);
  growWith<SupervisedGrower<Bin>>(growth, grove);
}

inline void grow(const Growth& growth, Grove& grove) {
  (growth.bins.binBytes == 1 ? growOn<uint8_t> : growOn<uint16_t>)(growth, grove);
}

inline void walk(const Forest& forest, const Bins& bins, const Codes& codes) {
  if (bins.binBytes == 1) return Walker<uint8_t>(forest, bins, codes).run();
  Walker<uint16_t>(forest, bins, codes).run();
}

inline std::optional<Cell> intersect(const Forest& forest, const Codes& codes, const Bins& boxes) {
  return boxes.binBytes == 1 ? Intersector<uint8_t>(forest, codes, boxes).run()
                             : Intersector<uint16_t>(forest, codes, boxes).run();
}

inline void merge(const Bins& boxes, const Bins& others, size_t columns) {
  (boxes.binBytes == 1 ? mergeBoxes<uint8_t> : mergeBoxes<uint16_t>)(boxes, others, columns);
}

inline std::optional<Cell> pick(const Picking& picking, const Bins& boxes, const Matrix& rows) {
  return (boxes.binBytes == 1 ? pickPoints<uint8_t> : pickPoints<uint16_t>)(picking, boxes, rows);
}

inline void walkGeneral(const Forest& forest, const GeneralTests& tests, const Bins& bins,
                        const Codes& codes) {
  GeneralWalker(forest, tests, bins, codes).run();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): each file that includes this has its own namespace
const Kernels kKernels{bin,       hashAnyRows, reorderAnyRows, copyAnyByRow, grow,       walk,
                       intersect, merge,       pick,           walkGeneral,  pickGeneral};

}  // namespace eforest::EFOREST_ISA
