// Turns rows to their principal components, and back.
//
// Each column's centred and scaled value is put in a slot. Blocks then act in turn. Each multiplies
// some slots by an orthonormal basis, and puts the result in the first of those slots. Components
// that would get no bits are left out, and come back as 0. So the cost is linear in the columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/binning/binning.h"

namespace eforest {

struct Rotation {
  struct Block {
    uint32_t inputs;
    uint32_t outputs;
  };

  // For each column. Its slot holds (value - centre) * scale.
  std::span<const double> centre;
  const double* scale = nullptr;
  std::span<const Block> blocks;
  // For each block in turn: its slots, and for each of its outputs a weight for each input.
  const uint32_t* slots = nullptr;
  const float* weights = nullptr;
  // For each component: its slot, and the step in which it is counted.
  std::span<const uint32_t> componentSlot;
  const float* componentStep = nullptr;
};

// Rows and their components, which are int16 or float32.
struct Turning {
  Matrix rows;
  Matrix components;
  // For turning back: values are kept to each column's training range and domain.
  Binning binning;
  bool isBack = false;
};

}  // namespace eforest
