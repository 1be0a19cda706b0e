// Learning the predictors, and scoring and filling with them.
#include "addon/parts.h"
#include "core/predict/fill.h"
#include "core/predict/grower.h"
#include "core/predict/score.h"

namespace eforest {
namespace {

Profiles profilesOf(const Call& part, size_t columns) {
  const auto labelStart = part.array<uint32_t>("labelStart", columns + 1);
  return {.role = part.array<Role>("roles", columns).first(columns),
          .base = part.array<int32_t>("bases", columns).data(),
          .timeUnit = part.array<double>("timeUnits", columns).data(),
          .labelStart = labelStart.data(),
          .labelShares = part.array<float>("labelShares", labelStart[columns]).data(),
          .of = records<Profile, double>(part, "profiles", columns).data()};
}

Gaussian gaussianOf(const Call& part, size_t columns) {
  const auto featureStart = part.array<uint32_t>("gaussianStart", columns + 1);
  const auto blockStart = part.array<uint32_t>("blockStart", 2);
  const auto entryStart = part.array<uint32_t>("entryStart", blockStart.size());
  const size_t fits = part.array<uint32_t>("predictorCounts", 3)[2];
  return {.featureStart = featureStart.data(),
          .blockStart = blockStart,
          .entryStart = entryStart.data(),
          .fits = fits,
          .mean = part.array<float>("gaussianMeans", fits * featureStart[columns]).data(),
          .variance = part.array<float>("gaussianVariances", fits * featureStart[columns]).data(),
          .precision =
              part.array<float>("precisions", fits * entryStart[blockStart.size() - 1]).data()};
}

// A Predicting of src/engine/native.ts. Training fills its arrays in, but never replaces one.
Predictors readPredictors(const Call& call) {
  const Picking picking = pickingOf(call);
  const size_t columns = picking.binning.columns();
  const Call part = call.part("predictors");
  const auto counts = part.array<uint32_t>("predictorCounts", 3);
  const auto treeStart = part.array<uint32_t>("treeStart", columns * counts[1] + 1);
  return {
      .binning = picking.binning,
      .tallies = picking.tallies,
      .profiles = profilesOf(part, columns),
      .gaussian = gaussianOf(part, columns),
      .rows = counts[0],
      .treesPerColumn = counts[1],
      .inputs = part.array<uint32_t>("treeInputs", columns * kTreeInputs).data(),
      .treeStart = treeStart.data(),
      .treeWords = part.array<uint16_t>("predictingTrees", treeStart[columns * counts[1]]).data(),
      .errors = records<ColumnErrors, float>(part, "columnErrors", counts[2] * columns).data(),
      .scales = records<Scale, double>(part, "measureScales", kMeasures).data()};
}

const Predictors& predictorsOf(const Call& call) {
  return call.parsed("model", readPredictors);
}

GradedRows gradedOf(const Call& call, const char* grades = "grades") {
  const Call part = call.part("graded");
  const auto folds = part.array<uint8_t>("folds", 1);
  const size_t bytes = folds.size() * part.count("columns") * sizeof(Grade);
  return {.grades = reinterpret_cast<Grade*>(part.memory(grades, bytes, sizeof(Grade)).data()),
          .rows = folds.size(),
          .hashes = part.array<uint32_t>("hashes", folds.size()).data(),
          .folds = folds.data()};
}

Moments momentsOf(const Call& call) {
  const Gaussian& gaussian = predictorsOf(call).gaussian;
  const Call part = call.part("moments");
  const size_t shards = part.count("shards");
  return {shards,
          part.array<float>("products", shards * gaussian.entryStart[gaussian.blocks()]).data(),
          part.array<float>("sums", shards * gaussian.features()).data(),
          part.array<float>("counts", shards * gaussian.blocks()).data()};
}

void profile(const Call& call) {
  const Picking picking = pickingOf(call);
  const size_t columns = picking.binning.columns();
  profileColumns(call.matrix("values", columns), picking.tallies, call.range("columns", columns),
                 profilesOf(call.part("profiles"), columns));
}

size_t grade(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const GradedRows graded = gradedOf(call);
  return gradeRows(predictors, call.matrix("values", predictors.columns(), graded.rows),
                   call.range("tile", graded.rows), graded);
}

size_t fold(const Call& call) {
  return assignFolds(gradedOf(call));
}

void sumShard(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const GradedRows graded = gradedOf(call);
  const Moments moments = momentsOf(call);
  const size_t place = call.count("place", predictors.gaussian.blocks() * moments.shards - 1);
  sumMoments(*threadKernels(), predictors, graded, call.count("rows", graded.rows),
             place / moments.shards, place % moments.shards, moments);
}

void fitBlock(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const size_t fits = predictors.gaussian.fits;
  const size_t place = call.count("place", predictors.gaussian.blocks() * fits - 1);
  fitGaussian(predictors, momentsOf(call), place / fits, place % fits);
}

void complete(const Call& call) {
  const GradedRows given = gradedOf(call);
  completeRows(*threadKernels(), predictorsOf(call), given, call.range("tile", given.rows),
               gradedOf(call, "completed"));
}

void refill(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const GradedRows completed = gradedOf(call, "completed");
  refillRows(*threadKernels(), predictors,
             call.matrix("values", predictors.columns(), completed.rows),
             call.range("tile", completed.rows), completed);
}

Napi::Value growTrees(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const ColumnGrowth growth{.column = call.count("column", predictors.columns() - 1),
                            .seed = call.count("seed", kMaxSafeInteger),
                            .rows = call.count("treeRows"),
                            .words = call.count("treeWords", UINT16_MAX - Leaf::kMostLabels),
                            .completed = gradedOf(call, "completed"),
                            .given = gradedOf(call)};
  chooseInputs(predictors, momentsOf(call), growth.column);
  const ColumnTrees trees = growColumnTrees(predictors, growth);
  Napi::Object result = Napi::Object::New(call.env());
  result["words"] = toJs(call.env(), trees.words);
  result["sizes"] = toJs(call.env(), trees.sizes);
  return result;
}

void weigh(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const Matrix rows = call.matrix("values", predictors.columns());
  const Range places = call.range("tile", rows.rows);
  weighTrainingRows(*threadKernels(), predictors, rows, places,
                    records<Evidence, float>(call, "evidence", places.end * rows.columns).data());
}

std::vector<double> calibrateScores(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const auto evidence = records<Evidence, float>(call, "evidence", predictors.columns());
  call.require(evidence.size() % predictors.columns() == 0, "evidence", "does not hold whole rows");
  return calibrate(predictors, evidence);
}

bool areTreesValid(const Call& call) {
  return predictorsOf(call).areTreesValid();
}

void score(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const Matrix rows = call.matrix("values", predictors.columns());
  scoreRows(*threadKernels(), predictors, rows, scoresOf(call, rows.rows));
}

std::vector<uint32_t> fill(const Call& call) {
  const Predictors& predictors = predictorsOf(call);
  const Matrix rows = call.matrix("values", predictors.columns());
  const auto mask =
      call.has("mask") ? call.array<uint8_t>("mask", rows.columns) : std::span<uint8_t>();
  call.require(mask.size() <= rows.columns || mask.size() == rows.rows * rows.columns, "mask",
               "has the wrong length");
  return fillRows(*threadKernels(), predictors, rows, mask);
}

}  // namespace

void definePredict(Napi::Object exports) {
  define<profile>(exports, "profile");
  define<grade>(exports, "grade");
  define<fold>(exports, "assignFolds");
  define<sumShard>(exports, "sumMoments");
  define<fitBlock>(exports, "fitGaussian");
  define<complete>(exports, "complete");
  define<refill>(exports, "refill");
  define<growTrees>(exports, "growColumnTrees");
  define<weigh>(exports, "weigh");
  define<calibrateScores>(exports, "calibrate");
  define<areTreesValid>(exports, "arePredictingTreesValid");
  define<score>(exports, "score");
  define<fill>(exports, "fill");
}

}  // namespace eforest
