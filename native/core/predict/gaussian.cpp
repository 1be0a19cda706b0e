#include "core/predict/gaussian.h"

#include <numeric>
#include <utility>

#include "core/base/stop.h"

namespace eforest {
namespace {

// Solving exactly takes the cube of the holes.
constexpr size_t kMostSolvedExactly = 96;
constexpr size_t kGradientSteps = 32;
constexpr float kGradientTolerance = 1e-4F;
constexpr double kLeastRidge = 3e-4;

// In place, by Gauss-Jordan elimination, which a positive definite matrix needs no pivots for.
void invert(std::vector<double>& matrix, size_t n) {
  for (size_t k = 0; k < n; k++) {
    throwIfStopped();
    double* __restrict pivotRow = &matrix[k * n];
    const double reciprocal = 1 / std::max(std::exchange(pivotRow[k], 1), 1e-9);
    for (size_t j = 0; j < n; j++) pivotRow[j] *= reciprocal;
    for (size_t i = 0; i < n; i++) {
      if (i == k) continue;
      double* __restrict row = &matrix[i * n];
      const double factor = std::exchange(row[k], 0);
      for (size_t j = 0; j < n; j++) row[j] -= factor * pivotRow[j];
    }
  }
}

template <class To, class Places>
void takeSquare(const float* matrix, size_t width, const Places& places, std::vector<To>& square) {
  square.resize(places.size() * places.size());
  To* to = square.data();
  for (const size_t row : places) {
    for (const size_t column : places) *to++ = matrix[row * width + column];
  }
}

float dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

// One block's moments over the shards of some folds.
class BlockMoments {
 public:
  // `without` is a fold, or kFolds for none.
  BlockMoments(const Gaussian& gaussian, const Moments& moments, size_t block, size_t without)
      : features_(gaussian.featuresOf(gaussian.columnsOf(block))), means_(features_.size()) {
    for (size_t shard = 0; shard < moments.shards; shard++) {
      if (shard % kFolds == without) continue;
      rows_ += moments.counts[shard * gaussian.blocks() + block];
      const float* sums = moments.sums + shard * gaussian.features() + features_.begin;
      for (size_t f = 0; f < means_.size(); f++) means_[f] += sums[f];
      products_.push_back(moments.products + shard * gaussian.entryStart[gaussian.blocks()] +
                          gaussian.entryStart[block]);
    }
    rows_ = std::max(rows_, 1.0);
    for (double& mean : means_) mean /= rows_;
  }

  double rows() const { return rows_; }
  double mean(size_t f) const { return means_[f]; }
  double covariance(size_t f, size_t other) const {
    double sum = 0;
    for (const float* products : products_) sum += products[f * features_.size() + other];
    return sum / rows_ - means_[f] * means_[other];
  }

 private:
  Range features_;
  double rows_ = 0;
  std::vector<double> means_;
  std::vector<const float*> products_;
};

}  // namespace

void Conditioner::condition(const Grade* grades, size_t fold, size_t block) {
  const Range columns = gaussian_.columnsOf(block);
  fit_ = fold % gaussian_.fits;
  features_ = gaussian_.featuresOf(columns);
  mean_ = gaussian_.mean + fit_ * gaussian_.features() + features_.begin;
  precision_ = gaussian_.precisionOf(fit_, block);
  offsets_.assign(features_.size(), 0);
  variances_.resize(features_.size());
  holes_.clear();
  for (size_t c = columns.begin, f = 0; c < columns.end; c++) {
    for (size_t label = 0; label < gaussian_.featuresOf(c).size(); label++, f++) {
      if (grades[c] == kHole) {
        holes_.push_back(f);
      } else if (profiles_.isLabel(c)) {
        offsets_[f] = (static_cast<size_t>(grades[c]) == label ? 1.0F : 0.0F) - mean_[f];
      } else {
        offsets_[f] = static_cast<float>(profiles_.of[c].standard(grades[c])) - mean_[f];
      }
    }
  }
  covariances_.clear();
  if (holes_.empty()) return;
  holes_.size() <= kMostSolvedExactly ? solveExactly() : solveByGradients();
}

size_t Conditioner::conditionAsStranger(const Grade* grades, size_t block) {
  std::array<float, kFolds> distances{};
  for (size_t fit = 0; fit < gaussian_.fits && gaussian_.fits > 1; fit++) {
    condition(grades, fit, block);
    findResiduals();
    distances[fit] = dot(offsets_, residuals_);
  }
  const size_t furthest = std::max_element(distances.begin(), distances.end()) - distances.begin();
  condition(grades, furthest, block);
  return furthest;
}

void Conditioner::solveExactly() {
  const size_t count = holes_.size();
  const size_t width = features_.size();
  std::array<float, kMostSolvedExactly> pulls{};
  for (size_t i = 0; i < count; i++) {
    const float* row = precision_ + holes_[i] * width;
    pulls[i] = std::inner_product(offsets_.begin(), offsets_.end(), row, 0.0F);
  }
  takeSquare(precision_, width, holes_, covariances_);
  invert(covariances_, count);
  for (size_t i = 0; i < count; i++) {
    const double* row = &covariances_[i * count];
    offsets_[holes_[i]] = -std::inner_product(row, row + count, pulls.begin(), 0.0);
    variances_[holes_[i]] = row[i];
  }
}

// Conjugate gradients, with the diagonal as preconditioner. They give no variances, so those are
// guessed from how much of what predicts a hole is unknown too.
void Conditioner::solveByGradients() {
  const size_t count = holes_.size();
  const size_t width = features_.size();
  findResiduals();
  takeSquare(precision_, width, holes_, holePrecisions_);
  std::vector<float> left(count);
  std::vector<float> scaled(count);
  std::vector<float> direction(count);
  std::vector<float> pushed(count);
  for (size_t i = 0; i < count; i++) left[i] = -residuals_[holes_[i]];
  float first = 0;
  float before = 1;
  for (size_t step = 0; step < kGradientSteps; step++) {
    for (size_t i = 0; i < count; i++) scaled[i] = left[i] / holePrecisions_[i * count + i];
    const float now = dot(left, scaled);
    if (step == 0) first = now;
    if (!(now > kGradientTolerance * first)) break;
    for (size_t i = 0; i < count; i++) direction[i] = scaled[i] + now / before * direction[i];
    before = now;
    kernels_.multiply(holePrecisions_.data(), direction, pushed.data());
    const float length = now / std::max(dot(direction, pushed), 1e-20F);
    for (size_t i = 0; i < count; i++) {
      offsets_[holes_[i]] += length * direction[i];
      left[i] -= length * pushed[i];
    }
  }
  const float* alone = gaussian_.variance + fit_ * gaussian_.features() + features_.begin;
  const float unknown = static_cast<float>(count) / static_cast<float>(width);
  for (const size_t f : holes_) {
    const float least = 1 / precision_[f * width + f];
    variances_[f] = least + std::max(alone[f] - least, 0.0F) * unknown * unknown * unknown;
  }
}

void Conditioner::findResiduals() {
  residuals_.resize(features_.size());
  kernels_.multiply(precision_, offsets_, residuals_.data());
}

void Conditioner::predictKnown(size_t c, float* expected) {
  const size_t width = features_.size();
  const size_t first = gaussian_.featureStart[c] - features_.begin;
  const size_t count = gaussian_.featuresOf(c).size();
  if (count == 1) {
    *expected = valueOf(first) - residuals_[first] / precision_[first * width + first];
    return;
  }
  labelCovariances_.resize(gaussian_.fits * profiles_.columns());
  std::vector<double>& covariances = labelCovariances_[fit_ * profiles_.columns() + c];
  if (covariances.empty()) {
    std::vector<size_t> own(count);
    std::iota(own.begin(), own.end(), first);
    takeSquare(precision_, width, own, covariances);
    invert(covariances, count);
  }
  for (size_t i = 0; i < count; i++) {
    const double* row = &covariances[i * count];
    expected[i] =
        valueOf(first + i) - std::inner_product(row, row + count, &residuals_[first], 0.0);
  }
}

void Conditioner::addCovariances(float* sums, size_t width) const {
  const size_t count = holes_.size();
  for (size_t i = 0; i < count; i++) {
    if (covariances_.empty()) sums[holes_[i] * (width + 1)] += variances_[holes_[i]];
    for (size_t k = 0; k < count && !covariances_.empty(); k++) {
      sums[holes_[i] * width + holes_[k]] += covariances_[i * count + k];
    }
  }
}

void sumMoments(const Kernels& kernels, const Predictors& predictors, const GradedRows& graded,
                size_t rows, size_t block, size_t shard, const Moments& moments) {
  const Gaussian& gaussian = predictors.gaussian;
  const Range columns = gaussian.columnsOf(block);
  const Range features = gaussian.featuresOf(columns);
  const size_t width = features.size();
  const size_t parts = moments.shards / kFolds;
  std::vector<uint32_t> own;
  for (size_t row = rows * (shard / kFolds) / parts; row < rows * (shard / kFolds + 1) / parts;
       row++) {
    if (graded.foldOf(row) == shard % kFolds) own.push_back(row);
  }
  float* products = moments.products + shard * gaussian.entryStart[gaussian.blocks()] +
                    gaussian.entryStart[block];
  float* sums = moments.sums + shard * gaussian.features() + features.begin;
  std::fill_n(products, width * width, 0);
  std::fill_n(sums, width, 0);
  moments.counts[shard * gaussian.blocks() + block] = own.size();

  const size_t padded = panelsFor(width) * kPanelWidth;
  std::vector<float> filled(padded * own.size());
  const Panels panels{filled.data(), own.size()};
  Conditioner conditioner(kernels, predictors);
  std::vector<Grade> grades(columns.end);
  for (size_t i = 0; i < own.size(); i++) {
    throwIfStopped();
    for (size_t c = columns.begin; c < columns.end; c++) grades[c] = graded.column(c)[own[i]];
    conditioner.condition(grades.data(), shard % kFolds, block);
    conditioner.addCovariances(products, width);
    for (size_t f = 0; f < width; f++) sums[f] += panels.at(i, f) = conditioner.valueOf(f);
  }
  std::vector<float> means(width * padded);
  for (size_t panel = 0; panel < panelsFor(width) && !own.empty(); panel++) {
    kernels.correlate(panels, panel, {means.data(), width, padded});
  }
  for (size_t f = 0; f < width; f++) {
    for (size_t k = 0; k < width; k++)
      products[f * width + k] += means[f * padded + k] * own.size();
  }
}

void fitGaussian(const Predictors& predictors, const Moments& moments, size_t block, size_t fit) {
  const Gaussian& gaussian = predictors.gaussian;
  const Range columns = gaussian.columnsOf(block);
  const Range features = gaussian.featuresOf(columns);
  const size_t width = features.size();
  const BlockMoments known(gaussian, moments, block, gaussian.fits == 1 ? kFolds : fit);
  // The more features there are for each row, the more of their covariance is chance.
  const double ridge = 0.1 * width / known.rows() + kLeastRidge;
  std::vector<double> matrix(width * width);
  for (size_t c = columns.begin, f = 0; c < columns.end; c++) {
    for (size_t i = 0; i < gaussian.featuresOf(c).size(); i++, f++) {
      for (size_t k = 0; k < width; k++) matrix[f * width + k] = known.covariance(f, k);
      matrix[f * width + f] += predictors.profiles.isLabel(c) ? ridge / 4 : ridge;
      gaussian.mean[fit * gaussian.features() + features.begin + f] = known.mean(f);
      gaussian.variance[fit * gaussian.features() + features.begin + f] = matrix[f * width + f];
    }
  }
  invert(matrix, width);
  std::copy(matrix.begin(), matrix.end(), gaussian.precisionOf(fit, block));
}

void chooseInputs(const Predictors& predictors, const Moments& moments, size_t c) {
  const Gaussian& gaussian = predictors.gaussian;
  const size_t block = gaussian.blockOf(c);
  const Range columns = gaussian.columnsOf(block);
  const size_t first = gaussian.featureStart[columns.begin];
  const BlockMoments known(gaussian, moments, block, kFolds);
  const Range own = gaussian.featuresOf(c);
  std::vector<std::pair<double, uint32_t>> ranked;
  for (size_t other = columns.begin; other < columns.end && own.size() > 0; other++) {
    const Role role = predictors.profiles.role[other];
    if (other == c || role == Role::kTime || role == Role::kConstant) continue;
    double explained = 0;
    for (size_t k = gaussian.featureStart[other]; k < gaussian.featureStart[other + 1]; k++) {
      for (size_t f = own.begin; f < own.end; f++) {
        const double covariance = known.covariance(f - first, k - first);
        explained += covariance * covariance / gaussian.variance[k];
      }
    }
    ranked.emplace_back(-explained, other);
  }
  std::sort(ranked.begin(), ranked.end());
  for (size_t i = 0; i < kTreeInputs; i++) {
    predictors.inputs[c * kTreeInputs + i] =
        i < ranked.size() ? ranked[i].second : Predictors::kNoInput;
  }
}

}  // namespace eforest
