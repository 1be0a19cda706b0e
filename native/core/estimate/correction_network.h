// The correction network says how far a cell should move from its interval's mean, given a few
// inputs about the interval and its neighbours. It is one small network for all columns. No fixed
// formula does as well: what the neighbours are worth depends on how rough the row is around the
// cell.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace eforest {

constexpr size_t kInputs = 8;

struct CorrectionNetwork {
  static constexpr size_t kUnits = 16;
  using Units = std::array<float, kUnits>;

  std::array<Units, kInputs> hidden;
  Units bias;
  Units output;
  std::array<float, kInputs> direct;
};

// One cell of a training row, decoded as if it were new.
struct CellSample {
  std::array<float, kInputs> inputs{};
  // As a float, so that a sample is floats only. Negative for a sample that teaches nothing.
  float feature = -1;
  // From the mean to the true value, as a share of the interval.
  float move = 0;
  // The row's sum of squared widths. A few rows may hold most of the error.
  float weight = 0;
};

struct SampleSet {
  // Row after row. The even rows were decoded from whole codes, and the odd ones from part of
  // theirs.
  std::span<const CellSample> samples;
  size_t perRow = 0;
  uint64_t seed = 0;
};

// A feature's correction is multiplied by its trust. That is lowered, down to zero, unless the
// correction clearly helps rows that were held out.
CorrectionNetwork fitNetwork(const SampleSet& set, std::span<float> trust);

}  // namespace eforest
