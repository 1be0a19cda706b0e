/** The plainest code for a sparse row: two bytes for the column of each value that is not zero, and one for the value. */
import { type Matrix, rowCount } from '../../../src/data/rows/matrix.js';

const BYTES_PER_VALUE = 3;

/** Values must lie from 0 to 1. The size is the mean over the rows, since it varies. */
export function listNonZeros(rows: Matrix): { codeBytes: number; decoded: Matrix } {
  const data = (rows.data as Float32Array).map((value) => Math.round(255 * value) / 255);
  const listed = data.reduce((count, value) => count + Math.sign(value), 0);
  return { codeBytes: (BYTES_PER_VALUE * listed) / rowCount(rows), decoded: { data, shape: rows.shape } };
}
