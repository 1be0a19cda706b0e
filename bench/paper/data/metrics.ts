/** How far decoded rows are from their originals. One measure serves every method. */
import { type Matrix, rowCount, widthOf } from '../../../src/data/rows/matrix.js';
import { ensure } from '../../jobs.js';

export type ErrorOf = (rows: Matrix, decoded: Matrix) => number;

function valuesOf(rows: Matrix, decoded: Matrix): [ArrayLike<number>, ArrayLike<number>] {
  ensure(rows.data.length === decoded.data.length, 'a decoded value for each original one');
  return [rows.data as ArrayLike<number>, decoded.data as ArrayLike<number>];
}

export const meanSquaredError: ErrorOf = (rows, decoded) => {
  const [was, is] = valuesOf(rows, decoded);
  let sum = 0;
  for (let at = 0; at < was.length; at++) sum += (was[at]! - is[at]!) ** 2;
  return sum / was.length;
};

/** A row of zeros has no direction, so its distance is 1. */
export const meanCosineDistance: ErrorOf = (rows, decoded) => {
  const [was, is] = valuesOf(rows, decoded);
  const width = widthOf(rows);
  let sum = 0;
  for (let begin = 0; begin < was.length; begin += width) {
    let [both, left, right] = [0, 0, 0];
    for (let at = begin; at < begin + width; at++) {
      both += was[at]! * is[at]!;
      left += was[at]! ** 2;
      right += is[at]! ** 2;
    }
    sum += 1 - (both / Math.sqrt(left * right) || 0);
  }
  return sum / rowCount(rows);
};
