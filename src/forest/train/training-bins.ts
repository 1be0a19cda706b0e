/** Bins the training rows, and makes what each grower needs beside the bins. */
import { type Matrix, rowCount, widthOf } from '../../data/rows/matrix.js';
import { binsBytes, layoutOf } from '../../engine/bins.js';
import { type Bins, type GrowthRows, native } from '../../engine/native.js';
import { COST, type Plan, planEvenly } from '../../engine/plan.js';
import * as tasks from '../../engine/tasks/binning.js';
import type { Model } from '../../model/model.js';
import { type Binning, binBytesOf, varyingColumns } from '../../model/parts/binning.js';
import { singly } from '../../pool/ranges.js';
import { allocate, share } from '../../runtime/memory.js';
import { type BatchContext, listed, run } from '../context.js';
import type { Targets } from './targets.js';

export type FittedBinning = Pick<Model, 'binning' | 'tallies'>;

export interface TrainingBins {
  rows: GrowthRows;
  /** How many of the rows a tree could tell apart, at most. */
  distinct: number;
}

/** Tiles of whole cache lines. */
const planRows = ({ rows, columns }: Bins, { pool }: BatchContext): Plan =>
  planEvenly(rows, columns * COST.cell, pool, { unit: 64 });

export async function binRows(
  matrix: Matrix,
  binning: Binning,
  context: BatchContext,
  hashes?: Uint32Array,
): Promise<Bins> {
  const layout = layoutOf(rowCount(matrix), widthOf(matrix), binBytesOf(binning));
  const bins = { ...layout, data: context.leases.bytes(binsBytes(layout)) };
  await run(tasks.binRows, { binning, values: matrix.data, bins, hashes }, planRows(bins, context), context);
  return bins;
}

async function copyByRow(bins: Bins, context: BatchContext): Promise<DataView> {
  const byRow = context.leases.bytes(bins.rows * bins.columns * bins.binBytes);
  await run(tasks.copyByRow, { bins, byRow }, planRows(bins, context), context);
  return byRow;
}

const columnsOf = ({ binning, tallies }: FittedBinning) => ({
  varying: share(varyingColumns(binning, tallies)),
  binCount: binning.binCount,
  missingRows: binning.missingRows,
});

/** Each share of the hashes is found by reading all of them, so the shares are few. */
const MOST_HASH_SHARES = 16;

export async function binUnsupervised(
  matrix: Matrix,
  fitted: FittedBinning,
  context: BatchContext,
): Promise<TrainingBins> {
  const rows = rowCount(matrix);
  const [hashes, duplicateOf] = [allocate('uint32', rows), allocate('uint32', rows)];
  const bins = await binRows(matrix, fitted.binning, context, hashes);
  const plan = planEvenly(rows, COST.key, context.pool);
  const parts = Math.min(plan.tiles.length, MOST_HASH_SHARES);
  const duplicates = await run(
    tasks.markDuplicates,
    { bins, hashes, duplicateOf, parts },
    { ...plan, tiles: singly(parts) },
    context,
  );
  return {
    rows: {
      bins,
      ...columnsOf(fitted),
      duplicateOf,
      ...(native().isTall(bins) && { binsByRow: await copyByRow(bins, context) }),
    },
    distinct: listed(duplicates).reduce((left, count) => left - count, rows),
  };
}

/** A counting sort: the rows in order of class, and their classes in that order. */
function sortByClass(classes: Float64Array): { order: Uint32Array; sorted: Float64Array } {
  const next: number[] = [];
  for (const own of classes) next[own] = (next[own] ?? 0) + 1;
  for (let own = 0, start = 0; own < next.length; own++) [next[own], start] = [start, start + next[own]!];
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
  fitted: FittedBinning,
  { task, values }: Targets,
  context: BatchContext,
): Promise<TrainingBins> {
  const bins = await binRows(matrix, fitted.binning, context);
  const byClass = task === 'classify' ? sortByClass(values) : undefined;
  if (byClass)
    await run(
      tasks.reorderRows,
      { bins, order: byClass.order },
      planEvenly(bins.columns, bins.rows * COST.cell, context.pool),
      context,
    );
  const binsByRow = await copyByRow(bins, context);
  return {
    rows: { bins, ...columnsOf(fitted), targets: byClass?.sorted ?? values, regress: !byClass, binsByRow },
    distinct: bins.rows,
  };
}
