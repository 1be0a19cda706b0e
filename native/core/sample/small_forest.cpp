#include "core/sample/small_forest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/base/random.h"
#include "core/base/stop.h"

namespace eforest {
namespace {

using Members = std::span<uint32_t>;

// What both kinds of trees share: the draws, and the way down.
class Grower {
 public:
  Grower(const SmallGrowth& growth, size_t tree)
      : growth_(growth), points_(growth.points), random_(hash(growth.seed, tree)) {}

 protected:
  // `choose(members, depth)` gives a node without its children, or nothing for a leaf.
  template <class Choose, class Leaf>
  std::vector<SmallNode> grow(std::vector<uint32_t> all, Choose choose, Leaf leaf) {
    struct Branch {
      uint32_t node;
      uint32_t depth;
      Members members;
    };
    std::vector<SmallNode> nodes(1);
    std::vector<uint32_t> right(all.size());
    for (std::vector<Branch> waiting{{0, 0, all}}; !waiting.empty();) {
      const auto [at, depth, members] = waiting.back();
      waiting.pop_back();
      const std::optional<SmallNode> test = choose(members, depth);
      if (!test) {
        nodes[at].value = leaf(members, depth);
        continue;
      }
      const float* line = points_.line(test->column());
      size_t lefts = 0;
      size_t rights = 0;
      for (const uint32_t point : members) {
        const bool goesRight = test->goesRight(line[point]);
        members[lefts] = right[rights] = point;
        lefts += !goesRight;
        rights += goesRight;
      }
      std::copy_n(right.begin(), rights, members.begin() + lefts);
      const auto left = static_cast<uint32_t>(nodes.size());
      nodes[at] = SmallNode::make(test->column(), test->isLabel(), test->value, left - at);
      nodes.resize(left + 2);
      waiting.push_back({left + 1, depth + 1, members.subspan(lefts)});
      waiting.push_back({left, depth + 1, members.first(lefts)});
    }
    return nodes;
  }

  uint32_t anyOf(Members members) { return members[random_.below(members.size())]; }

  // A test that parts two different coordinates.
  SmallNode testBetween(uint32_t column, float one, float other) {
    if (growth_.profiles.isLabel(column)) return SmallNode::make(column, true, one, 0);
    const auto [low, high] = std::minmax(one, other);
    const float cut = low + (high - low) * (static_cast<float>(random_.below(1 << 24)) * 0x1p-24F);
    return SmallNode::make(column, false, cut > low && cut < high ? cut : high, 0);
  }

  // Between the coordinates of two members. Nothing if the column does not vary among them.
  std::optional<SmallNode> testAmong(Members members, uint32_t column) {
    const float* line = points_.line(column);
    const float one = line[anyOf(members)];
    size_t at = random_.below(members.size());
    for (size_t left = members.size(); left > 0; left--) {
      if (line[members[at]] != one) return testBetween(column, one, line[members[at]]);
      at = at + 1 == members.size() ? 0 : at + 1;
    }
    return std::nullopt;
  }

  const SmallGrowth& growth_;
  const Points& points_;
  Random random_;
};

// Completely random, as in an isolation forest.
class IsolatingGrower : Grower {
 public:
  using Grower::Grower;

  std::vector<SmallNode> grow() {
    std::vector<uint32_t> all(std::min<size_t>(points_.count, kPoints));
    const size_t first = random_.below(points_.count);
    for (size_t i = 0; i < all.size(); i++) all[i] = (first + i) % points_.count;
    const size_t small = std::max<size_t>(1, all.size() / kSmallNode);
    return Grower::grow(
        std::move(all),
        [&](Members members, uint32_t depth) {
          return members.size() > small && depth < kMaxDepth ? choose(members) : std::nullopt;
        },
        [](Members members, uint32_t depth) {
          // The mean depth of a random tree on so many points.
          double below = 0;
          for (size_t n = 2; n <= members.size(); n++) below += 2.0 / static_cast<double>(n);
          return static_cast<float>(depth + below);
        });
  }

 private:
  static constexpr size_t kPoints = 512;
  static constexpr uint32_t kMaxDepth = 12;
  // Nodes with less than one point in this many are not split. That would tell the members of a
  // small cluster of anomalies apart, and so make each look harder to isolate.
  static constexpr size_t kSmallNode = 32;
  static constexpr size_t kAttempts = 64;

  std::optional<SmallNode> choose(Members members) {
    for (size_t attempt = 0; attempt < kAttempts; attempt++) {
      const uint32_t column = random_.below(points_.columns);
      const std::optional<SmallNode> test = testAmong(members, column);
      if (!test) continue;
      if (test->isLabel()) return test;
      const float* line = points_.line(column);
      float low = test->value;
      float high = test->value;
      for (const uint32_t point : members) {
        low = std::min(low, line[point]);
        high = std::max(high, line[point]);
      }
      return testBetween(column, low, high);
    }
    return std::nullopt;
  }
};

// Extremely randomised: each node takes the best of a few random tests.
class PredictingGrower : Grower {
 public:
  PredictingGrower(const SmallGrowth& growth, size_t tree)
      : Grower(growth, tree),
        column_(
            growth.forest.predicted[(tree - growth.forest.isolating) / growth.forest.perColumn]),
        number_((tree - growth.forest.isolating) % growth.forest.perColumn),
        isLabel_(growth.profiles.isLabel(column_)),
        targets_(points_.line(column_)) {}

  std::vector<SmallNode> grow() {
    std::vector<uint32_t> all;
    const size_t first = growth_.forest.firstPoint(number_, points_.count);
    for (size_t i = 0; i < growth_.forest.treePoints; i++) {
      const size_t point = (first + i) % points_.count;
      if (!std::isnan(points_.row(point)[column_])) all.push_back(point);
    }
    return Grower::grow(
        std::move(all), [this](Members members, uint32_t) { return choose(members); },
        [this](Members members, uint32_t) {
          if (members.empty()) return 0.0F;
          if (isLabel_) return mostFrequent(members);
          return static_cast<float>(sumOf(members) / static_cast<double>(members.size()));
        });
  }

 private:
  // At finding a column that varies in the node.
  static constexpr size_t kAttempts = 32;
  // Rarer labels share these.
  static constexpr size_t kClasses = 32;

  double sumOf(Members members) const {
    double sum = 0;
    for (const uint32_t point : members) sum += targets_[point];
    return sum;
  }

  float mostFrequent(Members members) {
    votes_.clear();
    for (const uint32_t point : members) votes_.add(targets_[point], 1);
    return votes_.winner();
  }

  std::optional<SmallNode> choose(Members members) {
    if (members.size() <= growth_.leafPoints || !testAmong(members, column_)) return std::nullopt;
    readTargets(members);
    std::optional<SmallNode> best;
    float bestGain = -1;
    for (size_t tried = 0, attempt = 0; tried < growth_.tries && attempt < kAttempts; attempt++) {
      const uint32_t column = random_.below(points_.columns);
      const auto test = column == column_ ? std::nullopt : testAmong(members, column);
      if (!test) continue;
      tried++;
      const float gain = isLabel_ ? giniGain(members, *test) : varianceGain(members, *test);
      if (gain <= bestGain) continue;
      best = test;
      bestGain = gain;
    }
    return best;
  }

  // As whole numbers, whose sums need no order: classes, or offsets from the members' mean.
  void readTargets(Members members) {
    constexpr double kStepsPerUnit = 0x1p16;
    whole_.resize(members.size());
    const double mean = isLabel_ ? 0 : sumOf(members) / static_cast<double>(members.size());
    inClass_.fill(0);
    classes_ = 0;
    for (size_t i = 0; i < members.size(); i++) {
      const float target = targets_[members[i]];
      if (isLabel_) {
        whole_[i] = static_cast<int64_t>(target) & (kClasses - 1);
        inClass_[whole_[i]]++;
        classes_ = std::max<size_t>(classes_, whole_[i] + 1);
      } else {
        whole_[i] = static_cast<int64_t>((target - mean) * kStepsPerUnit);
      }
    }
  }

  float varianceGain(Members members, SmallNode test) const {
    const float* line = points_.line(test.column());
    int64_t sum = 0;
    int64_t rights = 0;
    for (size_t i = 0; i < members.size(); i++) {
      const int64_t mask = -static_cast<int64_t>(test.goesRight(line[members[i]]));
      sum += whole_[i] & mask;
      rights -= mask;
    }
    const auto right = static_cast<float>(sum);
    return right * right / static_cast<float>(rights * (members.size() - rights));
  }

  float giniGain(Members members, SmallNode test) const {
    const float* line = points_.line(test.column());
    std::array<uint32_t, kClasses> right{};
    uint32_t rights = 0;
    for (size_t i = 0; i < members.size(); i++) {
      const bool goesRight = test.goesRight(line[members[i]]);
      right[whole_[i]] += goesRight;
      rights += goesRight;
    }
    uint32_t rightSquares = 0;
    uint32_t leftSquares = 0;
    for (size_t k = 0; k < classes_; k++) {
      rightSquares += right[k] * right[k];
      leftSquares += (inClass_[k] - right[k]) * (inClass_[k] - right[k]);
    }
    return static_cast<float>(rightSquares) / static_cast<float>(rights) +
           static_cast<float>(leftSquares) / static_cast<float>(members.size() - rights);
  }

  uint32_t column_;
  size_t number_;
  bool isLabel_;
  const float* targets_;
  Votes votes_;
  std::vector<int64_t> whole_;
  std::array<uint32_t, kClasses> inClass_{};
  size_t classes_ = 0;
};

}  // namespace

std::vector<SmallNode> growSmallTree(const SmallGrowth& growth, size_t tree) {
  throwIfStopped();
  if (tree < growth.forest.isolating) return IsolatingGrower(growth, tree).grow();
  return PredictingGrower(growth, tree).grow();
}

}  // namespace eforest
