#include "addon/estimates.h"

#include "addon/call.h"

namespace eforest {
namespace {

using Info = const Napi::CallbackInfo&;

constexpr size_t kMaxSeed = size_t{1} << 53;

template <class Record>
std::span<Record> records(const Call& call, const char* name, size_t leastLength) {
  constexpr size_t kFloats = sizeof(Record) / sizeof(float);
  const auto floats = call.array<float>(name, leastLength * kFloats);
  return {reinterpret_cast<Record*>(floats.data()), floats.size() / kFloats};
}

Features featuresOf(const Call& call) {
  const size_t columns = call.array<Domain>("domain").size();
  const auto start = call.array<uint32_t>("featureStart", columns + 1).first(columns + 1);
  return {.start = start,
          .label = call.array<double>("featureLabel", start.back()).data(),
          .centre = call.array<double>("featureCentre", start.back()).data(),
          .scale = call.array<double>("featureScale", start.back()).data()};
}

Panels panelsOf(const Call& call, const Features& features) {
  const size_t rows = call.count("rows");
  return {call.array<float>("panels", panelsFor(features.count()) * kPanelWidth * rows).data(),
          rows};
}

Correlations correlationsOf(const Call& call, const Features& features) {
  const size_t blockSize = call.count("blockSize");
  call.require(blockSize > 0 && blockSize % kPanelWidth == 0, "blockSize", "is not whole panels");
  return {call.array<float>("correlations", features.count() * blockSize).data(), features.count(),
          blockSize};
}

Relations relationsOf(const Call& call, const Features& features) {
  const size_t count = features.count() * Relations::kNeighbours;
  return {.neighbour = call.array<uint32_t>("neighbours", count).data(),
          .weight = call.array<float>("neighbourWeights", count).data(),
          .unexplained = call.array<float>("unexplained", features.count()).data(),
          .trust = call.array<float>("trust", features.count()).data()};
}

Refinement refinementOf(const Call& call) {
  const Features features = featuresOf(call);
  return {features, relationsOf(call, features), records<Adviser>(call, "adviser", 1)[0]};
}

Codebook codebookOf(const Call& call) {
  const Features features = featuresOf(call);
  const size_t cells = features.count() * Codebook::kLeaves;
  return {
      .features = features,
      .treeOfFeature = call.array<uint32_t>("treeOfFeature", features.count()).data(),
      .context = call.array<uint32_t>("context", call.count("trees") * Codebook::kContext).data(),
      .contextWeight =
          call.array<float>("contextWeights", features.count() * Codebook::kContext).data(),
      .leafMean = call.array<float>("leafMeans", cells).data(),
      .leafOffset = call.array<float>("leafOffsets", cells).data(),
      .leafSlope = call.array<float>("leafSlopes", cells).data()};
}

Group groupOf(const Call& call, const Features& features) {
  const size_t trees = call.count("trees");
  const Bins bins = call.bins("bins", features.columns());
  const Group group{.tree = call.count("tree", trees - 1),
                    .columns = call.array<uint32_t>("group"),
                    .bins = bins,
                    .panels = panelsOf(call, features),
                    .importance = call.array<float>("importance", features.count()).data(),
                    .missingRows = call.array<uint32_t>("missingRows", features.columns()).data(),
                    .maxDepth = static_cast<uint32_t>(call.count("maxDepth")),
                    .minLeaf = static_cast<uint32_t>(call.count("minLeaf", kMaxLeaves)),
                    .leafOfRow = call.array<uint8_t>("leafOfRow", trees * bins.rows).data()};
  call.require(bins.rows > 0 && group.minLeaf > 0, "a tree", "needs rows");
  for (const uint32_t c : group.columns) call.require(c < features.columns(), "group", "is wrong");
  return group;
}

Range rangeOf(const Call& call, size_t most) {
  const size_t end = call.count("end", most);
  return {call.count("begin", end), end};
}

void standardiseRows(Info info) {
  const Call call(info);
  const Features features = featuresOf(call);
  const Panels panels = panelsOf(call, features);
  standardise(features, call.matrix("values", features.columns(), panels.rows),
              rangeOf(call, panels.rows), panels);
}

void correlate(Info info) {
  const Call call(info);
  const Features features = featuresOf(call);
  const auto [begin, end] = rangeOf(call, panelsFor(features.count()));
  for (size_t panel = begin; panel < end; panel++) {
    call.kernels().correlate(panelsOf(call, features), panel, correlationsOf(call, features));
  }
}

void relateColumns(Info info) {
  const Call call(info);
  const Features features = featuresOf(call);
  const Correlations correlations = correlationsOf(call, features);
  const Relations relations = relationsOf(call, features);
  const auto [begin, end] = rangeOf(call, features.columns());
  for (size_t c = begin; c < end; c++) {
    const Range own = features.of(c);
    for (size_t f = own.begin; f < own.end; f++) relate(correlations, f, own, relations);
  }
}

void drawLessons(Info info) {
  const Call call(info);
  const Refinement refinement = refinementOf(call);
  const size_t columns = refinement.features.columns();
  const Bins boxes = call.bins("boxes", 2 * columns);
  const size_t perRow = call.count("perRow");
  const Lessons lessons{
      .originals = call.matrix("values", columns, boxes.rows),
      .importance = call.array<float>("importance", refinement.features.count()).data(),
      .seed = call.count("seed", kMaxSeed),
      .firstRow = call.count("firstRow"),
      .perRow = perRow,
      .drawn = records<Lesson>(call, "lessons", boxes.rows * perRow).data()};
  call.kernels().drawLessons(call.picking(), refinement, boxes, lessons);
}

void teachAdviser(Info info) {
  const Call call(info);
  const auto lessons = records<Lesson>(call, "lessons", 1);
  const size_t perRow = call.count("perRow");
  call.require(perRow > 0 && lessons.size() % perRow == 0, "lessons", "does not hold whole rows");
  const auto trust = call.array<float>("trust");
  for (const Lesson& lesson : lessons)
    call.require(lesson.feature < static_cast<float>(trust.size()), "lessons", "is wrong");
  records<Adviser>(call, "adviser", 1)[0] =
      teach({lessons, perRow, call.count("seed", kMaxSeed)}, trust);
}

void refine(Info info) {
  const Call call(info);
  const Refinement refinement = refinementOf(call);
  const size_t columns = refinement.features.columns();
  const Bins boxes = call.bins("boxes", 2 * columns);
  call.kernels().refine(call.picking(), refinement, boxes,
                        call.matrix("values", columns, boxes.rows));
}

Napi::Value growCompact(Info info) {
  const Call call(info);
  const Codebook codebook = codebookOf(call);
  void* nodes =
      call.memory("nodes", nodeCount(Codebook::kMaxLeaves) * sizeof(Node), alignof(Node)).data();
  const Group group = groupOf(call, codebook.features);
  return Napi::Value::From(info.Env(),
                           call.kernels().growCompact(group, codebook, static_cast<Node*>(nodes)));
}

void learnContext(Info info) {
  const Call call(info);
  const Codebook codebook = codebookOf(call);
  call.kernels().learnContext(groupOf(call, codebook.features), codebook);
}

void pickCompact(Info info) {
  const Call call(info);
  const Codebook codebook = codebookOf(call);
  const size_t columns = codebook.features.columns();
  const Bins boxes = call.bins("boxes", 2 * columns);
  const Forest forest = call.forest();
  call.require(forest.leaves.size() == call.count("trees"), "leaves", "must be those of all trees");
  call.kernels().pickCompact(call.picking(), codebook, forest, call.codes(forest, boxes.rows),
                             boxes, call.matrix("values", columns, boxes.rows));
}

}  // namespace

void exportEstimates(Napi::Env env, Napi::Object exports) {
  exports["standardise"] = Napi::Function::New<standardiseRows>(env);
  exports["correlate"] = Napi::Function::New<correlate>(env);
  exports["relate"] = Napi::Function::New<relateColumns>(env);
  exports["drawLessons"] = Napi::Function::New<drawLessons>(env);
  exports["teach"] = Napi::Function::New<teachAdviser>(env);
  exports["refine"] = Napi::Function::New<refine>(env);
  exports["growCompact"] = Napi::Function::New<growCompact>(env);
  exports["learnContext"] = Napi::Function::New<learnContext>(env);
  exports["pickCompact"] = Napi::Function::New<pickCompact>(env);
}

}  // namespace eforest
