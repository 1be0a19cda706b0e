// One instruction set's kernels, each for bins of one and of two bytes.
#pragma once

#include "core/binning/binner.h"
#include "core/codec/intersect.h"
#include "core/codec/pick.h"
#include "core/codec/pick_imported.h"
#include "core/codec/walk.h"
#include "core/codec/walk_imported.h"
#include "core/estimate/compact_correction.h"
#include "core/estimate/compact_grower.h"
#include "core/estimate/compact_picker.h"
#include "core/estimate/refiner.h"
#include "core/grow/random_grower.h"
#include "core/grow/supervised_grower.h"

namespace eforest::EFOREST_ISA {

// Calls `use` with a value of the type that the bins have.
template <class Use>
auto withBin(const Bins& bins, Use use) {
  return bins.binBytes == 1 ? use(uint8_t{}) : use(uint16_t{});
}

template <class Grower>
void growWith(const Growth& growth, Grove& grove) {
  const auto grower = std::make_unique<Grower>(growth);  // Too large for a thread's stack.
  while (!grove.isFull()) grove.plant(grower->grow(grove.nextTree()));
}

struct Table {
  static BinReport bin(const Binning& binning, const Matrix& rows, const Bins& bins) {
    if (bins.binBytes == 4) return Binner<uint32_t>(binning, rows, bins).run();
    return withBin(bins, [&]<class Bin>(Bin) { return Binner<Bin>(binning, rows, bins).run(); });
  }

  static void hashRows(const Bins& bins, size_t columns, uint32_t* hashes) {
    withBin(bins, [&]<class Bin>(Bin) { EFOREST_ISA::hashRows<Bin>(bins, columns, hashes); });
  }

  static void reorderRows(const Bins& bins, size_t columns, const uint32_t* order) {
    withBin(bins, [&]<class Bin>(Bin) { EFOREST_ISA::reorderRows<Bin>(bins, columns, order); });
  }

  static void copyByRow(const Bins& bins, size_t columns, void* byRow) {
    withBin(bins, [&]<class Bin>(Bin) {
      EFOREST_ISA::copyByRow(bins, columns, static_cast<Bin*>(byRow));
    });
  }

  static void grow(const Growth& growth, Grove& grove) {
    withBin(growth.bins, [&]<class Bin>(Bin) {
      if (growth.labels == nullptr) return growWith<RandomGrower<Bin>>(growth, grove);
      growWith<SupervisedGrower<Bin>>(growth, grove);
    });
  }

  static void walk(const Forest& forest, const Bins& bins, const Codes& codes) {
    withBin(bins, [&]<class Bin>(Bin) { Walker<Bin>(forest, bins, codes).run(); });
  }

  static std::optional<Cell> intersect(const Forest& forest, const Codes& codes,
                                       const Bins& boxes) {
    return withBin(boxes,
                   [&]<class Bin>(Bin) { return Intersector<Bin>(forest, codes, boxes).run(); });
  }

  static void merge(const Bins& boxes, const Bins& others, size_t columns) {
    withBin(boxes, [&]<class Bin>(Bin) { mergeBoxes<Bin>(boxes, others, columns); });
  }

  static std::optional<Cell> pick(const Picking& picking, const Bins& boxes, const Matrix& rows) {
    return withBin(boxes, [&]<class Bin>(Bin) { return pickPoints<Bin>(picking, boxes, rows); });
  }

  static void walkGeneral(const Forest& forest, const GeneralTests& tests, const Bins& bins,
                          const Codes& codes) {
    GeneralWalker(forest, tests, bins, codes).run();
  }

  static void drawLessons(const Picking& picking, const Refinement& refinement, const Bins& boxes,
                          const Lessons& lessons) {
    withBin(boxes,
            [&]<class Bin>(Bin) { Refiner<Bin>(picking, refinement, boxes).drawLessons(lessons); });
  }

  static uint32_t growCompact(const Group& group, const Codebook& codebook, Node* nodes) {
    return withBin(group.bins,
                   [&]<class Bin>(Bin) { return CompactGrower<Bin>(group, codebook).grow(nodes); });
  }

  static void refine(const Picking& picking, const Refinement& refinement, const Bins& boxes,
                     const Matrix& rows) {
    withBin(boxes, [&]<class Bin>(Bin) { Refiner<Bin>(picking, refinement, boxes).refine(rows); });
  }

  static void pickCompact(const Picking& picking, const Codebook& codebook, const Forest& forest,
                          const Codes& codes, const Bins& boxes, const Matrix& rows) {
    withBin(boxes, [&]<class Bin>(Bin) {
      CompactPicker<Bin>(picking, codebook, boxes).pick(forest, codes, rows);
    });
  }
};

// NOLINTNEXTLINE(misc-definitions-in-headers): each file that includes this has its own namespace
const Kernels kKernels{Table::bin,         Table::hashRows,    Table::reorderRows, Table::copyByRow,
                       Table::grow,        Table::walk,        Table::intersect,   Table::merge,
                       Table::pick,        Table::walkGeneral, pickGeneral,        correlate,
                       Table::drawLessons, Table::growCompact, learnContext,       Table::refine,
                       Table::pickCompact};

}  // namespace eforest::EFOREST_ISA
