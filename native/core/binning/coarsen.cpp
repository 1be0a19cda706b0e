#include "core/binning/coarsen.h"

#include <algorithm>
#include <vector>

namespace eforest {
namespace {

// No tally spans two of so many equal shares of the rows, so medians and spreads stay near.
constexpr uint64_t kShares = 8;

struct Tally {
  uint32_t lastStep = 0;
  uint32_t rows = 0;
  double mean = 0;
};

// A float32 halves a tally's size in the file.
double shortened(double mean, double least, double greatest) {
  const double rounded = std::abs(mean) < 1e38 ? static_cast<float>(mean) : mean;
  const bool isNear = std::abs(rounded - mean) < 1e-3 * (greatest - least);
  return isNear && rounded >= least && rounded <= greatest ? rounded : mean;
}

std::vector<Tally> merged(const Tallies& tallies, size_t column, std::span<const uint32_t> cuts,
                          bool merges) {
  const size_t begin = tallies.start[column];
  const size_t count = tallies.start[column + 1] - begin;
  const uint32_t* steps = tallies.step + begin;
  const double* means = tallies.mean + begin;
  const uint32_t* rowsBefore = tallies.rowsBefore + begin + column;
  const auto shareAt = [&](size_t i) { return kShares * rowsBefore[i] / rowsBefore[count]; };
  std::vector<Tally> all;
  for (size_t first = 0, end = 0; first < count; first = end) {
    const auto cut = std::lower_bound(cuts.begin(), cuts.end(), steps[first]);
    Tally tally;
    do {
      const uint32_t rows = rowsBefore[end + 1] - rowsBefore[end];
      tally.rows += rows;
      tally.mean =
          end == first ? means[end] : between(tally.mean, means[end], 1.0 * rows / tally.rows);
      tally.lastStep = steps[end++];
    } while (merges && end < count && (cut == cuts.end() || steps[end] <= *cut) &&
             shareAt(end) == shareAt(first));
    tally.mean = shortened(tally.mean, means[first], means[end - 1]);
    all.push_back(tally);
  }
  return all;
}

}  // namespace

void addCoarsened(const Binning& binning, const Tallies& tallies, size_t column,
                  std::span<const uint32_t> tested, bool merges, FittedColumns& fitted) {
  const Column before = binning[column];
  std::vector<uint32_t> cuts;
  for (const uint32_t bin : tested) {
    if (bin >= before.firstBin()) cuts.push_back(bin - before.firstBin());
  }
  const std::vector<Tally> all = merged(tallies, column, cuts, merges);

  std::vector<double> listed;
  if (!before.isGrid()) {
    for (size_t i = 0, count = cuts.size(); i + 1 < all.size(); i++) {
      const auto cut = std::lower_bound(cuts.begin(), cuts.begin() + count, all[i].lastStep);
      const bool isParted = cut < cuts.begin() + count && before.cuts[*cut] < all[i + 1].mean;
      if (!isParted) cuts.push_back(all[i].lastStep);
    }
    std::sort(cuts.begin(), cuts.end());
    for (const uint32_t cut : cuts) listed.push_back(before.cuts[cut]);
  }
  Column after = before;
  after.cuts = listed.data();
  after.steps = before.isGrid() ? before.steps : listed.size() + 1;
  fitted.add(after, listed);
  uint32_t step = 0;
  for (const Tally& tally : all) {
    while (step + 1 < after.steps && tally.mean > after.cutAbove(step)) step++;
    fitted.tallyStep.push_back(step);
    fitted.tallyRows.push_back(tally.rows);
    fitted.tallyMean.push_back(tally.mean);
  }
  fitted.tallyCount.push_back(all.size());
}

uint32_t coarsenedCut(const Column& before, const Column& after, uint32_t cut) {
  if (before.isGrid() || cut < before.firstBin()) return cut;
  const double value = before.cuts[cut - before.firstBin()];
  return std::lower_bound(after.cuts, after.cuts + after.steps - 1, value) - after.cuts +
         after.firstBin();
}

}  // namespace eforest
