#include "core/predict/score.h"

#include <numeric>
#include <utility>

#include "core/base/stop.h"
#include "core/predict/fill.h"
#include "core/predict/rarity.h"

// Scores are the same on every machine, so only exactly rounded operations are used.
namespace eforest {
namespace {

// Errors beyond this add nothing to what is usual, so that a few faults in training change little.
constexpr float kMostUsualError = 4;
constexpr double kFurthest = 1e6;
// Sums drown one broken relation in a row of more columns than this.
constexpr size_t kMostNarrow = 64;
// Keeps a column that is never wrong from counting without bound.
constexpr float kErrorFloor = 0.05F;
constexpr float kGaussianInError = 0.5F;
constexpr double kMostGaussianWeight = 0.3;
// Isolation is for odd rows that come in groups, and so predict each other. It must lead by this
// many standard deviations to count.
constexpr double kIsolationHandicap = 0.5;
// Only more rows than this can show that one cell is as good as impossible beside the others.
constexpr double kRowsForSurprise = 3000;

// What is added to a leaf's spread or share, for a cell's conflict and for its sharp conflict.
struct Floors {
  float usual;
  float sharp;
};
constexpr Floors kLeastSpread{0.03F, 0.005F};
constexpr Floors kLeastShare{0.005F, 0.001F};

constexpr double kRarityInBlame = 2;
// More than any value is given that training had now and then.
constexpr double kHardlyPossible = 6;
// A cell with less than this share of the worst one's blame is not named.
constexpr float kLeastBlame = 0.3F;

float square(float x) {
  return x * x;
}

// Leaves usual scores as they are, and draws a heavy tail in, so that rarity can outweigh it.
double damped(double score) {
  return score <= 2 ? score : 1 + std::sqrt(2 * score - 3);
}

// Of Student's t with four degrees of freedom.
float density(float error, float spread) {
  const float base = 1 + square(error / spread) / 4;
  return 0.375F / (spread * base * base * std::sqrt(base));
}

// Weighs a block of rows. It goes column by column, so that a column's trees stay in the cache.
class Witness {
 public:
  Witness(const Kernels& kernels, const Predictors& predictors, size_t rows)
      : predictors_(predictors),
        profiles_(predictors.profiles),
        columns_(predictors.columns()),
        blockRows_(
            std::clamp<size_t>((size_t{1} << 17) / columns_, 1, std::min<size_t>(rows, 512))),
        filler_(kernels, predictors),
        cells_(blockRows_ * columns_),
        grades_(cells_.size()),
        folds_(blockRows_) {}

  size_t blockRows() const { return blockRows_; }
  double* cellsOf(size_t i) { return &cells_[i * columns_]; }

  // For the first so many rows, whose cells must have been set.
  void weigh(size_t rows, Evidence* evidence) {
    throwIfStopped();
    std::fill_n(evidence, rows * columns_, Evidence{});
    for (size_t i = 0; i < rows; i++) askGaussian(i, evidence + i * columns_);
    for (size_t c = 0; c < columns_; c++) {
      const Rarity rarity(predictors_.binning, predictors_.tallies, profiles_, c);
      const bool isPredicted = profiles_.role[c] <= Role::kLabel;
      if (isPredicted) findLeaves(c, rows);
      for (size_t i = 0; i < rows; i++) {
        Evidence& own = evidence[i * columns_ + c];
        const double value = profiles_.valueOf(c, cellsOf(i));
        const bool lacksBase = std::isnan(value) && !std::isnan(cellsOf(i)[c]);
        own.fold = folds_[i];
        own.rarity = lacksBase ? 0 : rarity.of(value);
        if (!isPredicted) continue;
        leaves_.clear();
        for (size_t t = folds_[i]; t < trees_.size(); t += kFolds) {
          own.isolation +=
              leaves_.emplace_back(trees_[t].leaf(nodes_[t / kFolds * rows + i])).isolation();
        }
        own.isolation /= leaves_.size();
        own.byTrees = profiles_.isLabel(c) ? likeliestLabel(c) : meanOfLeaves(c);
        if (std::isnan(value)) continue;
        profiles_.isLabel(c) ? askOfLabel(c, value, own) : askOfNumber(c, folds_[i], value, own);
      }
    }
  }

 private:
  float standardOf(size_t c, double value) const {
    const Profile& profile = profiles_.of[c];
    return std::clamp(profile.standard(profile.gradeAt(value)), -kFurthest, kFurthest);
  }

  // Also completes the row's grades, for the trees.
  void askGaussian(size_t i, Evidence* evidence) {
    const double* cells = cellsOf(i);
    Grade* grades = &grades_[i * columns_];
    // Training took wild cells for holes, and found the row's fold from that.
    for (size_t c = 0; c < columns_; c++) {
      const double value = profiles_.valueOf(c, cells);
      grades[c] = profiles_.isWild(c, value) ? kHole : profiles_.gradeOf(c, value);
    }
    folds_[i] = predictors_.hashOf(grades) % kFolds;
    for (size_t c = 0; c < columns_; c++) {
      if (profiles_.role[c] == Role::kTime) {
        grades[c] = kHole;
      } else if (grades[c] == kHole) {
        grades[c] = profiles_.gradeOf(c, profiles_.valueOf(c, cells));
      }
    }
    const Gaussian& gaussian = predictors_.gaussian;
    for (size_t block = 0; block < gaussian.blocks(); block++) {
      filler_.complete(grades, folds_[i], block);
      filler_.conditioner().findResiduals();
      for (size_t c = gaussian.blockStart[block]; c < gaussian.blockStart[block + 1]; c++) {
        const double value = profiles_.valueOf(c, cells);
        if (profiles_.role[c] > Role::kLabel) continue;
        evidence[c].byGaussian = profiles_.of[c].standard(grades[c]);
        if (std::isnan(value)) continue;
        std::array<float, Gaussian::kMostLabelFeatures> expected;
        filler_.conditioner().predictKnown(c, expected.data());
        evidence[c].byGaussian = expected[0];
        evidence[c].gaussianError =
            profiles_.isLabel(c)
                ? labelError(std::span(expected).first(gaussian.featuresOf(c).size()), grades[c])
                : std::abs(standardOf(c, value) - expected[0]);
      }
    }
  }

  // Labels beyond the features count as one.
  static float labelError(std::span<const float> expected, size_t label) {
    float listed = 0;
    float total = 0;
    for (const float chance : expected) {
      listed += chance;
      total += std::max(chance, 0.0F);
    }
    const float rest = std::max(1 - listed, 0.0F);
    const float own = label < expected.size() ? std::max(expected[label], 0.0F) : rest;
    return 2 * (1 - own / (total + rest + 1e-9F));
  }

  // Each row goes down the trees that left it out. All take a step in turn, so that none waits for
  // its own loads.
  void findLeaves(size_t c, size_t rows) {
    const auto inputs = predictors_.inputsOf(c);
    uint32_t labels = 0;
    for (size_t k = 0; k < inputs.size(); k++)
      labels |= uint32_t{profiles_.isLabel(inputs[k])} << k;
    trees_.clear();
    for (size_t t = 0; t < predictors_.treesPerColumn; t++)
      trees_.push_back(predictors_.tree(c, t));
    nodes_.resize(trees_.size() / kFolds * rows);
    walking_.resize(rows);
    for (size_t first = 0; first < trees_.size(); first += kFolds) {
      uint16_t* nodes = &nodes_[first / kFolds * rows];
      size_t count = 0;
      for (size_t i = 0; i < rows; i++) {
        walking_[count] = i;
        count += !PredictingTree::isLeaf(nodes[i] = trees_[first + folds_[i]].root());
      }
      while (count > 0) {
        for (const size_t i : std::span(walking_).first(std::exchange(count, 0))) {
          const PredictingTree& tree = trees_[first + folds_[i]];
          const Fork& fork = tree.forks()[nodes[i]];
          const Grade grade = grades_[i * columns_ + inputs[fork.input]];
          nodes[i] = fork.child[tree.goesRight(fork, grade, (labels >> fork.input & 1) != 0)];
          walking_[count] = i;
          count += !PredictingTree::isLeaf(nodes[i]);
        }
      }
    }
  }

  float meanOfLeaves(size_t c) const {
    double sum = 0;
    for (const Leaf& leaf : leaves_) sum += leaf.mean();
    return profiles_.of[c].standard(sum / leaves_.size());
  }

  float likeliestLabel(size_t c) {
    votes_.assign(predictors_.labelsOf(c), 0);
    for (const Leaf& leaf : leaves_)
      leaf.eachLabel([this](size_t label, float share) { votes_[label] += share; });
    const size_t count = std::min(votes_.size(), Leaf::kMostLabels - 1);
    return std::max_element(votes_.begin(), votes_.begin() + count) - votes_.begin();
  }

  void askOfNumber(size_t c, size_t fold, double value, Evidence& evidence) const {
    const Profile& profile = profiles_.of[c];
    const float own = standardOf(c, value);
    const float weight = 1.0F / leaves_.size();
    float given = 0;
    float sharplyGiven = 0;
    for (const Leaf& leaf : leaves_) {
      const float error = own - static_cast<float>(profile.standard(leaf.mean()));
      evidence.error += weight * std::abs(error);
      evidence.squaredError += weight * square(error);
      given += weight * density(error, leaf.spread() + kLeastSpread.usual);
      sharplyGiven += weight * density(error, leaf.spread() + kLeastSpread.sharp);
    }
    const Leaf root = trees_[fold].leaf(0);
    const float rootError = own - static_cast<float>(profile.standard(root.mean()));
    const float alone = density(rootError, root.spread() + kLeastSpread.usual);
    evidence.forestLoss = square(own - evidence.byTrees);
    evidence.rootLoss = square(rootError);
    evidence.conflict = alone / (given + 1e-5F);
    evidence.sharpConflict = alone / (sharplyGiven + 1e-7F);
  }

  void askOfLabel(size_t c, double value, Evidence& evidence) const {
    const size_t own = profiles_.gradeOf(c, value);
    const float alone = profiles_.sharesOf(c)[own];
    const bool isUnseen = value > predictors_.binning.highest[c];
    const float weight = 1.0F / leaves_.size();
    float given = 0;
    for (const Leaf& leaf : leaves_) {
      float share = 0;
      const float rest = leaf.eachLabel([&](size_t label, float listed) {
        if (label == own) share += listed;
      });
      share = isUnseen ? 0 : std::min(share + rest * alone, 1.0F);
      given += weight * share;
      evidence.error += weight * 2 * (1 - share);
      evidence.squaredError += weight * square(2 * (1 - share));
    }
    evidence.forestLoss = square(2 * (1 - given));
    evidence.rootLoss = square(2 * (1 - alone));
    evidence.conflict = alone / (given + kLeastShare.usual);
    evidence.sharpConflict = alone / (given + kLeastShare.sharp);
  }

  const Predictors& predictors_;
  const Profiles& profiles_;
  size_t columns_;
  size_t blockRows_;
  Filler filler_;
  std::vector<double> cells_;
  std::vector<Grade> grades_;
  std::vector<uint8_t> folds_;
  // Those of the column that is being weighed, and each row's node in its own.
  std::vector<PredictingTree> trees_;
  std::vector<uint16_t> nodes_;
  std::vector<uint32_t> walking_;
  std::vector<float> votes_;
  // Of the cell that is being weighed, in the trees that left its row out.
  std::vector<Leaf> leaves_;
};

using Measures = std::array<double, kMeasures>;

Measures measuresOf(const Predictors& predictors, const Evidence* cells) {
  Measures row{};
  double information = 1e-9;
  for (size_t c = 0; c < predictors.columns(); c++) {
    if (predictors.profiles.role[c] > Role::kLabel) continue;
    const Evidence& cell = cells[c];
    const ColumnErrors& usual = predictors.errorsOf(c, cell.fold);
    row[kError] += cell.squaredError / square(usual.trees + kErrorFloor) +
                   kGaussianInError * square(cell.gaussianError / (usual.gaussian + kErrorFloor));
    row[kIsolation] -= cell.isolation / predictors.columns();
    row[kConflict] += usual.information * cell.conflict;
    information += usual.information;
    row[kSurprise] = std::max<double>(row[kSurprise], cell.sharpConflict);
    if (predictors.profiles.isLabel(c)) continue;
    row[kWorstResidual] =
        std::max<double>(row[kWorstResidual], cell.gaussianError / (usual.gaussian + 0.01F));
  }
  row[kError] = std::sqrt(row[kError]);
  row[kConflict] = std::sqrt(std::sqrt(row[kConflict] / information));
  row[kSurprise] = logarithm(row[kSurprise] + 1);
  return row;
}

double scoreOf(const Predictors& predictors, const Evidence* cells) {
  Measures z = measuresOf(predictors, cells);
  for (size_t i = 0; i < kMeasures; i++)
    z[i] = (z[i] - predictors.scales[i].centre) / predictors.scales[i].spread;
  const double trust =
      std::clamp(logarithm(predictors.rows / kRowsForSurprise) / logarithm(10), 0.0, 1.0);
  double score = damped(std::max(z[kError], z[kIsolation] - kIsolationHandicap) +
                        0.5 * std::max(z[kConflict], 0.0)) +
                 0.5 * trust * std::max(z[kSurprise], 0.0);
  if (predictors.columns() > kMostNarrow) score += 2 * damped(std::max(z[kWorstResidual] - 2, 0.0));
  const auto byRarity = [](const Evidence& a, const Evidence& b) { return a.rarity < b.rarity; };
  return score + std::max_element(cells, cells + predictors.columns(), byRarity)->rarity;
}

float blameOf(const Predictors& predictors, size_t c, const Evidence& cell) {
  const ColumnErrors& usual = predictors.errorsOf(c, cell.fold);
  const float byTrees =
      std::sqrt(usual.information * cell.conflict) * cell.error / (usual.trees + kErrorFloor);
  const float byGaussian =
      usual.gaussianWeight * cell.gaussianError / (usual.gaussian + kErrorFloor);
  return damped(byTrees + byGaussian) + kRarityInBlame * cell.rarity;
}

double expectedOf(const Predictors& predictors, size_t c, const Evidence& cell,
                  const double* cells) {
  const Profiles& profiles = predictors.profiles;
  if (profiles.isLabel(c)) return std::min<double>(cell.byTrees, predictors.binning.highest[c]);
  const ColumnErrors& usual = predictors.errorsOf(c, cell.fold);
  const float lead =
      usual.gaussianWeight * square((usual.trees + 1e-6F) / (usual.gaussian + 1e-6F));
  const double standard = (cell.byTrees + lead * cell.byGaussian) / (1 + lead);
  const double value =
      profiles.role[c] == Role::kConstant
          ? profiles.of[c].low
          : nearestThatOccurs(predictors, c,
                              profiles.of[c].valueAt(std::isfinite(standard) ? standard : 0));
  return nearestIn(predictors.binning.domain[c], value + profiles.originOf(c, cells));
}

// About the median, with a spread that is the standard deviation where measures are normal. The
// greatest count as the 99th percentile.
Scale scaleOf(std::vector<double> measures) {
  constexpr double kLeastScale = 0.1;
  std::sort(measures.begin(), measures.end());
  const double median = measures[measures.size() / 2];
  const double most = measures[measures.size() * 99 / 100];
  double sum = 0;
  for (const double measure : measures) sum += std::abs(std::min(measure, most) - median);
  return {median, std::max(1.25 * sum / static_cast<double>(measures.size()), kLeastScale)};
}

ColumnErrors measureErrors(const Predictors& predictors, std::span<const Evidence> evidence,
                           size_t c, size_t fit) {
  const auto usual = [](float error) { return std::min(error, kMostUsualError); };
  double trees = 0;
  double gaussian = 0;
  double information = 0;
  std::array<double, 3> losses{};
  auto& [forestLoss, gaussianLoss, rootLoss] = losses;
  std::vector<float> forestLosses;
  for (size_t at = c; at < evidence.size(); at += predictors.columns()) {
    const Evidence& cell = evidence[at];
    if (cell.conflict == 0 || (predictors.gaussian.fits > 1 && cell.fold == fit)) continue;
    trees += usual(cell.error);
    gaussian += usual(cell.gaussianError);
    information -= logarithm(cell.conflict + 0.001);
    forestLoss += usual(cell.forestLoss);
    gaussianLoss += usual(square(cell.gaussianError));
    rootLoss += usual(cell.rootLoss);
    forestLosses.push_back(cell.forestLoss);
  }
  if (forestLosses.empty()) return {.leastVariance = 1};
  std::sort(forestLosses.begin(), forestLosses.end());
  const double rows = forestLosses.size();
  // A Gaussian that predicts no better than chance would only give away its training rows.
  const bool helps = !predictors.tree(c, 0).forks().empty() || gaussianLoss < 0.7 * rootLoss;
  const double lead = std::min((forestLoss + 1e-9) / (gaussianLoss + 1e-9) * 1.5, 1.0);
  return {.trees = static_cast<float>(trees / rows),
          .gaussian = static_cast<float>(gaussian / rows),
          .information = static_cast<float>(std::max(information / rows, 0.0) + 0.02),
          .leastVariance =
              std::clamp<float>(forestLosses[forestLosses.size() / 2] * 0.1F, 1e-6F, 0.03F),
          .gaussianWeight = helps ? static_cast<float>(kMostGaussianWeight * lead * lead) : 0};
}

}  // namespace

void weighTrainingRows(const Kernels& kernels, const Predictors& predictors, const Matrix& rows,
                       Range places, Evidence* evidence) {
  Witness witness(kernels, predictors, places.size());
  for (size_t first = places.begin; first < places.end; first += witness.blockRows()) {
    const size_t count = std::min(witness.blockRows(), places.end - first);
    for (size_t i = 0; i < count; i++)
      readRow(rows, scrambled(first + i, rows.rows), witness.cellsOf(i));
    witness.weigh(count, evidence + first * rows.columns);
  }
}

std::vector<double> calibrate(const Predictors& predictors, std::span<const Evidence> evidence) {
  const size_t columns = predictors.columns();
  for (size_t fit = 0; fit < predictors.gaussian.fits; fit++) {
    for (size_t c = 0; c < columns; c++)
      predictors.errorsOf(c, fit) = measureErrors(predictors, evidence, c, fit);
  }
  std::array<std::vector<double>, kMeasures> measures;
  for (size_t at = 0; at < evidence.size(); at += columns) {
    const Measures own = measuresOf(predictors, &evidence[at]);
    for (size_t i = 0; i < kMeasures; i++) measures[i].push_back(own[i]);
  }
  for (size_t i = 0; i < kMeasures; i++) predictors.scales[i] = scaleOf(measures[i]);
  std::vector<double> scores;
  for (size_t at = 0; at < evidence.size(); at += columns)
    scores.push_back(scoreOf(predictors, &evidence[at]));
  std::sort(scores.begin(), scores.end());
  return scores;
}

void scoreRows(const Kernels& kernels, const Predictors& predictors, const Matrix& rows,
               const Scores& scores) {
  const size_t columns = rows.columns;
  Witness witness(kernels, predictors, rows.rows);
  std::vector<Evidence> evidence(witness.blockRows() * columns);
  std::vector<float> blame(columns);
  for (size_t first = 0; first < rows.rows; first += witness.blockRows()) {
    const size_t count = std::min(witness.blockRows(), rows.rows - first);
    for (size_t i = 0; i < count; i++) readRow(rows, first + i, witness.cellsOf(i));
    witness.weigh(count, evidence.data());
    for (size_t i = 0, row = first; i < count; i++, row++) {
      const Evidence* cells = &evidence[i * columns];
      scores.scores[row] = scoreOf(predictors, cells);
      for (size_t c = 0; c < columns; c++) blame[c] = blameOf(predictors, c, cells[c]);
      // A cell that is hardly possible by itself explains the conflicts of those it misleads.
      const float most = *std::max_element(blame.begin(), blame.end());
      for (size_t c = 0; c < columns; c++) blame[c] += cells[c].rarity > kHardlyPossible ? most : 0;
      const float least = *std::max_element(blame.begin(), blame.end()) * kLeastBlame;
      for (size_t at = row * kBlamedColumns; at < (row + 1) * kBlamedColumns; at++) {
        const auto worst = std::max_element(blame.begin(), blame.end());
        const size_t column = worst - blame.begin();
        scores.blamed[at] = std::exchange(*worst, 0) > least ? static_cast<int32_t>(column) : -1;
        if (scores.blamed[at] >= 0)
          scores.expected[at] = expectedOf(predictors, column, cells[column], witness.cellsOf(i));
      }
    }
  }
}

}  // namespace eforest
