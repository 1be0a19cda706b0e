// Scoring and filling, which both work from the rows that a model keeps.
#include "addon/parts.h"
#include "core/analyse/fill.h"
#include "core/analyse/score.h"

namespace eforest {
namespace {

Profiles profilesOf(const Call& call) {
  const Call part = call.part("profiles");
  const auto role = part.array<Role>("roles", 1);
  return {role, records<Axis, double>(part, "axes", role.size()).data(),
          records<Tails, double>(part, "tails", role.size()).data()};
}

Points pointsOf(const Call& call, const Profiles& profiles, const char* name = "points") {
  const Call part = call.part(name);
  const size_t count = part.count("count", kMaxPoints);
  const size_t stride = part.count("stride");
  part.require(count > 0 && stride >= count && stride % kStripPoints == 0, "stride", "is wrong");
  const size_t columns = profiles.columns();
  return {count, columns, part.array<float>("byRow", count * columns).data(),
          part.array<float>("byColumn", stride * columns).data(), stride};
}

SmallForest forestOf(const Call& call) {
  const Call part = call.part("forest");
  return {part.count("isolating"), part.array<uint32_t>("predicted"), part.count("perColumn"),
          part.count("treePoints", SmallForest::kMostTreePoints)};
}

SmallTrees smallTreesOf(const Call& call) {
  const Call part = call.part("trees");
  return {records<SmallNode, uint32_t>(part, "nodes", 0),
          part.array<uint32_t>("starts", forestOf(call).size() + 1)};
}

void profile(const Call& call) {
  const Picking picking = pickingOf(call);
  const Profiles profiles = profilesOf(call);
  const size_t columns = profiles.columns();
  const Profiling profiling{picking.binning, picking.tallies, call.matrix("rows", columns),
                            call.array<double>("years", columns).data()};
  const auto [begin, end] = call.range("columns", columns);
  for (size_t c = begin; c < end; c++) profileColumn(profiling, c, profiles);
}

void place(const Call& call) {
  const Profiles profiles = profilesOf(call);
  const Points points = pointsOf(call, profiles);
  const Matrix rows = call.matrix("rows", points.columns);
  call.require(rows.rows >= points.count, "rows", "is too short");
  placePoints({profiles, call.flag("stopsClocks")}, rows, call.range("range", points.count),
              points);
}

std::vector<uint32_t> growSmall(const Call& call) {
  const Profiles profiles = profilesOf(call);
  const SmallGrowth growth{profiles,
                           pointsOf(call, profiles),
                           forestOf(call),
                           call.count("seed", kMaxSafeInteger),
                           call.count("leafPoints"),
                           call.count("tries")};
  const Range trees = call.range("trees", growth.forest.size());
  const auto sizes = call.array<uint32_t>("sizes", trees.end);
  std::vector<SmallNode> all;
  for (size_t tree = trees.begin; tree < trees.end; tree++) {
    const std::vector<SmallNode> nodes = growSmallTree(growth, tree);
    sizes[tree] = nodes.size();
    all.insert(all.end(), nodes.begin(), nodes.end());
  }
  return flattened<uint32_t>(all);
}

bool areSmallTreesValid(const Call& call) {
  return smallTreesOf(call).areValid(call.count("columns"));
}

Scorer scorerOf(const Call& call) {
  const Picking picking = pickingOf(call);
  const Profiles profiles = profilesOf(call);
  return {picking.binning,          picking.tallies, profiles,
          pointsOf(call, profiles), forestOf(call),  smallTreesOf(call)};
}

Calibration calibrationOf(const Call& call, const Scorer& scorer) {
  const Call part = call.part("calibration");
  return {records<Calibration::Scales, double>(part, "scales", 1).data(),
          part.array<double>("errorWeights", scorer.forest.predicted.size()).data()};
}

float* measuresOf(const Call& call, const Scorer& scorer) {
  const size_t width = Measures::kFloats + scorer.forest.predicted.size();
  return call.array<float>("measures", scorer.points.count * width).data();
}

void measure(const Call& call) {
  const Scorer scorer = scorerOf(call);
  measurePoints(*threadKernels(), scorer, call.matrix("rows", scorer.points.columns),
                call.range("range", scorer.points.count), measuresOf(call, scorer));
}

void calibrateScorer(const Call& call) {
  const Scorer scorer = scorerOf(call);
  calibrate(scorer, measuresOf(call, scorer), calibrationOf(call, scorer),
            call.part("calibration").array<double>("scores", scorer.points.count).data());
}

void score(const Call& call) {
  const Scorer scorer = scorerOf(call);
  const Matrix values = call.matrix("values", scorer.points.columns);
  scoreRows(*threadKernels(), scorer, calibrationOf(call, scorer), values,
            scoresOf(call, values.rows));
}

Filler fillerOf(const Call& call) {
  const Picking picking = pickingOf(call);
  const Profiles profiles = profilesOf(call);
  return {picking.binning,
          picking.tallies,
          profiles,
          pointsOf(call, profiles),
          relationsOf(call.part("relations"), profiles.columns()),
          forestOf(call),
          smallTreesOf(call)};
}

std::vector<uint32_t> fill(const Call& call) {
  const Filler filler = fillerOf(call);
  Holes holes{call.matrix("values", filler.points.columns)};
  if (call.has("mask")) {
    const auto mask = call.array<uint8_t>("mask", holes.values.columns);
    holes.mask = mask.data();
    holes.isMaskShared = mask.size() < holes.values.rows * holes.values.columns;
  }
  return fillRows(*threadKernels(), filler, holes);
}

void complete(const Call& call) {
  const Filler filler = fillerOf(call);
  const Points completed = pointsOf(call, filler.profiles, "completed");
  completePoints(*threadKernels(), filler,
                 call.range("range", std::min(filler.points.count, completed.count)), completed);
}

}  // namespace

void defineSample(Napi::Object exports) {
  define<profile>(exports, "profile");
  define<place>(exports, "place");
  define<growSmall>(exports, "growSmallTrees");
  define<areSmallTreesValid>(exports, "areSmallTreesValid");
  define<measure>(exports, "measure");
  define<calibrateScorer>(exports, "calibrate");
  define<score>(exports, "score");
  define<fill>(exports, "fill");
  define<complete>(exports, "complete");
}

}  // namespace eforest
