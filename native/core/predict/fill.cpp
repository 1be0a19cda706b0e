#include "core/predict/fill.h"

#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "core/base/stop.h"

namespace eforest {
namespace {

// The variance of a normal distribution, over the square of its mean absolute deviation.
constexpr float kVariancePerSpread = 1.57F;
constexpr size_t kMostTiedHoles = 64;
// A column is tied to the others if the Gaussian's mean error is below this.
constexpr float kMostTiedError = 0.15F;
// A row of p features among n stands out in the fit without it by about p / √n standard deviations.
// From the root of this on, that tells its fold, and only the trees that left it out are asked.
constexpr size_t kSureFold = 6;
// A row goes both ways only where they weigh about this much. In wide rows there are too many.
constexpr struct {
  float narrow = 0.1F;
  float wide = 0.5F;
} kLeastWay;

// The nearest value that the column's type and grid have. Off a grid it keeps five or six digits
// of the range without wild cells, which is more than any estimate has.
double rounded(const Column& column, double range, double value) {
  double scale = column.isGrid() ? column.scale : 1;
  while (!column.isGrid() && range * scale < 1e5 && scale < 1e300) {
    scale *= 10;
  }
  if (std::abs(value * scale) < 0x1p52) value = std::rint(value * scale) / scale;
  return nearestIn(column.domain, value);
}

}  // namespace

Filler::Filler(const Kernels& kernels, const Predictors& predictors)
    : predictors_(predictors),
      profiles_(predictors.profiles),
      conditioner_(kernels, predictors),
      grades_(predictors.columns()),
      values_(predictors.columns()) {}

void Filler::readGrades(const double* cells) {
  for (size_t c = 0; c < grades_.size(); c++) {
    values_[c] = profiles_.valueOf(c, cells);
    const bool isUnseen = profiles_.isLabel(c) && values_[c] > predictors_.binning.highest[c];
    grades_[c] = isUnseen ? kHole : profiles_.gradeOf(c, values_[c]);
  }
}

void Filler::condition(size_t block) {
  firstFeature_ = predictors_.gaussian.featureStart[predictors_.gaussian.blockStart[block]];
  fold_ = conditioner_.conditionAsStranger(grades_.data(), block);
  const Gaussian& gaussian = predictors_.gaussian;
  const size_t width = gaussian.featuresOf(gaussian.columnsOf(block)).size();
  const bool isFoldSure = gaussian.fits > 1 && width * width >= kSureFold * predictors_.rows;
  asked_.clear();
  for (size_t t = 0; t < predictors_.treesPerColumn; t++) {
    if (!isFoldSure || t % kFolds == fold_) asked_.push_back(t);
  }
}

void Filler::fillRow(double* cells) {
  readGrades(cells);
  for (size_t block = 0; block < predictors_.gaussian.blocks(); block++) {
    const auto [begin, end] = predictors_.gaussian.columnsOf(block);
    const auto isHole = [](double value) { return std::isnan(value); };
    if (std::none_of(&values_[begin], &values_[end - 1] + 1, isHole)) continue;
    condition(block);
    settleTiedHoles(block, cells);
    for (size_t c = begin; c < end; c++) {
      if (!isHole(values_[c])) continue;
      values_[c] = predict(c);
      if (profiles_.timeUnit[c] == 0) cells[c] = values_[c];
    }
  }
  fillDates(cells);
}

// Columns of two values that the others determine, as one-hot columns do, must agree. So such holes
// are settled one by one, the surest first, each knowing those before it.
void Filler::settleTiedHoles(size_t block, double* cells) {
  const Range columns = predictors_.gaussian.columnsOf(block);
  std::vector<size_t> tied;
  for (size_t c = columns.begin; c < columns.end; c++) {
    const bool hasTwoValues = predictors_.labelsOf(c) == 2 ||
                              std::popcount(static_cast<uint32_t>(profiles_.of[c].occurring)) == 2;
    if (hasTwoValues && std::isnan(values_[c]) &&
        predictors_.errorsOf(c, fold_).gaussian < kMostTiedError)
      tied.push_back(c);
  }
  const auto doubtOf = [this](size_t c) {
    const size_t f = predictors_.gaussian.featureStart[c] - firstFeature_;
    const Profile& profile = profiles_.of[c];
    const double chance =
        profiles_.isLabel(c)
            ? conditioner_.valueOf(f)
            : (profile.centre + conditioner_.valueOf(f) * profile.deviation) / kTopGrade;
    return -std::abs(chance - 0.5);
  };
  while (tied.size() > 1 && tied.size() <= kMostTiedHoles) {
    const auto surest = std::min_element(
        tied.begin(), tied.end(), [&](size_t a, size_t b) { return doubtOf(a) < doubtOf(b); });
    const size_t c = *surest;
    tied.erase(surest);
    cells[c] = values_[c] = predict(c);
    grades_[c] = profiles_.gradeOf(c, values_[c]);
    condition(block);
  }
}

// A date follows from any known one that it is linked to. Only where there is none does a base get
// its own estimate.
void Filler::fillDates(double* cells) const {
  const auto set = [&](size_t c, double value) { cells[c] = nearestIn(Domain::kInteger, value); };
  std::vector<size_t> dates;
  for (size_t c = 0; c < values_.size(); c++) {
    if (profiles_.timeUnit[c] > 0) dates.push_back(c);
  }
  const auto follow = [&] {
    for (bool hasSet = true; std::exchange(hasSet, false);) {
      for (const size_t c : dates) {
        const int32_t base = profiles_.base[c];
        if (base < 0 || std::isnan(values_[c]) || std::isnan(cells[c]) == std::isnan(cells[base]))
          continue;
        hasSet = true;
        if (std::isnan(cells[c])) {
          set(c, profiles_.originOf(c, cells) + values_[c]);
        } else {
          set(base, (cells[c] - values_[c]) * profiles_.timeUnit[c] / profiles_.timeUnit[base]);
        }
      }
    }
  };
  follow();
  for (const size_t c : dates) {
    if (profiles_.base[c] < 0 && std::isnan(cells[c])) cells[c] = values_[c];
  }
  follow();
}

void Filler::complete(Grade* grades, size_t fold, size_t block) {
  const Range columns = predictors_.gaussian.columnsOf(block);
  firstFeature_ = predictors_.gaussian.featureStart[columns.begin];
  conditioner_.condition(grades, fold, block);
  for (size_t c = columns.begin; c < columns.end; c++) {
    if (grades[c] != kHole || profiles_.role[c] == Role::kConstant) continue;
    if (profiles_.isLabel(c)) {
      labelChances(c, shares_);
      grades[c] = std::max_element(shares_.begin(), shares_.end()) - shares_.begin();
    } else {
      const float standard =
          conditioner_.valueOf(predictors_.gaussian.featureStart[c] - firstFeature_);
      grades[c] = std::max<Grade>(profiles_.gradeOf(c, profiles_.of[c].valueAt(standard)), 0);
    }
  }
}

void Filler::labelChances(size_t c, std::vector<float>& chances) const {
  const Range own = predictors_.gaussian.featuresOf(c);
  chances.assign(predictors_.labelsOf(c), 0);
  float total = 1e-9F;
  for (size_t i = 0; i < own.size(); i++) {
    total += chances[i] = std::max(conditioner_.valueOf(own.begin - firstFeature_ + i), 0.0F);
  }
  for (float& chance : chances) chance /= total;
}

float Filler::leftShareOf(const PredictingTree& tree, const Fork& fork, size_t input) const {
  const Range own = predictors_.gaussian.featuresOf(input);
  const size_t f = own.begin - firstFeature_;
  if (!profiles_.isLabel(input)) {
    const auto z =
        static_cast<float>(profiles_.of[input].standard(fork.cut)) - conditioner_.valueOf(f);
    return 0.5F + 0.5F * z / std::sqrt(z * z + conditioner_.varianceOf(f) + 1e-12F);
  }
  if (own.size() < predictors_.labelsOf(input)) return fork.leftShare / 255.0F;
  std::array<float, 2> sides{1e-9F, 1e-9F};
  for (size_t label = 0; label < own.size(); label++) {
    sides[tree.goesRight(fork, label, true)] += std::max(conditioner_.valueOf(f + label), 0.0F);
  }
  return sides[0] / (sides[0] + sides[1]);
}

// Calls use(tree, leaf, weight), with weights that add up to 1 in each tree. All ways take a step
// in turn, so that their cache misses overlap.
template <class Use>
void Filler::eachLeaf(size_t c, Use use) {
  const auto inputs = predictors_.inputsOf(c);
  const float least = inputs.size() < predictors_.columns() - 1 ? kLeastWay.wide : kLeastWay.narrow;
  std::array<Grade, kTreeInputs> grades{};
  uint32_t labels = 0;
  for (size_t k = 0; k < inputs.size(); k++) {
    grades[k] = grades_[inputs[k]];
    labels |= uint32_t{profiles_.isLabel(inputs[k])} << k;
  }
  trees_.clear();
  ways_.clear();
  arrived_.clear();
  for (size_t t = 0; t < asked_.size(); t++) {
    const uint16_t root = trees_.emplace_back(predictors_.tree(c, asked_[t])).root();
    (PredictingTree::isLeaf(root) ? arrived_ : ways_)
        .push_back({static_cast<uint16_t>(t), root, 1});
  }
  while (!ways_.empty()) {
    const size_t count = ways_.size();
    for (size_t i = 0; i < count; i++) {
      const Way way = ways_[i];
      const PredictingTree& tree = trees_[way.tree];
      const Fork& fork = tree.forks()[way.node];
      if (grades[fork.input] != kHole) {
        ways_[i].node =
            fork.child[tree.goesRight(fork, grades[fork.input], (labels >> fork.input & 1) != 0)];
        continue;
      }
      const float left = leftShareOf(tree, fork, inputs[fork.input]);
      const float lesser = way.weight * std::min(left, 1 - left);
      ways_[i].node = fork.child[left < 0.5F];
      if (2 * lesser < least) continue;
      ways_[i].weight -= lesser;
      ways_.push_back({way.tree, fork.child[!(left < 0.5F)], lesser});
    }
    size_t kept = 0;
    size_t done = arrived_.size();
    arrived_.resize(done + ways_.size());
    for (const Way way : ways_) {
      ways_[kept] = arrived_[done] = way;
      kept += !PredictingTree::isLeaf(way.node);
      done += PredictingTree::isLeaf(way.node);
    }
    ways_.resize(kept);
    arrived_.resize(done);
  }
  for (const Way way : arrived_) use(way.tree, trees_[way.tree].leaf(way.node), way.weight);
}

double Filler::predict(size_t c) {
  if (profiles_.role[c] == Role::kConstant) return profiles_.of[c].low;
  const auto inputs = predictors_.inputsOf(c);
  const auto isKnown = [this](uint32_t input) { return grades_[input] != kHole; };
  // Trees guess at their unknown inputs, and do not know how much that adds to their variance.
  const double known =
      (std::count_if(inputs.begin(), inputs.end(), isKnown) + 0.01) / (inputs.size() + 0.01);
  const double treeWeight = known / predictors_.treesPerColumn;
  const double weight = predictors_.errorsOf(c, fold_).gaussianWeight;
  return profiles_.isLabel(c) ? predictLabel(c, weight, treeWeight)
                              : predictNumber(c, weight, treeWeight);
}

double Filler::predictNumber(size_t c, double weight, double treeWeight) {
  const Profile& profile = profiles_.of[c];
  const double leastVariance = predictors_.errorsOf(c, fold_).leastVariance;
  const size_t f = predictors_.gaussian.featureStart[c] - firstFeature_;
  weight /= conditioner_.varianceOf(f) + leastVariance;
  double sum = weight * conditioner_.valueOf(f);
  // The mean and the mean square of each tree's mixture of leaves.
  sums_.assign(2 * asked_.size(), 0);
  eachLeaf(c, [&](size_t t, Leaf leaf, float part) {
    const auto own = static_cast<float>(profile.standard(leaf.mean()));
    sums_[2 * t] += part * own;
    sums_[2 * t + 1] += part * (own * own + kVariancePerSpread * leaf.spread() * leaf.spread());
  });
  for (size_t t = 0; t < asked_.size(); t++) {
    const float mean = sums_[2 * t];
    const double own =
        treeWeight / (std::max(sums_[2 * t + 1] - mean * mean, 0.0F) + leastVariance);
    sum += own * mean;
    weight += own;
  }
  const double standard = sum / weight;
  return nearestThatOccurs(predictors_, c, profile.valueAt(std::isfinite(standard) ? standard : 0));
}

double Filler::predictLabel(size_t c, double weight, double treeWeight) {
  const double leastVariance = predictors_.errorsOf(c, fold_).leastVariance;
  const size_t labels = predictors_.labelsOf(c);
  votes_.assign(labels, 0);
  const auto vote = [&](const float* shares, double say) {
    const double variance = 1 - std::inner_product(shares, shares + labels, shares, 0.0F);
    const auto own = static_cast<float>(say / (std::max(variance, 0.0) + leastVariance));
    for (size_t label = 0; label < labels; label++) votes_[label] += own * shares[label];
  };
  if (predictors_.gaussian.featuresOf(c).size() == labels) {
    labelChances(c, shares_);
    vote(shares_.data(), weight);
  }
  sums_.assign(labels * asked_.size(), 0);
  eachLeaf(c, [&](size_t t, Leaf leaf, float part) {
    leaf.eachLabel([&](size_t label, float share) { sums_[t * labels + label] += part * share; });
  });
  for (size_t t = 0; t < asked_.size(); t++) vote(&sums_[t * labels], treeWeight);
  // The last of very many labels stands for the rest, and is no label itself.
  const size_t count = std::min(votes_.size(), Leaf::kMostLabels - 1);
  const double label = std::max_element(votes_.begin(), votes_.begin() + count) - votes_.begin();
  return std::min(label, predictors_.binning.highest[c]);
}

double nearestThatOccurs(const Predictors& predictors, size_t c, double estimate) {
  const Profile& profile = predictors.profiles.of[c];
  if (predictors.profiles.base[c] >= 0) return estimate;
  if (std::abs(estimate - profile.majority) < std::abs(estimate - profile.othersMean))
    return profile.majority;
  const ColumnTallies tallies = predictors.tallies[c];
  std::optional<double> nearest;
  for (auto bits = static_cast<uint32_t>(profile.occurring); bits != 0; bits &= bits - 1) {
    const double own = tallies.mean[std::countr_zero(bits)];
    if (!nearest || std::abs(own - estimate) < std::abs(*nearest - estimate)) nearest = own;
  }
  const Column column = predictors.binning[c];
  const double range = predictors.profiles.of[c].high - predictors.profiles.of[c].low;
  return nearest.value_or(
      std::clamp(rounded(column, range, estimate), column.lowest, column.highest));
}

std::vector<uint32_t> fillRows(const Kernels& kernels, const Predictors& predictors,
                               const Matrix& rows, std::span<const uint8_t> mask) {
  Filler filler(kernels, predictors);
  std::vector<double> cells(rows.columns);
  std::vector<uint32_t> holes;
  std::vector<uint32_t> blankRows;
  for (size_t row = 0; row < rows.rows; row++) {
    throwIfStopped();
    readRow(rows, row, cells.data());
    const uint8_t* masked = mask.data() + (mask.size() > rows.columns ? row * rows.columns : 0);
    holes.clear();
    for (size_t c = 0; c < rows.columns; c++) {
      if (!mask.empty() && masked[c] != 0) cells[c] = kMissing;
      if (std::isnan(cells[c])) holes.push_back(c);
    }
    if (holes.empty()) continue;
    if (holes.size() == rows.columns) blankRows.push_back(row);
    filler.fillRow(cells.data());
    withCells(rows, [&]<class Cell>(Cell* all) {
      // The rows may have a narrower type than those of training had.
      constexpr double kLowest = std::numeric_limits<Cell>::lowest();
      constexpr auto kGreatest = static_cast<double>(std::numeric_limits<Cell>::max());
      const double highest = std::nextafter(kGreatest + 1, 0);
      for (const uint32_t c : holes) {
        if (std::is_integral_v<Cell> && std::isnan(cells[c])) continue;
        const double value = std::is_integral_v<Cell> ? std::rint(cells[c]) : cells[c];
        all[row * rows.columns + c] = static_cast<Cell>(std::clamp(value, kLowest, highest));
      }
    });
  }
  return blankRows;
}

void completeRows(const Kernels& kernels, const Predictors& predictors, const GradedRows& given,
                  Range rows, const GradedRows& completed) {
  Filler filler(kernels, predictors);
  std::vector<Grade> grades(predictors.columns());
  for (size_t row = rows.begin; row < rows.end; row++) {
    throwIfStopped();
    for (size_t c = 0; c < grades.size(); c++) grades[c] = given.column(c)[row];
    for (size_t block = 0; block < predictors.gaussian.blocks(); block++) {
      filler.complete(grades.data(), given.foldOf(row), block);
    }
    for (size_t c = 0; c < grades.size(); c++) completed.column(c)[row] = grades[c];
  }
}

void refillRows(const Kernels& kernels, const Predictors& predictors, const Matrix& matrix,
                Range places, const GradedRows& completed) {
  Filler filler(kernels, predictors);
  const Profiles& profiles = predictors.profiles;
  std::vector<double> cells(matrix.columns);
  for (size_t place = places.begin; place < places.end; place++) {
    throwIfStopped();
    readRow(matrix, scrambled(place, matrix.rows), cells.data());
    filler.fillRow(cells.data());
    for (size_t c = 0; c < cells.size(); c++) {
      completed.column(c)[place] =
          std::max<Grade>(profiles.gradeOf(c, profiles.valueOf(c, cells.data())), 0);
    }
  }
}

}  // namespace eforest
