/** The model and the rows that `scaling` and `http` measure on. Sizes never depend on the machine. */
import { createHash } from 'node:crypto';
import { symlink } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { conformRows } from '../src/data/infer/conform.js';
import { read, readBatches } from '../src/data/io/io.js';
import { drawShapes } from '../src/data/rows/drawings.js';
import { rowCount, shownShape } from '../src/data/rows/matrix.js';
import { EforestError, type Forest, load, type Matrix, type Pool, train } from '../src/index.js';
import { dtypeOf } from '../src/runtime/dtype.js';
import { pieces } from '../src/runtime/memory.js';
import { canScore } from '../src/server/protocol/operations.js';
import { counted } from '../src/wording.js';
import { takeRows } from './data.js';
import { drawRows } from './drawn-rows.js';
import {
  quiet,
  type RoundTrip,
  type Route,
  resized,
  roundTripOf,
  uncheckedTripOf,
  withPools,
} from './jobs.js';
import type { Identity } from './report/report.js';
import type { Settings } from './suite.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 2;
const SIZES = { full: { rows: 60_000, trees: 500 }, quick: { rows: 6000, trees: 32 } };
/** A larger file gets fewer trees and a wider one a smaller batch, so that time and memory stay bounded. */
const MOST_LEAVES = 30_000_000;
const MOST_BATCH_VALUES = 50_000_000;
const LEAST_TREES = 8;
const SHARES_OF_ROWS = { encode: 1, decode: 1, score: 1 / 6, file: 1 / 6, fill: 1 / 30 };
const REQUEST_ROWS = 1000;
/** As text, so many still fit in a body. */
const MOST_REQUEST_VALUES = 1_000_000;

export interface Training {
  rows: Matrix;
  trees: number;
}

export interface Workload {
  identity: Identity;
  /** Absent where the model is the user's own. */
  training?: Training;
  model: Pick<Forest, 'save'>;
  trip: RoundTrip;
  /** What the model can do. */
  routes: Route[];
  /** Those of a large request. */
  requestRows: number;
}

type Size = (typeof SIZES)[keyof typeof SIZES];
type Subject = Pick<Workload, 'training' | 'model'> & { forest: Forest; rows: Matrix; name: string };

/** Work that takes longer over each row gets fewer. */
export const tripFor = ({ trip }: Workload, work: Route | 'file'): RoundTrip =>
  resized(trip, Math.ceil(rowCount(trip.rows) * SHARES_OF_ROWS[work]));

function digestOf({ data, shape }: Matrix, more: string): string {
  const hash = createHash('sha256').update(`${dtypeOf(data)} ${shape} ${more}`);
  for (const piece of pieces(data)) hash.update(piece);
  return hash.digest('hex').slice(0, 12);
}

const namesOf = ([first, ...others]: string[]): string =>
  `${basename(first!)}${others.length > 0 ? ' and more' : ''}`;

/** Of a row or its code, whichever has more values. */
export const widthOf = ({ info }: Forest): number => Math.max(info.columns, info.trees);

const batchRowsFor = (size: Size, forest: Forest): number =>
  Math.min(size.rows, Math.floor(MOST_BATCH_VALUES / widthOf(forest)));

async function trained({ data = [], reading, quick }: Settings, size: Size, pool: Pool): Promise<Subject> {
  const all = data.length === 0 ? drawShapes(size.rows, 1) : await read(data, { ...reading, pool });
  const rows = quick && rowCount(all) > size.rows ? takeRows(all, size.rows) : all;
  const trees = Math.min(size.trees, Math.max(LEAST_TREES, Math.floor(MOST_LEAVES / rowCount(rows))));
  const forest = await train(rows, { ...quiet, trees, pool });
  const name = `a new model of ${counted(trees, 'tree')}, on ${data.length === 0 ? 'built-in drawings' : namesOf(data)}`;
  return {
    forest,
    rows: conformRows(rows, forest.schema, quiet),
    name,
    model: forest,
    training: { rows, trees },
  };
}

async function opened(
  path: string,
  { data = [], reading }: Settings,
  size: Size,
  pool: Pool,
): Promise<Subject> {
  const forest = await load(path, { onWarning: reading?.onWarning, pool });
  const { schema, trees } = forest.info;
  const batchRows = batchRowsFor(size, forest);
  const subject = (rows: Matrix, source: string): Subject => ({
    forest,
    rows,
    name: `${basename(path)}, with ${counted(trees, 'tree')}, on ${source}`,
    // The server is to load the very file, and not a copy in today's format.
    model: { save: (link) => symlink(resolve(path), link) },
  });
  if (data.length === 0) return subject(drawRows(forest, batchRows), 'made-up rows, drawn from the model');
  for await (const batch of readBatches(data, { ...reading, schema, batchRows, pool }))
    if (rowCount(batch) > 0) return subject(batch, namesOf(data));
  throw new EforestError('BAD_SHAPE', 'There are no rows to measure on.', { file: data[0] });
}

export function loadWorkload(settings: Settings): Promise<Workload> {
  const { model: path, quick, workers } = settings;
  const size = quick ? SIZES.quick : SIZES.full;
  return withPools([{ workers }], async ([pool]) => {
    const { forest, rows, name, ...own } = await (path === undefined
      ? trained(settings, size, pool!)
      : opened(path, settings, size, pool!));
    const { trees, fingerprint, fills } = forest.info;
    const tripOf = own.training ? roundTripOf : uncheckedTripOf;
    return {
      ...own,
      identity: {
        id: `v${VERSION}-${digestOf(rows, own.training ? `${trees}` : fingerprint)}`,
        description: `${name}: ${shownShape(rows.shape)} of ${dtypeOf(rows.data)}`,
      },
      trip: await tripOf(forest, takeRows(rows, batchRowsFor(size, forest)), pool),
      routes: [
        'encode',
        'decode',
        ...(canScore(forest) ? ['score' as const] : []),
        ...(fills ? ['fill' as const] : []),
      ],
      requestRows: Math.min(REQUEST_ROWS, Number((MOST_REQUEST_VALUES / widthOf(forest)).toPrecision(1))),
    };
  });
}
