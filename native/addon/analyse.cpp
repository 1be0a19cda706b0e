#include <algorithm>
#include <numeric>

#include "addon/parts.h"
#include "core/analyse/compare.h"
#include "core/analyse/fit_scorer.h"
#include "core/analyse/repair.h"

namespace eforest {
namespace {

template <class Number, class Record>
std::vector<Number> flattened(const std::vector<Record>& records) {
  const auto* first = reinterpret_cast<const Number*>(records.data());
  return {first, first + records.size() * (sizeof(Record) / sizeof *first)};
}

void repair(const Call& call) {
  const Trees trees = rankedTreesOf(call);
  const size_t width = packed(trees).size();
  const Matrix mended = call.matrix("mended", width);
  repairCodes(trees, {.binning = binningOf(call),
                      .given = codesOf(call, packed(trees), mended.rows),
                      .mended = mended,
                      .setAside = call.array<uint8_t>("setAside", mended.rows * width).data()});
}

std::vector<double> compare(const Call& call) {
  const auto origins = call.array<double>("origin");
  const Matrix values = call.matrix("values", origins.size());
  const auto sums = compareRows(values, call.matrix("decoded", values.columns, values.rows),
                                origins.data(), call.array<double>("unit", values.columns).data());
  return flattened<double>(sums);
}

Napi::Value growScorer(const Call& call) {
  const CountedTrees trees = growScorerTrees(*threadKernels(), growthOf(call.part("sample")),
                                             call.range("trees", UINT32_MAX));
  Napi::Object result = Napi::Object::New(call.env());
  result["leaves"] = toJs(call.env(), trees.leaves);
  result["nodes"] = toJs(call.env(), flattened<uint8_t>(trees.nodes));
  result["rowsBeforeLeaf"] = toJs(call.env(), trees.rowsBeforeLeaf);
  return result;
}

Scorer scorerOf(const Call& call, const Picking& picking) {
  const Call part = call.part("scorer");
  const GrownTrees trees = grownTreesOf(part.part("trees"));
  call.require(trees.size() > 0, "leaves", "is empty");
  const size_t counts = std::accumulate(trees.leaves.begin(), trees.leaves.end(), trees.size());
  return {picking.binning, picking.tallies, trees.wide(),
          part.array<uint32_t>("rowsBeforeLeaf", counts).data()};
}

void measure(const Call& call) {
  const Bins bins = binsOf(call.part("bins"));
  measureRows(scorerOf(call, pickingOf(call)), call.matrix("values", bins.columns, bins.rows), bins,
              {.depth = call.array<double>("depth", bins.rows).data(),
               .rarity = call.array<double>("rarity", bins.rows).data(),
               .expected = {}});
}

Napi::Value calibrateScorer(const Call& call) {
  const auto depth = call.array<double>("depth", 1);
  const auto rarity = call.array<double>("rarity", depth.size());
  const DepthScale scale = fitDepthScale(depth);
  std::vector<double> scores(depth.size());
  for (size_t row = 0; row < depth.size(); row++)
    scores[row] = scale.scoreOf(depth[row], rarity[row]);
  std::sort(scores.begin(), scores.end());
  Napi::Object result = Napi::Object::New(call.env());
  result["depthScale"] = toJs(call.env(), std::vector{scale.mean, scale.spread});
  result["sampleScores"] = toJs(call.env(), scores);
  return result;
}

void score(const Call& call) {
  const Picking picking = pickingOf(call);
  const Scorer scorer = scorerOf(call, picking);
  const auto scale = call.part("scorer").array<double>("depthScale", 2);
  const Bins bins = binsOf(call.part("bins"));
  const size_t blames = bins.rows * kBlamedColumns;
  scoreRows(*threadKernels(), scorer, {scale[0], scale[1]},
            call.matrix("values", bins.columns, bins.rows), bins,
            {.scores = call.array<double>("scores", bins.rows).data(),
             .blamed = call.array<int32_t>("blamed", blames).data(),
             .expected = call.array<double>("expected", blames).data()});
}

}  // namespace

void defineAnalyse(Napi::Object exports) {
  define<compare>(exports, "compare");
  define<repair>(exports, "repair");
  define<growScorer>(exports, "growScorer");
  define<measure>(exports, "measure");
  define<calibrateScorer>(exports, "calibrateScorer");
  define<score>(exports, "score");
}

}  // namespace eforest
