/** Bins the training rows, and makes what each kind of tree needs beside the bins. */

import { type Matrix, rowCount, sliceRows, widthOf } from '../../data/rows/matrix.js';
import { binsBytes, layoutOf } from '../../engine/bins.js';
import { allocateLarge, type GrowthRows, type Layout } from '../../engine/native.js';
import { type Binning, binBytesOf } from '../../model/parts/binning.js';
import { type Range, sizeOf, splitEvenly } from '../../pool/ranges.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { allocate, sliceBytes } from '../../runtime/memory.js';
import type { Context } from '../context.js';
import type { Targets } from './targets.js';

const SHARD_CELLS = 2 ** 25;
const SHARD_HASHES = 2 ** 14;

interface TrainingBins {
  rows: GrowthRows;
  /** How many of the rows a tree could tell apart, at most. */
  distinct: number;
}

/** All the bins, and runs of rows that each know their part of them. */
interface Binned {
  whole: Layout & { bins: DataView };
  parts: (Range & Layout & { values: TypedArray; bins: DataView })[];
}

function layOut(matrix: Matrix, binning: Binning, workers: number): Binned {
  const layout = layoutOf(rowCount(matrix), widthOf(matrix), binBytesOf(binning));
  const bins = allocateLarge(binsBytes(layout));
  const shards = Math.max(workers, matrix.data.length / SHARD_CELLS);
  const parts = splitEvenly(layout.rows, Math.ceil(shards / workers) * workers, 64).map((range) => ({
    ...range,
    ...layout,
    rows: sizeOf(range),
    values: sliceRows(matrix, range.begin, range.end).data,
    bins: sliceBytes(bins, range.begin * layout.binBytes),
  }));
  return { whole: { ...layout, bins }, parts };
}

export async function binRows(matrix: Matrix, binning: Binning, { pool, signal }: Context): Promise<Binned> {
  const { whole, parts } = layOut(matrix, binning, pool.workers);
  await pool.run(
    'bin',
    parts.map((part) => ({ ...binning, ...part })),
    { signal },
  );
  return { whole, parts };
}

async function copyByRow({ whole, parts }: Binned, { pool, signal }: Context): Promise<DataView> {
  const rowBytes = whole.columns * whole.binBytes;
  const binsByRow = allocateLarge(whole.rows * rowBytes);
  const copies = parts.map((part) => ({ ...part, binsByRow: sliceBytes(binsByRow, part.begin * rowBytes) }));
  await pool.run('copyByRow', copies, { signal });
  return binsByRow;
}

/** A column outgrows the cache, while a whole row takes a cache line or two. Random trees then read rows. */
export const isTall = (rows: number, columns: number, binBytes: number): boolean =>
  rows * binBytes > 2 ** 19 && columns * binBytes <= 128;

export async function binUnsupervised(
  matrix: Matrix,
  binning: Binning,
  context: Context,
): Promise<TrainingBins> {
  const { pool, signal } = context;
  const { whole, parts } = layOut(matrix, binning, pool.workers);
  const hashes = allocate('uint32', whole.rows);
  const binShards = parts.map((part) => ({
    ...binning,
    ...part,
    hashes: hashes.subarray(part.begin, part.end),
  }));
  await pool.run('binAndHash', binShards, { signal });

  const repeatOf = allocate('uint32', whole.rows);
  const length = Math.min(pool.workers, Math.ceil(whole.rows / SHARD_HASHES));
  const searches = Array.from({ length }, (_, part) => ({ ...whole, hashes, repeatOf, part, parts: length }));
  const repeats = await pool.run('repeats', searches, { signal });
  const byRow = isTall(whole.rows, whole.columns, whole.binBytes) && {
    binsByRow: await copyByRow({ whole, parts }, context),
  };
  return {
    rows: { ...whole, repeatOf, ...byRow },
    distinct: repeats.reduce((left, count) => left - count, whole.rows),
  };
}

/** A counting sort: the rows in order of class, and their classes in that order. */
function sortByClass(classes: Float64Array): { order: Uint32Array; sorted: Float64Array } {
  const next: number[] = [];
  for (const label of classes) next[label] = (next[label] ?? 0) + 1;
  for (let label = 0, start = 0; label < next.length; label++)
    [next[label], start] = [start, start + next[label]!];
  const [order, sorted] = [allocate('uint32', classes.length), allocate('float64', classes.length)];
  for (let row = 0; row < classes.length; row++) {
    const place = next[classes[row]!]!++;
    order[place] = row;
    sorted[place] = classes[row]!;
  }
  return { order, sorted };
}

export async function binSupervised(
  matrix: Matrix,
  binning: Binning,
  { task, values }: Targets,
  context: Context,
): Promise<TrainingBins> {
  const { pool, signal } = context;
  const { whole, parts } = await binRows(matrix, binning, context);
  const byClass = task === 'classify' ? sortByClass(values) : undefined;
  if (byClass) {
    const shards = splitEvenly(whole.columns, parts.length).map((range) => ({
      ...whole,
      columns: sizeOf(range),
      bins: sliceBytes(whole.bins, range.begin * whole.stride * whole.binBytes),
      order: byClass.order,
    }));
    await pool.run('reorderRows', shards, { signal });
  }

  const binsByRow = await copyByRow({ whole, parts }, context);
  return {
    rows: { ...whole, labels: byClass?.sorted ?? values, regress: !byClass, binsByRow },
    distinct: whole.rows,
  };
}
