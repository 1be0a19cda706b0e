// Vector idioms that are the same at every width.
#pragma once

namespace eforest::EFOREST_ISA {

// As many bins as one instruction can compare.
template <class Bin>
struct BinVectorOf {
  using Type [[gnu::vector_size(EFOREST_BIN_VECTOR_BYTES)]] = Bin;
};
template <class Bin>
using BinVector = typename BinVectorOf<Bin>::Type;

// Calls `use` with a value of the type that the bins have.
template <class Use>
auto withBin(const Bins& bins, Use use) {
  return bins.binBytes == 1 ? use(uint8_t{}) : use(uint16_t{});
}

template <class Vector = Ints, class T>
Vector load(const T* from) {
  Vector lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class T, class Vector>
void store(T* to, Vector lanes) {
  std::memcpy(to, &lanes, sizeof lanes);
}

template <class Vector>
Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}

template <class Vector>
Vector smaller(Vector a, Vector b) {
  return a < b ? a : b;
}

inline void addTo(Slice& sums, const Slice& terms) {
  for (size_t k = 0; k < kPanelWidth; k += kLanes) {
    store(&sums[k], load<Floats>(&sums[k]) + load<Floats>(&terms[k]));
  }
}

inline Floats toFloats(Ints values) {
  return __builtin_convertvector(values, Floats);
}

inline Ints splat(uint32_t value) {
  return Ints{} + static_cast<int32_t>(value);
}

inline Ints laneNumbers() {
  static constexpr std::array kNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers.data());
}

// The mask of the lanes that hold something when `remaining` items are left.
inline unsigned firstLanes(size_t remaining) {
  return (1U << std::min(remaining, kLanes)) - 1;
}

// Keeps a loop scalar where the compiler's vector version of it would be slower.
template <class T>
T scalar(T value) {
  asm("" : "+r"(value));
  return value;
}

// to[i] = fetch(at[i]), as a loop of its own, so that many cache misses overlap. It stays scalar on
// purpose: gather instructions are no faster on AMD, and slower on Intel since the Downfall fix.
template <class To, class Fetch>
void gather(To* to, const uint32_t* at, size_t count, Fetch fetch) {
  // Loads are what limits it, so places are read two at a time.
#pragma GCC unroll 4
  for (size_t i = 0; i < count / 2; i++) {
    const auto pair = scalar(load<uint64_t>(at + 2 * i));
    to[2 * i] = scalar<To>(fetch(static_cast<uint32_t>(pair)));
    to[2 * i + 1] = scalar<To>(fetch(pair >> 32));
  }
  if (count % 2 == 1) to[count - 1] = fetch(at[count - 1]);
}

template <class To, class From>
void gather(To* to, const From* from, const uint32_t* at, size_t count) {
  gather(to, at, count, [from](uint32_t place) { return from[place]; });
}

// One vector of a gather of words, put together in a register.
inline Unsigned gatherLanes(const uint32_t* from, const uint32_t* at) {
  return [=]<size_t... Lane>(std::index_sequence<Lane...>) {
    return Unsigned{from[at[Lane]]...};
  }
  (std::make_index_sequence<kLanes>{});
}

}  // namespace eforest::EFOREST_ISA
