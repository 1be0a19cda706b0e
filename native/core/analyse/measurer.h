// Measures rows against the kept ones, a block at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/analyse/rarity.h"
#include "core/isa/kernels.h"
#include "core/sample/small_forest.h"

namespace eforest {

struct Scorer {
  Binning binning;
  Tallies tallies;
  Profiles profiles;
  // With their clocks stopped.
  Points points;
  SmallForest forest;
  SmallTrees trees;
};

// What is measured of a row. The error of each predicted column follows it in memory.
struct Measures {
  static constexpr size_t kFloats = 3;

  float depth = 0;
  float distance = 0;
  float rarity = 0;
};

// Rows are known by their place `i` in the block.
class Measurer {
 public:
  // So many go down each tree together.
  static constexpr size_t kBlockRows = 16;

  Measurer(const Kernels& kernels, const Scorer& scorer, size_t mostRows);

  void read(const Matrix& values, size_t row, size_t i);
  // The block's first rows, which must have been read.
  void measure(size_t rows);

  // Of one row's measures and errors together.
  size_t width() const { return Measures::kFloats + predicted_.size(); }
  const float* measuresOf(size_t i) const { return &measures_[i * width()]; }
  float rarityOf(size_t i, size_t column) const { return rarities_[i * columns_ + column]; }
  // How far each cell lies from those of the nearest few neighbours.
  void offsetsOf(size_t i, std::vector<float>& offsets) const;
  // The coordinate that the row's other cells suggest.
  float expectedOf(size_t i, size_t column);

 private:
  Measures& headOf(size_t i) { return *reinterpret_cast<Measures*>(&measures_[i * width()]); }
  std::span<const float> walk(Range trees, Range rows);
  float meanDistance(size_t i);
  bool hasSeen(size_t tree, size_t i) const;
  void predict(size_t place, size_t rows);
  float usualNearby(size_t i, size_t column);

  const Kernels& kernels_;
  const Scorer& scorer_;
  Placing placing_;
  size_t columns_;
  std::span<const uint32_t> predicted_;
  std::vector<Rarity> rarity_;
  // Coordinates: with NaN for missing cells, and with guesses.
  std::vector<float> cells_;
  std::vector<float> coordinates_;
  std::vector<float> caps_;
  std::vector<float> rarities_;
  std::vector<int32_t> keys_;
  std::array<std::vector<Neighbour>, kBlockRows> neighbours_;
  std::array<uint32_t, kBlockRows> twin_{};
  std::vector<float> measures_;
  std::vector<float> predictions_;
  SmallTreeWalker walker_;
  Votes votes_;
};

}  // namespace eforest
