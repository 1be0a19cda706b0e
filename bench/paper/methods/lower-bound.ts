/** The paper's decoder: each interval's lower bound, or 0 where the box has none. */

import { type Matrix, widthOf } from '../../../src/data/rows/matrix.js';
import { dtypeOf, isFloat } from '../../../src/runtime/dtype.js';

export function leastOfColumns(rows: Matrix): Float64Array {
  const least = new Float64Array(widthOf(rows)).fill(Number.POSITIVE_INFINITY);
  for (let begin = 0; begin < rows.data.length; begin += least.length) {
    for (let column = 0; column < least.length; column++) {
      least[column] = Math.min(least[column]!, rows.data[begin + column] as number);
    }
  }
  return least;
}

/**
 * `min` is what `value: 'min'` decodes to. Every cut lies above its column's least training value, so
 * `min` equals that value exactly where the box is open below. Elsewhere it is the first value past the
 * cut, and cuts lie halfway between whole numbers.
 */
export function lowerBounds(min: Matrix, leastInTraining: Float64Array): Matrix {
  const pastCut = isFloat(dtypeOf(min.data)) ? 0 : 0.5;
  const data = new Float32Array(min.data.length);
  for (let at = 0; at < data.length; at++) {
    const value = min.data[at] as number;
    if (value > leastInTraining[at % leastInTraining.length]!) data[at] = value - pastCut;
  }
  return { data, shape: min.shape };
}
