#include "addon/call.h"

#include <cmath>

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

Range Call::range(const char* name, size_t most) const {
  const Call bounds = part(name);
  const size_t end = bounds.count("end", most);
  return {bounds.count("begin", end), end};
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

Napi::Value toJs(Napi::Env env, const std::optional<Position>& position) {
  if (!position) return env.Undefined();
  Napi::Object object = Napi::Object::New(env);
  object["row"] = position->row;
  object["column"] = position->column;
  return object;
}

}  // namespace eforest
