/** Sums, column by column, how far decoded rows lie from the originals. */
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';

/**
 * For each column. Values are taken as (value - origin) * unit, which keeps squares finite near
 * float64's greatest, and digits alive where the spread is small beside the values.
 */
export interface ErrorSums {
  /** Rows where the original is present. The sums are over those. */
  present: Float64Array;
  sum: Float64Array;
  squares: Float64Array;
  squaredError: Float64Array;
  least: Float64Array;
  greatest: Float64Array;
  /** Rows that came back the same, missing ones included. */
  exact: Float64Array;
}

export type Comparison = {
  values: TypedArray;
  decoded: TypedArray;
  origin: Float64Array;
  unit: Float64Array;
};

export function emptySums(columns: number): ErrorSums {
  const filled = (value: number): Float64Array => new Float64Array(columns).fill(value);
  return {
    present: filled(0),
    sum: filled(0),
    squares: filled(0),
    squaredError: filled(0),
    least: filled(Number.POSITIVE_INFINITY),
    greatest: filled(Number.NEGATIVE_INFINITY),
    exact: filled(0),
  };
}

export function addSums(total: ErrorSums, part: ErrorSums): void {
  for (let column = 0; column < total.sum.length; column++) {
    for (const name of ['present', 'sum', 'squares', 'squaredError', 'exact'] as const) {
      total[name][column]! += part[name][column]!;
    }
    total.least[column] = Math.min(total.least[column]!, part.least[column]!);
    total.greatest[column] = Math.max(total.greatest[column]!, part.greatest[column]!);
  }
}

export const compare = defineTask(
  import.meta.url,
  'compare',
  ({ values, decoded, origin, unit }: Comparison, rows) => {
    const columns = origin.length;
    const sums = emptySums(columns);
    for (let first = rows.begin * columns; first < rows.end * columns; first += columns) {
      for (let column = 0; column < columns; column++) {
        const [value, back] = [Number(values[first + column]), Number(decoded[first + column])];
        if (value === back || Object.is(value, back)) sums.exact[column]!++;
        if (Number.isNaN(value)) continue;
        const scale = unit[column]!;
        const offset = value * scale - origin[column]! * scale;
        // A value that comes back missing is as far off as if the origin had been guessed.
        const error = Number.isNaN(back) ? offset : value * scale - back * scale;
        sums.present[column]!++;
        sums.sum[column]! += offset;
        sums.squares[column]! += offset * offset;
        sums.squaredError[column]! += error * error;
        if (value < sums.least[column]!) sums.least[column] = value;
        if (value > sums.greatest[column]!) sums.greatest[column] = value;
      }
    }
    return sums;
  },
);
