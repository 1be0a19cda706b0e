/** Samples that spread evenly, fall in step with no period in the data, and need no seed. */

import { type Matrix, rowCount, sliceRows, widthOf } from '../../data/rows/matrix.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { allocate, copyBytes } from '../../runtime/memory.js';

/** In [0, 1), by steps of the golden ratio. */
export const scattered = (i: number): number => (i * 0.618033988749895) % 1;

/** One row from each of `count` equal stretches, in their order. */
export function sampleOf(matrix: Matrix, count: number): Matrix {
  const rows = rowCount(matrix);
  if (count >= rows) return matrix;
  const data = allocate(dtypeOf(matrix.data), count * widthOf(matrix));
  for (let i = 0; i < count; i++) {
    const row = Math.floor(((i + scattered(i)) * rows) / count);
    const cells = sliceRows(matrix, row, row + 1).data;
    copyBytes(cells, data, i * cells.byteLength);
  }
  return { data, shape: [count, widthOf(matrix)] };
}
