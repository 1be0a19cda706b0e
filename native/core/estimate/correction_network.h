// The adviser says how far a cell should move from its interval's mean, given a few clues about the
// interval and its neighbours. It is one small network for all columns. No fixed formula does as
// well: what the neighbours are worth depends on how rough the row is around the cell.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace eforest {

constexpr size_t kClues = 8;

struct Adviser {
  static constexpr size_t kUnits = 16;
  using Units = std::array<float, kUnits>;

  std::array<Units, kClues> hidden;
  Units bias;
  Units output;
  std::array<float, kClues> direct;
};

// One cell of a training row, decoded as if it were new.
struct Lesson {
  std::array<float, kClues> clues{};
  // As a float, so that a lesson is floats only. Negative for a lesson that teaches nothing.
  float feature = -1;
  // From the mean to the true value, as a share of the interval.
  float move = 0;
  // The row's sum of squared widths. A few rows may hold most of the error.
  float stake = 0;
};

struct Course {
  // Row after row. The even rows were decoded from whole codes, and the odd ones from part of
  // theirs.
  std::span<const Lesson> lessons;
  size_t perRow = 0;
  uint64_t seed = 0;
};

// A feature's advice is multiplied by its trust. That is lowered, down to zero, unless the advice
// clearly helps rows that were held out.
Adviser teach(const Course& course, std::span<float> trust);

}  // namespace eforest
