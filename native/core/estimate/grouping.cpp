#include "core/estimate/grouping.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/stop.h"

namespace eforest {
namespace {

using Group = std::vector<uint32_t>;

// A column or a feature, and how closely it is related to some others.
struct Relative {
  uint32_t index;
  double affinity;
};

constexpr size_t kRelatives = 40;
constexpr size_t kCloseRelatives = 12;
// A column's affinity with itself, which keeps the walk from swinging to and fro.
constexpr double kStaying = 0.2;
// A tree of 255 leaves makes about this many cuts on a path.
constexpr size_t kCuts = 8;
// The share of a number's variance that one cut removes, on skewed real data. A cut settles a label
// entirely.
constexpr double kCutShare = 0.5;
constexpr size_t kRivalGroups = 3;

double sum(const std::vector<double>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

void keepClosest(std::vector<Relative>& all, size_t count) {
  std::stable_sort(all.begin(), all.end(),
                   [](Relative a, Relative b) { return a.affinity > b.affinity; });
  all.resize(std::min(all.size(), count));
}

class Grouper {
 public:
  explicit Grouper(const Grouping& grouping)
      : grouping_(grouping), features_(grouping.features), columnOf_(features_.count()) {
    for (size_t c = 0; c < features_.columns(); c++)
      std::fill_n(columnOf_.begin() + features_.start[c], features_.of(c).size(), c);
    for (size_t c = 0; c < features_.columns(); c++) relatives_.push_back(relativesOf(c));
  }

  // Halves the trees again and again, and gives each half its share of the demand.
  std::vector<Group> bisect() const {
    Group all(features_.columns());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Group> groups;
    for (std::vector<std::pair<Group, size_t>> waiting{{all, grouping_.trees}}; !waiting.empty();) {
      const auto [group, trees] = std::move(waiting.back());
      waiting.pop_back();
      if (trees == 1) {
        groups.push_back(group);
        continue;
      }
      const Group ordered = inSpectralOrder(group);
      const auto border = ordered.begin() + borderOf(ordered, trees);
      waiting.emplace_back(Group(border, ordered.end()), trees - trees / 2);
      waiting.emplace_back(Group(ordered.begin(), border), trees / 2);
    }
    return groups;
  }

  // Moves single columns to related groups while that lowers the error, and the effort lasts.
  void improve(std::vector<Group>& groups) {
    size_t oneRound = 0;
    for (const Group& group : groups) {
      const size_t size = featuresOf(group).size();
      oneRound += 20 * kCuts * size * size;
    }
    if (groups.size() == 1 || oneRound > grouping_.effort) return;
    groupOf_.resize(features_.columns());
    for (const Group& group : groups) {
      for (const uint32_t c : group) groupOf_[c] = errors_.size();
      errors_.push_back(errorOf(group));
    }
    for (bool moved = true; std::exchange(moved, false);) {
      for (uint32_t c = 0; c < features_.columns() && spent_ < grouping_.effort; c++)
        moved |= tryMoving(c, groups);
    }
  }

  // The features outside a group that bear most on it.
  std::vector<Relative> predictorsOf(const Group& group) const {
    const Group own = featuresOf(group);
    std::unordered_set<uint32_t> seen(group.begin(), group.end());
    Group outside;
    for (const uint32_t c : group) {
      for (const Relative relative : relatives_[c]) {
        if (seen.insert(relative.index).second) outside.push_back(relative.index);
      }
    }
    std::vector<Relative> bearings;
    for (const uint32_t other : featuresOf(outside)) {
      // Features of different blocks count as unrelated, and a wide row has too many such pairs.
      const Range block = grouping_.correlations.blockOf(other);
      double bearing = 0;
      for (auto f = std::lower_bound(own.begin(), own.end(), block.begin);
           f < own.end() && *f < block.end; ++f) {
        const double square = correlation(*f, other) * correlation(*f, other);
        bearing += importance(*f) * importance(*f) * square * square * square * square;
      }
      bearings.push_back({other, bearing});
    }
    keepClosest(bearings, Codebook::kPredictors);
    return bearings;
  }

  Group featuresOf(const Group& group) const {
    Group own;
    own.reserve(group.size());
    for (const uint32_t c : group) {
      for (uint32_t f = features_.start[c]; f < features_.start[c + 1]; f++) own.push_back(f);
    }
    return own;
  }

 private:
  double importance(size_t f) const { return grouping_.importance[f]; }

  double correlation(size_t f, size_t other) const {
    const Correlations& all = grouping_.correlations;
    if (all.blockSize >= all.features) return all.data[f * all.blockSize + other];
    return f / all.blockSize == other / all.blockSize ? all.at(f, other) : 0;
  }

  std::vector<Relative> relativesOf(size_t column) const {
    throwIfStopped();
    std::vector<Relative> closest;
    double least = 0;
    for (size_t f = features_.start[column]; f < features_.start[column + 1]; f++) {
      const Range block = grouping_.correlations.blockOf(f);
      const float* row = &grouping_.correlations.at(f, block.begin);
      for (size_t other = block.begin; other < block.end; other++) {
        const double value = row[other - block.begin];
        // It falls steeply, so that a few close relatives outweigh many distant ones.
        const double affinity = value * value * value * value;
        if (affinity <= least || columnOf_[other] == column) continue;
        closest.push_back({columnOf_[other], affinity});
        if (closest.size() < 2 * kRelatives) continue;
        keepClosest(closest, kRelatives);
        least = closest.back().affinity;
      }
    }
    keepClosest(closest, kRelatives);
    return closest;
  }

  // An order that puts related columns close together: the slowest mode of a walk among them.
  Group inSpectralOrder(const Group& group) const {
    struct Link {
      uint32_t a;
      uint32_t b;
      double weight;
    };
    std::unordered_map<uint32_t, uint32_t> placeOf;
    for (const uint32_t c : group) placeOf.emplace(c, placeOf.size());
    std::vector<Link> links;
    std::vector<double> degrees(group.size(), kStaying);
    for (uint32_t a = 0; a < group.size(); a++) {
      const std::span all(relatives_[group[a]]);
      for (const auto [column, affinity] : all.first(std::min(all.size(), kCloseRelatives))) {
        const auto b = placeOf.find(column);
        if (b == placeOf.end()) continue;
        links.push_back({a, b->second, affinity});
        degrees[a] += affinity;
        degrees[b->second] += affinity;
      }
    }
    const double total = sum(degrees);
    std::vector<double> places(group.size());
    std::vector<double> next(group.size());
    places[std::max_element(degrees.begin(), degrees.end()) - degrees.begin()] = 1;
    // Each round moves each column to the mean place of its relatives, and takes off the mean of
    // all.
    for (size_t round = std::min<size_t>(20 + (group.size() + 15) / 16, 100); round > 0; round--) {
      throwIfStopped();
      for (size_t i = 0; i < next.size(); i++) next[i] = kStaying * places[i];
      for (const auto [a, b, weight] : links) {
        next[a] += weight * places[b];
        next[b] += weight * places[a];
      }
      const double mean = sum(next) / total;
      for (size_t i = 0; i < next.size(); i++) places[i] = next[i] / degrees[i] - mean;
    }
    Group order(group.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](uint32_t a, uint32_t b) { return places[a] < places[b]; });
    for (uint32_t& place : order) place = group[place];
    return order;
  }

  // How many of the columns go to the first half of the trees.
  size_t borderOf(const Group& ordered, size_t trees) const {
    std::vector<double> demands;
    for (const uint32_t c : ordered) {
      double squares = 0;
      for (const uint32_t f : featuresOf({c})) squares += importance(f) * importance(f);
      demands.push_back(std::sqrt(squares) + 1e-9);
    }
    const size_t first = trees / 2;
    size_t border = 0;
    for (double room = sum(demands) * first / trees;
         border < demands.size() && room > demands[border] / 2; border++)
      room -= demands[border];
    return std::clamp(border, first, ordered.size() - (trees - first));
  }

  // Plays a tree's cuts on the covariances alone, and gives the variance that they leave.
  double errorOf(const Group& group) {
    const Group own = featuresOf(group);
    const size_t size = own.size();
    std::vector<double> covariance(size * size);
    std::vector<double> line(size);
    double error = 0;
    for (size_t i = 0; i < size; i++) {
      for (size_t k = 0; k < size; k++)
        covariance[i * size + k] =
            correlation(own[i], own[k]) * importance(own[i]) * importance(own[k]);
      error += covariance[i * size + i];
    }
    for (size_t cut = 0; cut < kCuts && size > 0; cut++) {
      size_t best = 0;
      double most = 0;
      double factor = 0;
      for (size_t i = 0; i < size; i++) {
        const double* row = &covariance[i * size];
        const double share =
            (features_.label[own[i]] == Features::kTheValue ? kCutShare : 0.99) / (row[i] + 1e-9);
        const double gain = share * std::inner_product(row, row + size, row, 0.0);
        if (gain > most) std::tie(best, most, factor) = std::tuple(i, gain, share);
      }
      std::copy_n(&covariance[best * size], size, line.begin());
      for (size_t i = 0; i < size; i++) {
        const double part = factor * line[i];
        for (size_t k = 0; k < size; k++) covariance[i * size + k] -= part * line[k];
      }
      error -= most;
    }
    spent_ += 2 * kCuts * size * size + 2000;
    return error;
  }

  bool tryMoving(uint32_t c, std::vector<Group>& groups) {
    throwIfStopped();
    const uint32_t from = groupOf_[c];
    Group rest = groups[from];
    std::erase(rest, c);
    if (rest.empty()) return false;
    const double restError = errorOf(rest);
    Group rivals;
    uint32_t best = from;
    double bestError = 0;
    for (const Relative relative : relatives_[c]) {
      const uint32_t to = groupOf_[relative.index];
      if (to == from || std::count(rivals.begin(), rivals.end(), to) > 0) continue;
      Group joined = groups[to];
      joined.push_back(c);
      const double error = errorOf(joined);
      if (best == from || error - errors_[to] < bestError - errors_[best])
        std::tie(best, bestError) = std::pair(to, error);
      rivals.push_back(to);
      if (rivals.size() == kRivalGroups) break;
    }
    if (best == from || restError + bestError >= errors_[from] + errors_[best] - 1e-9) return false;
    groups[best].push_back(c);
    groups[from] = rest;
    errors_[from] = restError;
    errors_[best] = bestError;
    groupOf_[c] = best;
    return true;
  }

  const Grouping& grouping_;
  const Features& features_;
  std::vector<uint32_t> columnOf_;
  // For each column, those that are most correlated with it, closest first.
  std::vector<std::vector<Relative>> relatives_;
  std::vector<uint32_t> groupOf_;
  std::vector<double> errors_;
  // Multiplications so far.
  size_t spent_ = 0;
};

}  // namespace

std::vector<Group> groupColumns(const Grouping& grouping) {
  Grouper grouper(grouping);
  std::vector<Group> groups = grouper.bisect();
  grouper.improve(groups);
  std::fill_n(grouping.predictors, grouping.trees * Codebook::kPredictors, Codebook::kNoPredictor);
  for (size_t tree = 0; tree < groups.size(); tree++) {
    std::sort(groups[tree].begin(), groups[tree].end());
    for (const uint32_t f : grouper.featuresOf(groups[tree])) grouping.treeOfFeature[f] = tree;
    uint32_t* predictor = grouping.predictors + tree * Codebook::kPredictors;
    for (const Relative feature : grouper.predictorsOf(groups[tree])) *predictor++ = feature.index;
  }
  return groups;
}

}  // namespace eforest
