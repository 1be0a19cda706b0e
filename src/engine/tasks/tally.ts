/** Counts rows into steps whose cuts are already settled, as those of an imported forest are. */

import { type Binning, countBelow, Domain, listedCuts } from '../../model/parts/binning.js';
import { defineTask } from '../../pool/task.js';
import { addon } from '../../runtime/addon.js';
import type { TypedArray } from '../../runtime/dtype.js';
import type { Position } from '../native.js';

/** Values above `markerAbove`, and at most `markerAtMost`, count as missing. */
export type Tallying = Pick<Binning, 'domain' | 'cuts' | 'cutStart'> & {
  values: TypedArray;
  markerAbove: number;
  markerAtMost: number;
};

export interface ColumnTallies {
  missingRows: number;
  /** Absent if no value is present. */
  range?: [lowest: number, highest: number];
  steps: Uint32Array;
  rows: Uint32Array;
  /** For categories, the most frequent. */
  means: Float64Array;
}

function modeOf(ascending: Float64Array): number {
  let [mode, most] = [0, 0];
  for (let begin = 0, end = 0; begin < ascending.length; begin = end) {
    while (ascending[end] === ascending[begin]) end++;
    if (end - begin > most) [mode, most] = [ascending[begin]!, end - begin];
  }
  return mode;
}

function meanOf(ascending: Float64Array): number {
  let mean = 0;
  for (const value of ascending) mean += value / ascending.length;
  return Math.min(Math.max(mean, ascending[0]!), ascending.at(-1)!);
}

function tallyColumn(ascending: Float64Array, cuts: Float64Array, isCategory: boolean) {
  const [steps, runs]: [number[], Float64Array[]] = [[], []];
  for (let begin = 0, end = 0; begin < ascending.length; begin = end) {
    const step = countBelow(cuts, ascending[begin]!);
    const cut = cuts[step] ?? Number.POSITIVE_INFINITY;
    while (end < ascending.length && ascending[end]! <= cut) end++;
    steps.push(step);
    runs.push(ascending.subarray(begin, end));
  }
  return {
    steps: Uint32Array.from(steps),
    rows: Uint32Array.from(runs, (run) => run.length),
    means: Float64Array.from(runs, isCategory ? modeOf : meanOf),
  };
}

/** Stops at an infinity, or an integer past ±2^53. */
export const tally = defineTask(
  import.meta.url,
  'tally',
  (call: Tallying, tile): { columns: ColumnTallies[]; refused?: Position } => {
    const { values, domain, markerAbove, markerAtMost } = call;
    const rows = values.length / domain.length;
    const scratch = new Float64Array(rows);
    const columns: ColumnTallies[] = [];
    for (let column = tile.begin; column < tile.end; column++) {
      addon().checkStop({});
      let count = 0;
      for (let row = 0; row < rows; row++) {
        const cell = values[row * domain.length + column]!;
        const limit = typeof cell === 'bigint' ? 2 ** 53 : Number.MAX_VALUE;
        if (cell > limit || cell < -limit) return { columns, refused: { row, column } };
        const value = Number(cell);
        if (value <= markerAbove || value > markerAtMost) scratch[count++] = value;
      }
      const present = scratch.subarray(0, count).sort();
      columns.push({
        missingRows: rows - count,
        ...(count > 0 && { range: [present[0]!, present.at(-1)!] }),
        ...tallyColumn(present, listedCuts(call, column), domain[column] === Domain.category),
      });
    }
    return { columns };
  },
);
