// Learning the estimators.
#include "addon/parts.h"
#include "core/estimate/grouping.h"

namespace eforest {
namespace {

Panels panelsOf(const Call& call, const Features& features) {
  const Call part = call.part("panels");
  const size_t rows = part.count("rows");
  return {part.array<float>("data", panelsFor(features.count()) * kPanelWidth * rows).data(), rows};
}

Correlations correlationsOf(const Call& call, const Features& features) {
  const Call part = call.part("correlations");
  const size_t blockSize = part.count("blockSize");
  call.require(blockSize > 0 && blockSize % kPanelWidth == 0, "blockSize", "is not whole panels");
  return {part.array<float>("data", features.count() * blockSize).data(), features.count(),
          blockSize};
}

CompactGrowth compactGrowthOf(const Call& call, const Features& features) {
  const Call part = call.part("growth");
  const size_t trees = part.count("trees");
  const Bins bins = binsOf(part.part("bins"));
  const CompactGrowth growth{
      .tree = call.count("tree", trees - 1),
      .columns = call.array<uint32_t>("group"),
      .bins = bins,
      .panels = panelsOf(part, features),
      .importance = part.array<float>("importance", features.count()).data(),
      .missingRows = part.array<uint32_t>("missingRows", bins.columns).data(),
      .maxDepth = static_cast<uint32_t>(part.count("maxDepth")),
      .minLeaf = static_cast<uint32_t>(part.count("minLeaf", kMaxLeaves)),
      .leafOfRow = part.array<uint8_t>("leafOfRow", trees * bins.rows).data()};
  call.require(bins.rows > 0 && growth.minLeaf > 0, "a tree", "needs rows");
  for (const uint32_t c : growth.columns) call.require(c < bins.columns, "group", "is wrong");
  return growth;
}

void standardiseRows(const Call& call) {
  const Features features = featuresOf(call.part("features"));
  const Panels panels = panelsOf(call, features);
  standardise(features, call.matrix("values", features.columns(), panels.rows),
              call.range("rows", panels.rows), panels);
}

void correlate(const Call& call) {
  const Features features = featuresOf(call.part("features"));
  const size_t panel = call.count("panel", panelsFor(features.count()) - 1);
  threadKernels()->correlate(panelsOf(call, features), panel, correlationsOf(call, features));
}

void relateColumns(const Call& call) {
  const Refinement refinement = refinementOf(call.part("refinement"));
  const Correlations correlations = correlationsOf(call, refinement.features);
  const auto [begin, end] = call.range("columns", refinement.features.columns());
  for (size_t c = begin; c < end; c++) {
    const Range own = refinement.features.of(c);
    for (size_t f = own.begin; f < own.end; f++) relate(correlations, f, own, refinement.relations);
  }
}

void drawSamples(const Call& call) {
  const Refinement refinement = refinementOf(call.part("refinement"));
  const Picking picking = pickingOf(call);
  const Bins boxes = boxesOf(call.part("boxes"), treesOf(call), picking.binning);
  const Call part = call.part("samples");
  const size_t perRow = part.count("perRow");
  const SampleDraw draw{
      .originals = call.matrix("values", boxes.columns, boxes.rows),
      .importance = call.array<float>("importance", refinement.features.count()).data(),
      .seed = part.count("seed", kMaxSafeInteger),
      .firstRow = call.count("firstRow"),
      .perRow = perRow,
      .drawn = records<CellSample, float>(part, "data", boxes.rows * perRow).data()};
  threadKernels()->drawSamples(picking, refinement, boxes, draw);
}

void fitCorrectionNetwork(const Call& call) {
  const Call part = call.part("samples");
  const auto samples = records<CellSample, float>(part, "data", 1);
  const size_t perRow = part.count("perRow");
  call.require(perRow > 0 && samples.size() % perRow == 0, "samples", "does not hold whole rows");
  const Call refinement = call.part("refinement");
  const auto trust = refinement.array<float>("trust");
  for (const CellSample& sample : samples) {
    call.require(sample.feature < static_cast<float>(trust.size()), "samples", "is wrong");
  }
  records<CorrectionNetwork, float>(refinement, "network", 1)[0] =
      fitNetwork({samples, perRow, part.count("seed", kMaxSafeInteger)}, trust);
}

void group(const Call& call) {
  const Call codebook = call.part("codebook");
  const Features features = featuresOf(codebook);
  const size_t trees = call.count("trees", features.columns());
  call.require(trees > 0, "trees", "is 0");
  const auto groups = groupColumns(
      {.features = features,
       .correlations = correlationsOf(call, features),
       .importance = call.array<float>("importance", features.count()).data(),
       .trees = trees,
       .effort = call.count("effort"),
       .treeOfFeature = codebook.array<uint32_t>("treeOfFeature", features.count()).data(),
       .predictors = codebook.array<uint32_t>("predictors", trees * Codebook::kPredictors).data()});
  const auto starts = call.part("groups").array<uint32_t>("starts", trees + 1);
  const auto members = call.part("groups").array<uint32_t>("members", features.columns());
  starts[0] = 0;
  for (size_t tree = 0; tree < trees; tree++) {
    std::copy(groups[tree].begin(), groups[tree].end(), &members[starts[tree]]);
    starts[tree + 1] = starts[tree] + groups[tree].size();
  }
}

void growCompact(const Call& call) {
  const Codebook codebook = codebookOf(call.part("codebook"));
  const CompactGrowth growth = compactGrowthOf(call, codebook.features);
  threadKernels()->growCompact(growth, codebook, writerOf(call, {growth.tree, growth.tree + 1}));
}

void fitCorrection(const Call& call) {
  const Codebook codebook = codebookOf(call.part("codebook"));
  threadKernels()->fitCorrection(compactGrowthOf(call, codebook.features), codebook);
}

}  // namespace

void defineEstimate(Napi::Object exports) {
  define<standardiseRows>(exports, "standardise");
  define<correlate>(exports, "correlate");
  define<relateColumns>(exports, "relate");
  define<drawSamples>(exports, "drawSamples");
  define<fitCorrectionNetwork>(exports, "fitNetwork");
  define<group>(exports, "groupColumns");
  define<growCompact>(exports, "growCompact");
  define<fitCorrection>(exports, "fitCorrection");
}

}  // namespace eforest
