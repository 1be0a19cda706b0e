// The core's functions for JavaScript, one flat call a batch. src/engine/native.ts has their types.
#include <napi.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "addon/call.h"
#include "addon/estimates.h"
#include "core/analyse/repair.h"
#include "core/analyse/score.h"
#include "core/binning/duplicates.h"
#include "core/binning/fit_binning.h"
#include "core/isa/kernels.h"

namespace eforest {
namespace {

using Info = const Napi::CallbackInfo&;

Napi::Value toJs(Napi::Env env, const std::optional<Cell>& cell) {
  if (!cell) return env.Undefined();
  Napi::Object object = Napi::Object::New(env);
  object["row"] = cell->row;
  object["column"] = cell->column;
  return object;
}

template <class T>
Napi::Value toJs(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::TypedArrayOf<T>::New(env, values.size());
  std::copy(values.begin(), values.end(), array.Data());
  return array;
}

Napi::Value listInstructionSets(Info info) {
  Napi::Array names = Napi::Array::New(info.Env());
  for (const InstructionSet& set : instructionSets()) names[names.Length()] = std::string(set.name);
  return names;
}

// Walks jump all over hundreds of megabytes, and would miss the TLB at every step on 4 KiB pages.
void adviseHugePages([[maybe_unused]] Info info) {
#ifdef __linux__
  constexpr size_t kHugePage = size_t{2} << 20;
  const std::span<std::byte> memory = Call(info).memory("memory", 0, 1);
  void* start = memory.data();
  size_t bytes = memory.size();
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

Napi::Value survey(Info info) {
  const Call call(info);
  const auto domains = call.array<Domain>("domain");
  const size_t end = call.count("end", domains.size());
  const Survey found =
      surveyColumns(call.matrix("values", domains.size()), {call.count("begin", end), end}, domains,
                    call.flag("quantised"));
  const Napi::Env env = info.Env();
  Napi::Object result = Napi::Object::New(env);
  result["binCount"] = toJs(env, found.binCount);
  result["missingRows"] = toJs(env, found.missingRows);
  result["lowest"] = toJs(env, found.lowest);
  result["highest"] = toJs(env, found.highest);
  result["scale"] = toJs(env, found.scale);
  result["cutCount"] = toJs(env, found.cutCount);
  result["cuts"] = toJs(env, found.cuts);
  result["tallyCount"] = toJs(env, found.tallyCount);
  result["tallyStep"] = toJs(env, found.tallyStep);
  result["tallyRows"] = toJs(env, found.tallyRows);
  result["tallyMean"] = toJs(env, found.tallyMean);
  result["refused"] = toJs(env, found.refused);
  return result;
}

Napi::Value bin(Info info) {
  const Call call(info);
  const Binning binning = call.binning();
  const Matrix values = call.matrix("values", binning.columns());
  const Bins bins = call.bins("bins", binning.columns(), sizeof(uint32_t));
  call.require(values.rows == bins.rows, "values", "has the wrong number of rows");
  const BinReport report = call.kernels().bin(binning, values, bins);

  std::vector<uint32_t> surprises;
  for (const auto& [kind, first, rows] : report.surprises) {
    for (const size_t field : {static_cast<size_t>(kind), first.column, first.row, rows}) {
      surprises.push_back(field);
    }
  }
  Napi::Object result = Napi::Object::New(info.Env());
  result["surprises"] = toJs(info.Env(), surprises);
  result["refused"] = toJs(info.Env(), report.refused);
  return result;
}

void hashRows(Info info) {
  const Call call(info);
  const size_t columns = call.count("columns");
  const Bins bins = call.bins("bins", columns);
  call.kernels().hashRows(bins, columns, call.array<uint32_t>("hashes", bins.rows).data());
}

void reorderRows(Info info) {
  const Call call(info);
  const size_t columns = call.count("columns");
  const Bins bins = call.bins("bins", columns);
  const auto order = call.array<uint32_t>("order", bins.rows);
  const auto isRow = [&](uint32_t row) { return row < bins.rows; };
  call.require(std::all_of(order.begin(), order.end(), isRow), "order", "is wrong");
  call.kernels().reorderRows(bins, columns, order.data());
}

void copyByRow(Info info) {
  const Call call(info);
  const size_t columns = call.count("columns");
  const Bins bins = call.bins("bins", columns);
  const auto byRow = call.memory("binsByRow", bins.rows * columns * bins.binBytes, bins.binBytes);
  call.kernels().copyByRow(bins, columns, byRow.data());
}

Napi::Value repeats(Info info) {
  const Call call(info);
  const size_t columns = call.count("columns");
  const Bins bins = call.bins("bins", columns);
  const RepeatSearch search{.bins = bins,
                            .columns = columns,
                            .hashes = call.array<uint32_t>("hashes", bins.rows).first(bins.rows),
                            .part = static_cast<uint32_t>(call.count("part")),
                            .parts = static_cast<uint32_t>(call.count("parts"))};
  uint32_t* repeatOf = call.array<uint32_t>("repeatOf", bins.rows).data();
  return Napi::Value::From(info.Env(), findRepeats(search, repeatOf));
}

void grow(Info info) {
  const Call call(info);
  const auto missingRows = call.array<uint32_t>("missingRows");
  const size_t columns = missingRows.size();
  const Bins bins = call.bins("bins", columns);
  Growth growth{.bins = bins,
                .columns = columns,
                .varying = call.array<uint32_t>("varying"),
                .missingRows = missingRows.data(),
                .seed = call.count("seed", size_t{1} << 53),
                .maxDepth = static_cast<uint32_t>(call.count("maxDepth")),
                .minLeaf = static_cast<uint32_t>(call.count("minLeaf", kMaxLeaves)),
                .rowsPerTree = call.count("rowsPerTree", bins.rows)};
  call.require(growth.rowsPerTree > 0 && growth.minLeaf > 0, "a tree", "needs rows");
  for (const uint32_t column : growth.varying)
    call.require(column < columns, "varying", "is wrong");
  if (call.has("labels")) {
    growth.labels = call.array<double>("labels", bins.rows).data();
    growth.regress = call.flag("regress");
  } else {
    growth.repeatOf = call.array<uint32_t>("repeatOf", bins.rows).data();
  }
  if (call.has("labels") || call.has("binsByRow")) {
    growth.binsByRow =
        call.memory("binsByRow", bins.rows * columns * bins.binBytes, bins.binBytes).data();
  }
  const std::span<std::byte> nodes = call.memory("nodes", 0, alignof(Node));
  Grove grove{.firstTree = call.count("firstTree"),
              .leaves = call.array<uint32_t>("leaves"),
              .nodes = {reinterpret_cast<Node*>(nodes.data()), nodes.size() / sizeof(Node)}};
  call.kernels().grow(growth, grove);
}

Napi::Value checkTree(Info info) {
  const Call call(info);
  const std::span<std::byte> nodes = call.memory("nodes", 0, alignof(Node));
  const std::span tree(reinterpret_cast<const Node*>(nodes.data()), nodes.size() / sizeof(Node));
  call.require(tree.size() < kMaxLeaves, "nodes", "is too long");
  return Napi::Value::From(info.Env(), isSound(tree, call.array<uint32_t>("binCount")));
}

void walk(Info info) {
  const Call call(info);
  const Forest forest = call.forest();
  const Bins bins = call.tile("bins", call.count("columns"));
  call.kernels().walk(forest, bins, call.codes(forest, bins.rows));
}

Napi::Value intersect(Info info) {
  const Call call(info);
  const Forest forest = call.forest();
  const Bins boxes = call.tile("boxes", 2 * call.count("columns"));
  return toJs(info.Env(), call.kernels().intersect(forest, call.codes(forest, boxes.rows), boxes));
}

void merge(Info info) {
  const Call call(info);
  const size_t columns = call.count("columns");
  call.kernels().merge(call.bins("boxes", 2 * columns), call.bins("others", 2 * columns), columns);
}

Napi::Value pick(Info info) {
  const Call call(info);
  const Picking picking = call.picking();
  const Binning& binning = picking.binning;
  const Bins boxes = call.bins("boxes", 2 * binning.columns());
  const Matrix values = call.matrix("values", binning.columns(), boxes.rows);
  return toJs(info.Env(), call.kernels().pick(picking, boxes, values));
}

Napi::Value checkGeneralTree(Info info) {
  const Call call(info);
  const Forest forest = call.generalForest();
  const std::span tree(asGeneral(forest.nodes), forest.leaves[0]);
  return Napi::Value::From(info.Env(), isSound(tree, forest.numbers[0], call.generalTests()));
}

void walkGeneral(Info info) {
  const Call call(info);
  const Forest forest = call.generalForest();
  const GeneralTests tests = call.generalTests();
  const Bins bins = call.tile("bins", tests.binning.columns(), sizeof(uint32_t));
  call.require(bins.binBytes == sizeof(uint32_t), "bins", "must take four bytes each");
  call.kernels().walkGeneral(forest, tests, bins, call.codes(forest, bins.rows));
}

Napi::Value intersectGeneral(Info info) {
  const Call call(info);
  const Forest forest = call.generalForest();
  const GeneralTests tests = call.generalTests();
  const GeneralBoxes boxes = call.generalBoxes(tests.binning);
  const uint32_t* ranks = call.ranks(forest);
  const Codes codes = call.codes(forest, boxes.rows);
  return toJs(info.Env(), eforest::intersectGeneral(forest, ranks, tests, codes, boxes));
}

Napi::Value pickGeneral(Info info) {
  const Call call(info);
  const Picking picking = call.picking();
  const GeneralBoxes boxes = call.generalBoxes(picking.binning);
  const Matrix values = call.matrix("values", picking.binning.columns(), boxes.rows);
  call.require(values.dtype == Dtype::kFloat64, "values", "has the wrong type");
  return toJs(info.Env(), call.kernels().pickGeneral(picking, call.generalTests(), boxes, values));
}

void repair(Info info) {
  const Call call(info);
  const bool isGeneral = call.has("numbers");
  Repair job;
  job.forest = isGeneral ? call.generalForest() : call.forest();
  job.tests = isGeneral ? call.generalTests() : GeneralTests{call.binning(), {}};
  if (isGeneral) job.ranks = call.ranks(job.forest);
  const size_t trees = job.forest.leaves.size();
  const size_t rows = call.count("rows");
  job.given = call.codes(job.forest, rows);
  call.require(job.given.matrix.columns == trees, "leaves", "must be those of all trees");
  job.mended = call.matrix("mended", trees, rows);
  job.setAside = call.array<uint8_t>("setAside", rows * trees).data();
  repairCodes(job);
}

void score(Info info) {
  const Call call(info);
  const Binning binning = call.binning();
  const Forest forest = call.forest();
  const Bins bins = call.bins("bins", binning.columns());
  const Matrix values = call.matrix("values", binning.columns(), bins.rows);
  call.require(!forest.leaves.empty(), "leaves", "is empty");
  const size_t counts =
      std::accumulate(forest.leaves.begin(), forest.leaves.end(), forest.leaves.size());
  const Scorer scorer{binning, call.tallies(binning.columns()), forest,
                      call.array<uint32_t>("rowsBeforeLeaf", counts).data()};
  Scores scores;
  scores.depth = call.array<double>("depth", bins.rows).data();
  scores.rarity = call.array<double>("rarity", bins.rows).data();
  if (call.has("blamed")) {
    scores.blamed = call.array<int32_t>("blamed", bins.rows * kBlamedColumns).data();
    scores.expected = call.bins("boxes", 2 * binning.columns());
  }
  scoreRows(scorer, values, bins, scores);
}

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports["instructionSets"] = Napi::Function::New<listInstructionSets>(env);
  exports["adviseHugePages"] = Napi::Function::New<adviseHugePages>(env);
  exports["survey"] = Napi::Function::New<survey>(env);
  exports["bin"] = Napi::Function::New<bin>(env);
  exports["hashRows"] = Napi::Function::New<hashRows>(env);
  exports["reorderRows"] = Napi::Function::New<reorderRows>(env);
  exports["copyByRow"] = Napi::Function::New<copyByRow>(env);
  exports["repeats"] = Napi::Function::New<repeats>(env);
  exports["grow"] = Napi::Function::New<grow>(env);
  exports["checkTree"] = Napi::Function::New<checkTree>(env);
  exports["walk"] = Napi::Function::New<walk>(env);
  exports["intersect"] = Napi::Function::New<intersect>(env);
  exports["merge"] = Napi::Function::New<merge>(env);
  exports["pick"] = Napi::Function::New<pick>(env);
  exports["checkGeneralTree"] = Napi::Function::New<checkGeneralTree>(env);
  exports["walkGeneral"] = Napi::Function::New<walkGeneral>(env);
  exports["intersectGeneral"] = Napi::Function::New<intersectGeneral>(env);
  exports["pickGeneral"] = Napi::Function::New<pickGeneral>(env);
  exports["score"] = Napi::Function::New<score>(env);
  exports["repair"] = Napi::Function::New<repair>(env);
  exportEstimates(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(eforest, init)

}  // namespace eforest
