#include "addon/call.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <string>

namespace eforest {
namespace {

Dtype dtypeOf(napi_typedarray_type type) {
  switch (type) {
    case napi_int8_array: return Dtype::kInt8;
    case napi_uint16_array: return Dtype::kUint16;
    case napi_int16_array: return Dtype::kInt16;
    case napi_uint32_array: return Dtype::kUint32;
    case napi_int32_array: return Dtype::kInt32;
    case napi_biguint64_array: return Dtype::kUint64;
    case napi_bigint64_array: return Dtype::kInt64;
    case napi_float32_array: return Dtype::kFloat32;
    case napi_float64_array: return Dtype::kFloat64;
    default: return Dtype::kUint8;
  }
}

}  // namespace

Call::Call(const Napi::CallbackInfo& info) : fields_(info[0].ToObject()) {}

void Call::require(bool holds, const char* name, const char* fault) const {
  if (!holds) throw Napi::TypeError::New(fields_.Env(), std::string(name) + " " + fault);
}

size_t Call::count(const char* name, size_t most) const {
  const Napi::Value field = fields_.Get(name);
  require(field.IsNumber(), name, "is not a number");
  const double value = field.As<Napi::Number>().DoubleValue();
  require(value >= 0 && value <= static_cast<double>(most) && value == std::floor(value), name,
          "is out of range");
  return static_cast<size_t>(value);
}

Call::TypedData Call::typed(const char* name) const {
  TypedData array{};
  const napi_status status = napi_get_typedarray_info(fields_.Env(), fields_.Get(name), &array.type,
                                                      &array.length, &array.data, nullptr, nullptr);
  require(status == napi_ok, name, "is not a typed array");
  return array;
}

std::span<std::byte> Call::memory(const char* name, size_t leastBytes, size_t alignment) const {
  size_t bytes = 0;
  void* data = nullptr;
  const napi_status status =
      napi_get_dataview_info(fields_.Env(), fields_.Get(name), &bytes, &data, nullptr, nullptr);
  require(status == napi_ok, name, "is not a DataView");
  require(bytes >= leastBytes, name, "is too short");
  require(reinterpret_cast<uintptr_t>(data) % alignment == 0, name, "is not aligned");
  return {static_cast<std::byte*>(data), bytes};
}

const Kernels& Call::kernels() const {
  return *instructionSets()[count("isa", instructionSets().size() - 1)].kernels;
}

Matrix Call::matrix(const char* name, size_t columns) const {
  const TypedData array = typed(name);
  require(columns > 0 && array.length % columns == 0, name, "does not hold whole rows");
  return {array.data, dtypeOf(array.type), array.length / columns, columns};
}

Matrix Call::matrix(const char* name, size_t columns, size_t rows) const {
  const Matrix whole = matrix(name, columns);
  require(whole.rows == rows, name, "has the wrong number of rows");
  return whole;
}

Bins Call::bins(const char* name, size_t lines, size_t mostBinBytes) const {
  Bins bins{.binBytes = count("binBytes", mostBinBytes),
            .rows = count("rows", kMaxLeaves - 1),
            .stride = count("stride")};
  require(std::has_single_bit(bins.binBytes) && bins.rows <= bins.stride, name,
          "has an impossible layout");
  require(lines > 0 && lines <= 2 * kMaxColumns, name, "has an impossible width");
  const size_t cells = (lines - 1) * bins.stride + bins.rows;
  bins.data = memory(name, cells * bins.binBytes, bins.binBytes).data();
  return bins;
}

Bins Call::tile(const char* name, size_t lines, size_t mostBinBytes) const {
  const Bins tile = bins(name, lines, mostBinBytes);
  require(lines * tile.stride <= kMaxTileCells && tile.rows <= kMaxTileRows, name, "is too large");
  return tile;
}

Binning Call::binning() const {
  const std::span<const Domain> domain = array<Domain>("domain");
  const size_t columns = domain.size();
  const auto cutStart = array<uint32_t>("cutStart", columns + 1);
  return {.domain = domain,
          .binCount = array<uint32_t>("binCount", columns).data(),
          .missingRows = array<uint32_t>("missingRows", columns).data(),
          .lowest = array<double>("lowest", columns).data(),
          .highest = array<double>("highest", columns).data(),
          .scale = array<double>("scale", columns).data(),
          .cutStart = cutStart.data(),
          .cuts = array<double>("cuts", cutStart[columns]).data()};
}

Tallies Call::tallies(size_t columns) const {
  const auto start = array<uint32_t>("tallyStart", columns + 1);
  const size_t tallies = start[columns];
  return {.start = start.data(),
          .step = array<uint32_t>("tallyStep", tallies).data(),
          .mean = array<double>("tallyMean", tallies).data(),
          .rowsBefore = array<uint32_t>("rowsBefore", tallies + columns).data(),
          .sumBefore = array<double>("sumBefore", tallies + columns).data(),
          .centre = array<double>("centre", columns).data()};
}

Picking Call::picking() const {
  const Binning columns = binning();
  return {.binning = columns,
          .tallies = tallies(columns.columns()),
          .value = static_cast<Value>(count("value", static_cast<size_t>(Value::kMax)))};
}

Forest Call::withNodes(Forest forest) const {
  size_t size = 0;
  for (size_t tree = 0; tree < forest.leaves.size(); tree++) size += forest.sizeOf(tree);
  const std::span<std::byte> bytes = memory("nodes", size * sizeof(Node), alignof(Node));
  forest.nodes = reinterpret_cast<const Node*>(bytes.data());
  return forest;
}

Forest Call::forest() const {
  return withNodes({nullptr, array<uint32_t>("leaves"), {}});
}

Forest Call::generalForest() const {
  const auto leaves = array<uint32_t>("leaves", 1);
  return withNodes({nullptr, leaves, array<uint32_t>("numbers", leaves.size())});
}

GeneralTests Call::generalTests() const {
  const Binning columns = binning();
  return {.binning = columns,
          .sets = array<uint32_t>("sets"),
          .sentinel = array<double>("sentinel", 1)[0],
          .sentinelBin = array<uint32_t>("sentinelBin", columns.columns()).data()};
}

GeneralBoxes Call::generalBoxes(const Binning& binning) const {
  const auto start =
      array<uint32_t>("sideStart", binning.columns() + 1).first(binning.columns() + 1);
  for (size_t c = 0; c < binning.columns(); c++) {
    const size_t words = GeneralSide::kHeadWords + setWords(binning[c]);
    require(start[c] + words == start[c + 1], "sideStart", "is wrong");
  }
  const size_t rows = count("rows", kMaxTileRows);
  void* words = memory("boxes", rows * start.back() * sizeof(uint32_t), sizeof(uint32_t)).data();
  return {static_cast<uint32_t*>(words), rows, start};
}

const uint32_t* Call::ranks(const Forest& forest) const {
  const size_t numbers = std::accumulate(forest.numbers.begin(), forest.numbers.end(), size_t{0});
  return array<uint32_t>("ranks", numbers).data();
}

Codes Call::codes(const Forest& forest, size_t rows) const {
  const Codes codes{.matrix = matrix("codes", count("trees"), rows),
                    .firstTree = count("firstTree"),
                    .lost = static_cast<double>(count("lost"))};
  require(codes.firstTree + forest.leaves.size() <= codes.matrix.columns, "codes", "is too narrow");
  return codes;
}

}  // namespace eforest
