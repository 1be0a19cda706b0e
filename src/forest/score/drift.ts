/** Tells which columns of the scored rows are distributed otherwise than in training. */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { type Column, cellOf } from '../../data/rows/table.js';
import { scattered } from '../../engine/tasks/sample.js';
import { countBelow } from '../../model/parts/binning.js';
import { keptRowsOf, Role } from '../../model/parts/sample.js';
import { shown } from '../../wording.js';
import type { PreparedModel } from '../prepared-model.js';

/** Numbers are parted at their tenths. So many labels have a bucket each, and the others share one. */
const BUCKETS = 10;
/** Of the kept rows, and of each batch, about so many cells are counted. */
const COUNTED = { cells: 2 ** 15, leastRows: 128 };
/** The share of the rows that must have changed their bucket, beyond what chance does. */
const LEAST_SHIFT = 0.2;

export interface Shift {
  column: string;
  /** The values that have gained most, in words, and the share of the rows that have them. */
  values: string;
  before: number;
  now: number;
}

/** Each bucket ends at its edge, and the last at none. Missing cells have one more. */
class Histogram {
  readonly #weights: Float64Array;
  #total = 0;
  cells = 0;

  constructor(readonly edges: Float64Array) {
    this.#weights = new Float64Array(edges.length + 2);
  }

  /** The cells stand for so many rows together. */
  add(cells: Float64Array, rows: number): void {
    for (const cell of cells)
      this.#weights[Number.isNaN(cell) ? this.edges.length + 1 : countBelow(this.edges, cell)]! +=
        rows / cells.length;
    this.#total += rows;
    this.cells += cells.length;
  }

  get shares(): number[] {
    return Array.from(this.#weights, (weight) => weight / this.#total);
  }
}

function someCells({ data, shape }: Matrix, columns: number, column: number): Float64Array {
  const rows = shape[0]!;
  const count = Math.min(rows, Math.max(COUNTED.leastRows, Math.floor(COUNTED.cells / columns)));
  const rowAt = (i: number): number => (count === rows ? i : Math.floor(((i + scattered(i)) * rows) / count));
  return new Float64Array(count).map((_, i) => Number(data[rowAt(i) * columns + column]));
}

function edgesOf(cells: Float64Array, isLabel: boolean): Float64Array {
  const present = cells.filter((cell) => !Number.isNaN(cell)).sort();
  if (present.length === 0) return present;
  const edgeAt = (i: number): number =>
    isLabel ? Math.min(i, present.at(-1)!) : present[Math.floor((i * (present.length - 1)) / BUCKETS)]!;
  return Float64Array.from(new Set(Array.from({ length: BUCKETS + 1 }, (_, i) => edgeAt(i))));
}

function inWords(column: Column, edges: Float64Array, bucket: number, isLabel: boolean): string {
  const edge = (at: number): string => shown(cellOf(column, edges[at]!));
  if (bucket > edges.length) return 'missing';
  if (edges.length === 0) return 'present';
  if (isLabel) return bucket < edges.length ? edge(bucket) : 'rare or unseen';
  if (bucket === edges.length) return `above ${edge(bucket - 1)}`;
  return bucket === 0 ? `at most ${edge(0)}` : `above ${edge(bucket - 1)} and at most ${edge(bucket)}`;
}

/** It compares with the kept rows, and so finds nothing for a model without them. Dates and running numbers may move. */
export class Drift {
  readonly #width: number;
  readonly #columns: {
    place: number;
    column: Column;
    isLabel: boolean;
    before: Histogram;
    now: Histogram;
  }[] = [];

  constructor({ model: { sample }, columnList }: PreparedModel) {
    this.#width = columnList.length;
    const kept = { data: sample?.rows ?? new Uint8Array(), shape: [keptRowsOf(sample)] };
    for (const [place, role] of sample?.profiles.roles.entries() ?? []) {
      if (role === Role.clock) continue;
      const [cells, isLabel] = [someCells(kept, this.#width, place), role === Role.label];
      const before = new Histogram(edgesOf(cells, isLabel));
      before.add(cells, cells.length);
      this.#columns.push({
        place,
        column: columnList[place]!,
        isLabel,
        before,
        now: new Histogram(before.edges),
      });
    }
  }

  /** The batch must conform to the model's schema. */
  add(batch: Matrix): void {
    for (const { place, now } of this.#columns)
      now.add(someCells(batch, this.#width, place), rowCount(batch));
  }

  /** The greatest first. */
  get shifts(): Shift[] {
    const found = this.#columns.flatMap(({ column, isLabel, before, now }) => {
      const [was, is] = [before.shares, now.shares];
      const gains = is.map((share, bucket) => share - was[bucket]!);
      const moved = gains.reduce((sum, gain) => sum + Math.max(gain, 0), 0);
      const byChance = 0.7 * Math.sqrt(gains.length * (1 / before.cells + 1 / now.cells));
      if (!(moved > LEAST_SHIFT + byChance)) return [];
      const bucket = gains.indexOf(Math.max(...gains));
      const values = inWords(column, before.edges, bucket, isLabel);
      return { moved, column: column.name, values, before: was[bucket]!, now: is[bucket]! };
    });
    return found.sort((a, b) => b.moved - a.moved).map(({ moved, ...shift }) => shift);
  }
}
