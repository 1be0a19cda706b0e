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
  std::array<float, kClues> clues;
  // What the advice is multiplied by: the share of the column's variance that others explain.
  float trust;
  // From the mean to the true value, as a share of the interval.
  float move;
};

// Each row has `perRow` lessons. Advice that does not clearly help rows that are held out is zero.
Adviser teach(std::span<const Lesson> lessons, size_t perRow, uint64_t seed);

}  // namespace eforest
