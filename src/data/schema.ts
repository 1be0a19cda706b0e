import { counted, EforestError } from '../errors.js';
import type { Dtype } from './dtype.js';
import { type Matrix, product, rowCount, shownShape } from './matrix.js';

export interface MatrixSchema {
  kind: 'matrix';
  dtype: Dtype;
  /** The shape of one row. */
  shape: number[];
}

/** What a model's rows look like. */
export type Schema = MatrixSchema;

/** Flat rows fit any shape of their size. Two real shapes must agree: 3 × 32 × 32 is not 32 × 32 × 3. */
export function shapesAgree(a: readonly number[], b: readonly number[]): boolean {
  const [realA, realB] = [a.filter((size) => size !== 1), b.filter((size) => size !== 1)];
  return product(a) === product(b) && (realA.length <= 1 || realB.length <= 1 || `${realA}` === `${realB}`);
}

export function checkRowShape(matrix: Matrix, expected: readonly number[], what: string): void {
  const shape = matrix.shape.slice(1);
  if (rowCount(matrix) === 0 || shapesAgree(shape, expected)) return;
  const size = (sizes: readonly number[]): string =>
    sizes.length > 1 ? `${shownShape(sizes)} values` : counted(product(sizes), 'value');
  const isOneRow = shapesAgree(matrix.shape, expected);
  throw new EforestError(
    'BAD_SHAPE',
    `Expected ${size(expected)} in each ${what}, but got ${size(shape)}.` +
      (isOneRow ? ` To send one ${what}, put it in a batch of one.` : ''),
  );
}
