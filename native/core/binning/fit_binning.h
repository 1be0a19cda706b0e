// Chooses each column's cuts from its training values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/domain.h"
#include "core/base/matrix.h"
#include "core/binning/binning.h"

namespace eforest {

// The arrays of Binning and Tallies for some columns, with counts where those have starts.
struct FittedColumns {
  std::vector<uint32_t> binCount;
  std::vector<uint32_t> missingRows;
  std::vector<double> lowest;
  std::vector<double> highest;
  std::vector<double> scale;
  std::vector<uint32_t> cutCount;
  std::vector<double> cuts;
  std::vector<uint32_t> tallyCount;
  std::vector<uint32_t> tallyStep;
  std::vector<uint32_t> tallyRows;
  std::vector<double> tallyMean;
  // An infinity, or an integer past ±2^53. Fitting stops at it.
  std::optional<Position> refused;

  // All of a column but its tallies.
  void add(const Column& column, std::span<const double> listed);
};

// `quantised` says that the whole matrix repeats a few values, as scaled pixels do. Its columns
// then keep to bins of one byte, where that leaves their values apart.
FittedColumns fitBinning(const Matrix& matrix, Range columns, std::span<const Domain> domains,
                         bool quantised);

// Writes one column's running totals, as Tallies describes them, and returns its centre.
double sumTallies(std::span<const double> means, const uint32_t* rows, uint32_t* rowsBefore,
                  double* sumBefore);

}  // namespace eforest
