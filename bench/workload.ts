/** The rows and the forest that `scaling` and `http` measure on. Sizes never depend on the machine. */
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { drawShapes } from '../src/data/rows/drawings.js';
import { rowCount, shownShape, widthOf } from '../src/data/rows/matrix.js';
import { type Matrix, read, train } from '../src/index.js';
import { dtypeOf } from '../src/runtime/dtype.js';
import { pieces } from '../src/runtime/memory.js';
import { counted } from '../src/wording.js';
import { takeRows } from './data.js';
import { quiet, type RoundTrip, resized, roundTripOf, withPools } from './jobs.js';
import type { Identity } from './report/report.js';
import type { Settings } from './suite.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 1;
const SIZES = { full: { rows: 60_000, trees: 500 }, quick: { rows: 2000, trees: 32 } };
/** A larger file gets fewer trees and a wider one a smaller batch, so that time and memory stay bounded. */
const MOST_LEAVES = 30_000_000;
const MOST_BATCH_VALUES = 50_000_000;
const LEAST_TREES = 8;
const PART = 1 / 6;

export interface Workload {
  /** What is trained on. */
  rows: Matrix;
  trees: number;
  /** What is encoded and decoded. */
  trip: RoundTrip;
}

/** Fewer rows, for work that takes longer over each. */
export const partOf = ({ trip }: Workload): RoundTrip => resized(trip, Math.ceil(rowCount(trip.rows) * PART));

function digestOf({ data, shape }: Matrix): string {
  const hash = createHash('sha256').update(`${dtypeOf(data)} ${shape}`);
  for (const piece of pieces(data)) hash.update(piece);
  return hash.digest('hex').slice(0, 12);
}

export async function loadWorkload({
  data,
  inputFormat,
  quick,
  workers,
}: Settings): Promise<Workload & { identity: Identity }> {
  const size = quick ? SIZES.quick : SIZES.full;
  const all = data === undefined ? drawShapes(size.rows, VERSION) : await read(data, { format: inputFormat });
  const rows = quick ? takeRows(all, Math.min(rowCount(all), size.rows)) : all;
  const trees = Math.min(size.trees, Math.max(LEAST_TREES, Math.floor(MOST_LEAVES / rowCount(rows))));
  const batchRows = Math.min(size.rows, Math.floor(MOST_BATCH_VALUES / widthOf(rows)));
  const trip = await withPools([{ workers }], async ([pool]) =>
    roundTripOf(await train(rows, { ...quiet, trees, pool }), takeRows(rows, batchRows)),
  );
  const name = data === undefined ? 'built-in drawings' : basename(data);
  const identity = {
    id: `v${VERSION}-${digestOf(rows)}-${trees}`,
    description: `${name}, ${shownShape(rows.shape)} of ${dtypeOf(rows.data)}, ${counted(trees, 'tree')}`,
  };
  return { identity, rows, trees, trip };
}
