#include "core/analyse/repair.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/stop.h"

namespace eforest {
namespace {

constexpr size_t kRounds = 5;
constexpr int64_t kFullWeight = int64_t{1} << 24;

struct Constraint {
  NodeTest test;
  uint32_t tree : 31;
  uint32_t goesRight : 1;
};

template <class Kind>
class Repairer {
 public:
  Repairer(const Kind& forest, const Repair& repair)
      : repair_(repair),
        forest_(forest),
        trees_(forest.size()),
        entries_(trees_),
        weight_(trees_),
        unmet_(trees_),
        columnStart_(repair.binning.columns() + 1) {}

  void repairRow(size_t row) {
    throwIfStopped();
    const Range cells{row * trees_, (row + 1) * trees_};
    uint8_t* setAside = repair_.setAside + cells.begin;
    readColumn(flat(repair_.given.matrix), 0, cells, entries_.data());
    startPaths(setAside);
    collectConstraints();
    sortConstraints();
    std::fill(weight_.begin(), weight_.end(), kFullWeight);
    for (size_t round = 0; round < kRounds && !vote(); round++) {
      for (size_t tree = 0; tree < trees_; tree++) {
        const int64_t doubt = 1 + std::min(unmet_[tree], 1000U);
        weight_[tree] = kFullWeight / (doubt * doubt);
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
    typename Kind::Cursor at;
    uint32_t rank;
    uint32_t tree;
  };

  static Matrix flat(const Matrix& codes) {
    return {codes.data, codes.dtype, codes.rows * codes.columns, 1};
  }

  // Starts a path for each leaf, and sets aside the entries that name none.
  void startPaths(uint8_t* setAside) {
    for (uint32_t tree = 0; tree < trees_; tree++) {
      const uint32_t leaves = forest_.leaves[tree];
      const double entry = entries_[tree];
      const bool isNumber =
          entry >= 0 && entry < forest_.numberLimit[tree] && entry == std::floor(entry);
      const uint32_t rank = isNumber ? forest_.rankOf(tree, entry) : kLost;
      setAside[tree] = rank == kLost && leaves > 0 && !repair_.given.isLost(entry) ? 1 : 0;
      if (rank == kLost) entries_[tree] = repair_.given.lost;
      if (rank != kLost && leaves > 1) paths_.push_back({forest_.root(tree), rank, tree});
    }
  }

  // All paths take a step in turn, so that their cache misses overlap.
  void collectConstraints() {
    unsorted_.clear();
    while (!paths_.empty()) {
      size_t kept = 0;
      for (Path path : paths_) {
        const bool goesRight = path.rank >= path.at.middleLeaf();
        unsorted_.push_back({path.at.test(), path.tree, goesRight});
        path.at = path.at.child(goesRight);
        path.at.prefetch();
        paths_[kept] = path;
        kept += path.at.isLeaf() ? 0 : 1;
      }
      paths_.resize(kept);
    }
  }

  // By column, then by cut.
  void sortConstraints() {
    std::fill(columnStart_.begin(), columnStart_.end(), 0);
    for (const Constraint& constraint : unsorted_) columnStart_[constraint.test.column]++;
    std::partial_sum(columnStart_.begin(), columnStart_.end(), columnStart_.begin());
    constraints_.resize(unsorted_.size());
    for (const Constraint& constraint : unsorted_)
      constraints_[--columnStart_[constraint.test.column]] = constraint;
    for (size_t c = 0; c + 1 < columnStart_.size(); c++) {
      const std::span<Constraint> constraints = constraintsOf(c);
      std::sort(constraints.begin(), constraints.end(),
                [](const Constraint& a, const Constraint& b) { return a.test.cut < b.test.cut; });
    }
  }

  std::span<Constraint> constraintsOf(size_t c) {
    return std::span(constraints_).subspan(columnStart_[c], columnStart_[c + 1] - columnStart_[c]);
  }

  bool meets(uint32_t bin, const Constraint& constraint) const {
    return forest_.goesRight(constraint.test, bin) == constraint.goesRight;
  }

  int64_t supportFor(uint32_t bin, std::span<const Constraint> constraints) const {
    int64_t support = 0;
    for (const Constraint& constraint : constraints)
      support += meets(bin, constraint) ? weight_[constraint.tree] : 0;
    return support;
  }

  uint32_t elect(size_t c, std::span<const Constraint> constraints) const {
    const TestedBins bins = forest_.binsOf(repair_.binning, c);
    uint32_t winner = 0;
    int64_t most = -1;
    const auto nominate = [&](uint32_t bin, int64_t support) {
      if (support <= most) return;
      winner = bin;
      most = support;
    };
    const auto nominateOne = [&](uint32_t bin) { nominate(bin, supportFor(bin, constraints)); };
    for (uint32_t bin = 0; bin < bins.first; bin++) nominateOne(bin);
    if (bins.sentinel != 0) nominateOne(bins.sentinel);
    if (!bins.areOrdered) {
      for (uint32_t bin = bins.first; bin <= bins.last; bin++) nominateOne(bin);
      return winner;
    }
    // Between two cuts, all bins have the same support.
    int64_t support = 0;
    for (const Constraint& constraint : constraints)
      support += constraint.goesRight ? 0 : weight_[constraint.tree];
    uint32_t bin = bins.first;
    for (size_t i = 0; i <= constraints.size(); i++) {
      if (bins.sentinel != 0 && bin == bins.sentinel) bin++;
      if (bin <= (i < constraints.size() ? constraints[i].test.cut : bins.last))
        nominate(bin, support);
      if (i == constraints.size()) break;
      support +=
          constraints[i].goesRight ? weight_[constraints[i].tree] : -weight_[constraints[i].tree];
      bin = constraints[i].test.cut + 1;
    }
    return winner;
  }

  // Whether all trees agree.
  bool vote() {
    std::fill(unmet_.begin(), unmet_.end(), 0);
    for (size_t c = 0; c + 1 < columnStart_.size(); c++) {
      const std::span<const Constraint> constraints = constraintsOf(c);
      if (constraints.empty()) continue;
      const uint32_t bin = elect(c, constraints);
      for (const Constraint& constraint : constraints)
        unmet_[constraint.tree] += meets(bin, constraint) ? 0 : 1;
    }
    return std::all_of(unmet_.begin(), unmet_.end(), [](uint32_t count) { return count == 0; });
  }

  const Repair& repair_;
  const Kind& forest_;
  size_t trees_;
  std::vector<double> entries_;
  std::vector<int64_t> weight_;
  std::vector<uint32_t> unmet_;
  std::vector<Path> paths_;
  std::vector<Constraint> unsorted_;
  std::vector<Constraint> constraints_;
  std::vector<size_t> columnStart_;
};

}  // namespace

void repairCodes(const Trees& trees, const Repair& repair) {
  std::visit(
      [&repair](const auto& kind) {
        Repairer repairer(kind, repair);
        for (size_t row = 0; row < repair.given.matrix.rows; row++) repairer.repairRow(row);
      },
      trees);
}

}  // namespace eforest
