/** Sums, column by column, how far decoded rows lie from the originals. */
import { defineTask } from '../../pool/task.js';
import { type Comparison, native } from '../native.js';
import { rowsOf } from './codec.js';

/** In the order of `ErrorSums` in native/core/analyse/compare.h, which describes them. */
const SUMS = [
  'present',
  'sum',
  'squares',
  'squaredError',
  'exact',
  'least',
  'greatest',
  'worstError',
] as const;
const [LEAST, GREATEST] = [SUMS.indexOf('least'), SUMS.indexOf('greatest')];

export class ErrorSums {
  readonly #all: Float64Array;

  constructor(columns: number) {
    this.#all = new Float64Array(columns * SUMS.length);
    for (let at = 0; at < this.#all.length; at += SUMS.length)
      this.#all.set([Infinity, -Infinity], at + LEAST);
  }

  /** Takes a tile's result. */
  add(part: Float64Array): void {
    const all = this.#all;
    for (let at = 0; at < all.length; at += SUMS.length) {
      for (let sum = at; sum < at + LEAST; sum++) all[sum]! += part[sum]!;
      all[at + LEAST] = Math.min(all[at + LEAST]!, part[at + LEAST]!);
      for (let most = at + GREATEST; most < at + SUMS.length; most++)
        all[most] = Math.max(all[most]!, part[most]!);
    }
  }

  get(name: (typeof SUMS)[number], column: number): number {
    return this.#all[column * SUMS.length + SUMS.indexOf(name)]!;
  }
}

export const compare = defineTask(import.meta.url, 'compare', (job: Comparison, rows) => {
  const columns = job.origin.length;
  return native().compare({
    ...job,
    values: rowsOf(job.values, columns, rows),
    decoded: rowsOf(job.decoded, columns, rows),
  });
});
