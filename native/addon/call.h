// Reads a call's one argument, an object of numbers and arrays, and checks each array's type and
// length. What a model's arrays hold is checked once, when the model is loaded.
#pragma once

#include <napi.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/isa/kernels.h"

namespace eforest {

template <class T>
constexpr napi_typedarray_type kArrayType = napi_uint8_array;
template <>
inline constexpr napi_typedarray_type kArrayType<uint32_t> = napi_uint32_array;
template <>
inline constexpr napi_typedarray_type kArrayType<int32_t> = napi_int32_array;
template <>
inline constexpr napi_typedarray_type kArrayType<float> = napi_float32_array;
template <>
inline constexpr napi_typedarray_type kArrayType<double> = napi_float64_array;

class Call {
 public:
  explicit Call(const Napi::CallbackInfo& info);

  bool has(const char* name) const { return !fields_.Get(name).IsUndefined(); }
  bool flag(const char* name) const { return fields_.Get(name).ToBoolean(); }
  size_t count(const char* name, size_t most = UINT32_MAX) const;

  template <class T>
  std::span<T> array(const char* name, size_t leastLength = 0) const {
    const TypedData array = typed(name);
    require(array.type == kArrayType<T>, name, "has the wrong type");
    require(array.length >= leastLength, name, "is too short");
    return {static_cast<T*>(array.data), array.length};
  }

  // A DataView, which unlike a typed array can pass 2^32 elements.
  std::span<std::byte> memory(const char* name, size_t leastBytes, size_t alignment) const;

  const Kernels& kernels() const;
  // Row-major, with the given width.
  Matrix matrix(const char* name, size_t columns) const;
  // The same, and with the given count of rows.
  Matrix matrix(const char* name, size_t columns, size_t rows) const;
  // With the fields `rows`, `stride` and `binBytes`.
  Bins bins(const char* name, size_t lines, size_t mostBinBytes = 2) const;
  // The same, but small enough for the kernels that index it with int32.
  Bins tile(const char* name, size_t lines, size_t mostBinBytes = 2) const;
  Binning binning() const;
  Tallies tallies(size_t columns) const;
  Picking picking() const;
  Forest forest() const;
  Forest generalForest() const;
  GeneralTests generalTests() const;
  GeneralBoxes generalBoxes(const Binning& binning) const;
  const uint32_t* ranks(const Forest& forest) const;
  Codes codes(const Forest& forest, size_t rows) const;

  void require(bool holds, const char* name, const char* fault) const;

 private:
  struct TypedData {
    napi_typedarray_type type;
    size_t length;
    void* data;
  };

  TypedData typed(const char* name) const;
  Forest withNodes(Forest forest) const;

  Napi::Object fields_;
};

}  // namespace eforest
