#include "core/analyse/repair.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace eforest {
namespace {

constexpr size_t kRounds = 5;
constexpr int64_t kFullSay = int64_t{1} << 24;
// In place of a bin, for the sentinel of general trees.
constexpr uint32_t kSentinel = UINT32_MAX;

struct Demand {
  uint32_t column;
  uint32_t test;
  uint32_t tree;
  uint8_t flags;
  bool goesRight;
};

class Repairer {
 public:
  explicit Repairer(const Repair& repair)
      : repair_(repair),
        forest_(repair.forest),
        trees_(forest_.leaves.size()),
        entries_(trees_),
        say_(trees_),
        unmet_(trees_),
        columnStart_(repair.tests.binning.columns() + 1) {}

  void repairRow(size_t row) {
    const Range cells{row * trees_, (row + 1) * trees_};
    uint8_t* setAside = repair_.setAside + cells.begin;
    readColumn(flat(repair_.given.matrix), 0, cells, entries_.data());
    setOut(setAside);
    collectDemands();
    sortDemands();
    std::fill(say_.begin(), say_.end(), kFullSay);
    for (size_t round = 0; round < kRounds && !vote(); round++) {
      for (size_t tree = 0; tree < trees_; tree++) {
        const int64_t doubt = 1 + std::min(unmet_[tree], 1000U);
        say_[tree] = kFullSay / (doubt * doubt);
      }
    }
    for (size_t tree = 0; tree < trees_; tree++) {
      if (unmet_[tree] > 0) setAside[tree] = 1;
      if (setAside[tree] != 0) entries_[tree] = repair_.given.lost;
    }
    writeColumn(flat(repair_.mended), 0, cells, entries_.data());
  }

 private:
  struct Path {
    const Node* at;
    uint32_t leaves;
    uint32_t rank;
    uint32_t tree;
  };

  static Matrix flat(const Matrix& codes) {
    return {codes.data, codes.dtype, codes.rows * codes.columns, 1};
  }

  // Starts a path for each leaf, and sets aside the entries that name none.
  void setOut(uint8_t* setAside) {
    const Node* root = forest_.nodes;
    const uint32_t* ranks = repair_.ranks;
    for (uint32_t tree = 0; tree < trees_; root += forest_.sizeOf(tree++)) {
      const uint32_t leaves = forest_.leaves[tree];
      const uint32_t count = forest_.isGeneral() ? forest_.numbers[tree] : leaves;
      const double entry = entries_[tree];
      uint32_t rank = entry >= 0 && entry < count && entry == std::floor(entry) ? entry : kLost;
      if (forest_.isGeneral()) {
        if (rank != kLost) rank = ranks[rank];
        ranks += count;
      }
      const bool isLost =
          leaves == 0 || entry == repair_.given.lost || entry == -1 || std::isnan(entry);
      setAside[tree] = !isLost && rank == kLost ? 1 : 0;
      if (rank == kLost) entries_[tree] = repair_.given.lost;
      if (rank != kLost && leaves > 1) paths_.push_back({root, leaves, rank, tree});
    }
  }

  // All paths take a step in turn, so that their cache misses overlap.
  void collectDemands() {
    const size_t nodeSize = forest_.isGeneral() ? 2 : 1;
    unsorted_.clear();
    while (!paths_.empty()) {
      size_t kept = 0;
      for (Path path : paths_) {
        const Node node = *path.at;
        const uint32_t left = node.leftLeaves();
        const bool goesRight = path.rank >= left;
        const uint32_t test = forest_.isGeneral() ? asGeneral(path.at)->test : node.cut();
        const uint8_t flags = forest_.isGeneral() ? node.cut() : 0;
        unsorted_.push_back({node.column(), test, path.tree, flags, goesRight});
        path.at += nodeSize * (goesRight ? left : 1);
        path.leaves = goesRight ? path.leaves - left : left;
        path.rank -= goesRight ? left : 0;
        __builtin_prefetch(path.at);
        paths_[kept] = path;
        kept += path.leaves > 1 ? 1 : 0;
      }
      paths_.resize(kept);
    }
  }

  // By column, then by test.
  void sortDemands() {
    std::fill(columnStart_.begin(), columnStart_.end(), 0);
    for (const Demand& demand : unsorted_) columnStart_[demand.column]++;
    std::partial_sum(columnStart_.begin(), columnStart_.end(), columnStart_.begin());
    demands_.resize(unsorted_.size());
    for (const Demand& demand : unsorted_) demands_[--columnStart_[demand.column]] = demand;
    for (size_t c = 0; c + 1 < columnStart_.size(); c++) {
      const std::span<Demand> demands = demandsOf(c);
      std::sort(demands.begin(), demands.end(),
                [](const Demand& a, const Demand& b) { return a.test < b.test; });
    }
  }

  std::span<Demand> demandsOf(size_t c) {
    return std::span(demands_).subspan(columnStart_[c], columnStart_[c + 1] - columnStart_[c]);
  }

  bool meets(uint32_t bin, const Demand& demand) const {
    bool goesRight = bin > demand.test;
    if (forest_.isGeneral() && (bin == 0 || bin == kSentinel)) {
      goesRight = (demand.flags & (bin == 0 ? GeneralNode::kMissingGoesRight
                                            : GeneralNode::kSentinelGoesRight)) != 0;
    } else if ((demand.flags & GeneralNode::kIsSet) != 0) {
      goesRight = ((repair_.tests.sets[demand.test + bin / 32] >> (bin % 32)) & 1) != 0;
    }
    return goesRight == demand.goesRight;
  }

  int64_t supportFor(uint32_t bin, std::span<const Demand> demands) const {
    int64_t support = 0;
    for (const Demand& demand : demands) support += meets(bin, demand) ? say_[demand.tree] : 0;
    return support;
  }

  uint32_t elect(size_t c, std::span<const Demand> demands) const {
    const bool isGeneral = forest_.isGeneral();
    const Column column = repair_.tests.binning[c];
    const uint32_t lastBin = isGeneral ? column.steps : column.steps + column.firstBin() - 1;
    const uint32_t sentinelBin = isGeneral ? repair_.tests.sentinelBin[c] : 0;
    uint32_t winner = 0;
    int64_t most = isGeneral ? supportFor(0, demands) : -1;
    const auto nominate = [&](uint32_t bin, int64_t support) {
      if (support <= most) return;
      winner = bin;
      most = support;
    };
    if (sentinelBin != 0) nominate(kSentinel, supportFor(kSentinel, demands));
    if (isGeneral && column.domain == Domain::kCategory) {
      for (uint32_t bin = 1; bin <= lastBin; bin++) {
        if (bin != sentinelBin) nominate(bin, supportFor(bin, demands));
      }
      return winner;
    }
    // Between two tests, all bins have the same support.
    int64_t support = 0;
    for (const Demand& demand : demands) support += demand.goesRight ? 0 : say_[demand.tree];
    uint32_t bin = isGeneral ? 1 : 0;
    for (size_t i = 0; i <= demands.size(); i++) {
      if (isGeneral && bin == sentinelBin) bin++;
      if (bin <= (i < demands.size() ? demands[i].test : lastBin)) nominate(bin, support);
      if (i == demands.size()) break;
      support += demands[i].goesRight ? say_[demands[i].tree] : -say_[demands[i].tree];
      bin = demands[i].test + 1;
    }
    return winner;
  }

  // Whether all trees agree.
  bool vote() {
    std::fill(unmet_.begin(), unmet_.end(), 0);
    for (size_t c = 0; c + 1 < columnStart_.size(); c++) {
      const std::span<const Demand> demands = demandsOf(c);
      if (demands.empty()) continue;
      const uint32_t bin = elect(c, demands);
      for (const Demand& demand : demands) unmet_[demand.tree] += meets(bin, demand) ? 0 : 1;
    }
    return std::all_of(unmet_.begin(), unmet_.end(), [](uint32_t count) { return count == 0; });
  }

  const Repair& repair_;
  const Forest& forest_;
  size_t trees_;
  std::vector<double> entries_;
  std::vector<int64_t> say_;
  std::vector<uint32_t> unmet_;
  std::vector<Path> paths_;
  std::vector<Demand> unsorted_;
  std::vector<Demand> demands_;
  std::vector<size_t> columnStart_;
};

}  // namespace

void repairCodes(const Repair& repair) {
  Repairer repairer(repair);
  for (size_t row = 0; row < repair.given.matrix.rows; row++) repairer.repairRow(row);
}

}  // namespace eforest
