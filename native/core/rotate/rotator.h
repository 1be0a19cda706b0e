// Has one row in each lane, so every sum keeps its order at any width.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

class Rotator {
 public:
  Rotator(const Rotation& rotation, const Turning& turning)
      : rotation_(rotation), turning_(turning), slots_(rotation.centre.size()) {}

  void run() {
    for (size_t first = 0; first < turning_.rows.rows; first += kRows) {
      throwIfStopped();
      rows_ = {first, std::min(first + kRows, turning_.rows.rows)};
      turning_.isBack ? turnBack() : turnForth();
    }
  }

 private:
  static constexpr size_t kRows = 32;
  // So many sums of so many vectors stay in registers.
  static constexpr size_t kHeld = kLanes == 16 ? 8 : 6;
  static constexpr size_t kVectors = 2;
  // Past this, the sums of a block could overflow.
  static constexpr double kFurthest = 1e20;

  struct alignas(64) Line : std::array<float, kRows> {};
  // The part of a line that one pass multiplies. Side by side, a block's fit in the first cache.
  struct alignas(kLanes * sizeof(float)) Term : std::array<float, kVectors * kLanes> {};

  // Result r takes weights[r * rowStride + term * termStride] of each term.
  struct Product {
    const float* weights;
    size_t terms;
    size_t results;
    size_t rowStride;
    size_t termStride;
  };

  // Not inlined, so that its loop has all the registers.
  template <size_t Held>
  [[gnu::noinline]] void multiplySome(const Product& product, size_t first, size_t lane,
                                      const uint32_t* slots) {
    Floats sums[Held][kVectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops attributes
    const float* weights = product.weights + first * product.rowStride;
    const Term* terms = terms_.data();
    for (size_t term = 0; term < product.terms; term++, weights += product.termStride) {
#pragma GCC unroll 8
      for (size_t h = 0; h < Held; h++) {
        for (size_t v = 0; v < kVectors; v++)
          sums[h][v] += load<Floats>(&terms[term][v * kLanes]) * weights[h * product.rowStride];
      }
    }
#pragma GCC unroll 8
    for (size_t h = 0; h < Held; h++) {
      for (size_t v = 0; v < kVectors; v++)
        store(&slots_[slots[first + h]][lane + v * kLanes], sums[h][v]);
    }
  }

  void multiply(const Product& product, const uint32_t* slots) {
    terms_.resize(std::max(terms_.size(), product.terms));
    for (size_t lane = 0; lane < rows_.size(); lane += kVectors * kLanes) {
      for (size_t term = 0; term < product.terms; term++)
        store(terms_[term].data(), load<Term>(&slots_[slots[term]][lane]));
      size_t first = 0;
      for (; first + kHeld <= product.results; first += kHeld)
        multiplySome<kHeld>(product, first, lane, slots);
      for (; first < product.results; first++) multiplySome<1>(product, first, lane, slots);
    }
  }

  void turnForth() {
    for (size_t c = 0; c < slots_.size(); c++) {
      readColumn(turning_.rows, c, rows_, cells_.data());
      const double scale = rotation_.scale[c];
      const double centre = rotation_.centre[c] * scale;
      for (size_t i = 0; i < kRows; i++)
        slots_[c][i] = smaller(larger(cells_[i] * scale - centre, -kFurthest), kFurthest);
    }
    const uint32_t* slots = rotation_.slots;
    const float* weights = rotation_.weights;
    for (const auto [inputs, outputs] : rotation_.blocks) {
      multiply({weights, inputs, outputs, inputs, 1}, slots);
      slots += inputs;
      weights += size_t{inputs} * outputs;
    }
    const bool areWhole = turning_.components.dtype == Dtype::kInt16;
    for (size_t k = 0; k < rotation_.componentSlot.size(); k++) {
      const Line& line = slots_[rotation_.componentSlot[k]];
      const float perStep = 1 / rotation_.componentStep[k];
      for (size_t i = 0; i < kRows; i++) cells_[i] = line[i] * perStep;
      for (size_t i = 0; i < kRows && areWhole; i++)
        cells_[i] = std::rint(smaller(larger(cells_[i], -1.0 * INT16_MAX), 1.0 * INT16_MAX));
      writeColumn(turning_.components, k, rows_, cells_.data());
    }
  }

  void turnBack() {
    std::fill(slots_.begin(), slots_.end(), Line{});
    for (size_t k = 0; k < rotation_.componentSlot.size(); k++) {
      readColumn(turning_.components, k, rows_, cells_.data());
      Line& line = slots_[rotation_.componentSlot[k]];
      for (size_t i = 0; i < kRows; i++) line[i] = cells_[i] * rotation_.componentStep[k];
    }
    const uint32_t* slots = rotation_.slots;
    const float* weights = rotation_.weights;
    for (const auto [inputs, outputs] : rotation_.blocks) {
      slots += inputs;
      weights += size_t{inputs} * outputs;
    }
    for (size_t block = rotation_.blocks.size(); block-- > 0;) {
      const auto [inputs, outputs] = rotation_.blocks[block];
      slots -= inputs;
      weights -= size_t{inputs} * outputs;
      multiply({weights, outputs, inputs, 1, inputs}, slots);
    }
    for (size_t c = 0; c < slots_.size(); c++) writeBack(c);
  }

  void writeBack(size_t c) {
    const double unit = rotation_.scale[c] > 0 ? 1 / rotation_.scale[c] : 0;
    const double centre = rotation_.centre[c];
    const double lowest = turning_.binning.lowest[c];
    const double highest = turning_.binning.highest[c];
    for (size_t i = 0; i < kRows; i++)
      cells_[i] = smaller(larger(centre + slots_[c][i] * unit, lowest), highest);
    for (size_t i = 0; i < kRows && isWhole(turning_.binning.domain[c]); i++)
      cells_[i] = std::rint(cells_[i]) + 0.0;
    writeColumn(turning_.rows, c, rows_, cells_.data());
  }

  const Rotation& rotation_;
  const Turning& turning_;
  Range rows_;
  std::vector<Line> slots_;
  std::vector<Term> terms_;
  alignas(64) std::array<double, kRows> cells_{};
};

inline void rotate(const Rotation& rotation, const Turning& turning) {
  Rotator(rotation, turning).run();
}

}  // namespace eforest::EFOREST_ISA
