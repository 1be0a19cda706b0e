// Turns rows of bytes into columns, 16 by 16.
#pragma once

#include "core/simd/vectors.h"

namespace eforest::EFOREST_ISA {

// Columns of bytes are worth moving together up to a cache line of each row.
constexpr size_t kBandColumns = 64;
constexpr size_t kSquare = 16;

template <class Byte>
struct ByteRows {
  Byte* first;
  size_t pitch;

  Byte* at(size_t row, size_t column) const { return first + row * pitch + column; }
};

// Interleaving each row with the one eight below it turns the square, if done four times.
inline void transposeSquare(ByteRows<const uint8_t> from, ByteRows<uint8_t> to) {
  using Row = uint8_t __attribute__((vector_size(kSquare)));
  struct {
    Row rows[kSquare];  // NOLINT(*-avoid-c-arrays): std::array drops attributes
  } square, next;
  for (size_t i = 0; i < kSquare; i++) square.rows[i] = load<Row>(from.at(i, 0));
#pragma GCC unroll 4
  for (size_t round = 0; round < 4; round++, square = next) {
    for (size_t i = 0; i < kSquare / 2; i++) {
      const Row a = square.rows[i];
      const Row b = square.rows[i + kSquare / 2];
      next.rows[2 * i] =
          EFOREST_SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      next.rows[2 * i + 1] =
          EFOREST_SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
  }
  for (size_t i = 0; i < kSquare; i++) store(to.at(i, 0), square.rows[i]);
}

inline void transposeBytes(ByteRows<const uint8_t> from, size_t rows, size_t columns,
                           ByteRows<uint8_t> to) {
  if (rows < kSquare || columns < kSquare) {
    for (size_t row = 0; row < rows; row++) {
      for (size_t c = 0; c < columns; c++) *to.at(c, row) = *from.at(row, c);
    }
    return;
  }
  // The last squares reach back, so that they are whole too.
  for (size_t i = 0; i < rows; i += kSquare) {
    for (size_t k = 0; k < columns; k += kSquare) {
      const size_t row = std::min(i, rows - kSquare);
      const size_t c = std::min(k, columns - kSquare);
      transposeSquare({from.at(row, c), from.pitch}, {to.at(c, row), to.pitch});
    }
  }
}

}  // namespace eforest::EFOREST_ISA
