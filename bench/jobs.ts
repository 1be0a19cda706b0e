/** The library's calls as jobs to time, each with the check of its result. */
import { rowCount } from '../src/data/rows/matrix.js';
import {
  createPool,
  EforestError,
  type Forest,
  type Matrix,
  type Pool,
  type PoolOptions,
  type Scores,
  type TrainOptions,
  train,
} from '../src/index.js';
import { bytesOf, firstRows, takeRows, withHoles } from './data.js';
import type { Job } from './measure.js';
import { startAllThreads } from './usage/warm-pool.js';

export const OPERATIONS = ['train', 'encode', 'decode'] as const;
export type Operation = (typeof OPERATIONS)[number];

const CHECKED_ROWS = 16;
const WARM_UP_ROWS = 2000;

/** New rows that leave the training range are expected here. */
export const quiet = { onWarning: (): void => {} };

export function ensure(holds: boolean, what: string): void {
  if (!holds) throw new EforestError('INTERNAL', `A timed result is wrong: expected ${what}.`);
}

function ensureSame(actual: Matrix, expected: Matrix, what: string): void {
  ensure(bytesOf(actual.data).equals(bytesOf(expected.data)), what);
}

/** Lends one warm pool for each set of options. */
export async function withPools<Result>(
  options: readonly PoolOptions[],
  use: (pools: Pool[]) => Promise<Result>,
): Promise<Result> {
  const pools = options.map((each) => createPool(each));
  try {
    await Promise.all(pools.map(startAllThreads));
    return await use(pools);
  } finally {
    await Promise.all(pools.map((pool) => pool.close()));
  }
}

/** Rows with the results that every timed run has to give again. */
export interface RoundTrip {
  forest: Forest;
  rows: Matrix;
  codes: Matrix;
  decoded: Matrix;
}

/** For a user's model, whose decoded rows may leave their boxes, as a rotated one's do. */
export async function uncheckedTripOf(forest: Forest, rows: Matrix, pool?: Pool): Promise<RoundTrip> {
  const codes = await forest.encode(rows, { ...quiet, pool });
  return { forest, rows, codes, decoded: await forest.decode(codes, { ...quiet, pool }) };
}

export async function roundTripOf(forest: Forest, rows: Matrix, pool?: Pool): Promise<RoundTrip> {
  const trip = await uncheckedTripOf(forest, rows, pool);
  const again = await forest.encode(trip.decoded, { ...quiet, pool });
  ensureSame(again, trip.codes, 'decoded rows to have the codes that they came from');
  return trip;
}

export const resized = ({ forest, rows, codes, decoded }: RoundTrip, count: number): RoundTrip => ({
  forest,
  rows: takeRows(rows, count),
  codes: takeRows(codes, count),
  decoded: takeRows(decoded, count),
});

/** The first fingerprint that each training gave. Any pool and instruction set must repeat it. */
const fingerprints = new WeakMap<Matrix, Map<string, string>>();

export async function checkForest(forest: Forest, rows: Matrix): Promise<void> {
  const { trees, training, refined, fingerprint } = forest.info;
  const known = fingerprints.get(rows) ?? new Map<string, string>();
  const key = JSON.stringify([trees, training, refined]);
  if (!known.has(key)) {
    await roundTripOf(forest, takeRows(rows, CHECKED_ROWS));
    fingerprints.set(rows, known.set(key, fingerprint));
  }
  ensure(known.get(key) === fingerprint, 'the same forest from the same rows and seed');
}

/** Its units are trees, or the bytes of a compact code. */
export function trainJob(rows: Matrix, options: TrainOptions & { pool: Pool }): Job<Forest> {
  const sized = options.bytes === undefined ? 'trees' : 'bytes';
  const units = options[sized]!;
  return {
    units,
    work: () => train(rows, { ...quiet, ...options }),
    check: (forest) => checkForest(forest, rows).then(() => forest.close()),
    warmUp: async () =>
      (
        await train(rows, { ...quiet, ...options, [sized]: Math.min(units, 2 * options.pool.workers) })
      ).close(),
  };
}

const fewOf = (matrix: Matrix, pool: Pool): Matrix => firstRows(matrix, WARM_UP_ROWS * pool.workers);

export const encodeJob = ({ forest, rows, codes }: RoundTrip, pool: Pool): Job<Matrix> => ({
  units: rowCount(rows),
  work: () => forest.encode(rows, { ...quiet, pool }),
  check: (result) => ensureSame(result, codes, 'the same codes from every run'),
  warmUp: () => forest.encode(fewOf(rows, pool), { ...quiet, pool }),
});

const decodeJob = ({ forest, codes, decoded }: RoundTrip, pool: Pool): Job<Matrix> => ({
  units: rowCount(codes),
  work: () => forest.decode(codes, { ...quiet, pool }),
  check: (result) => ensureSame(result, decoded, 'the same rows from every run'),
  warmUp: () => forest.decode(fewOf(codes, pool), { ...quiet, pool }),
});

const scoreJob = ({ forest, rows }: RoundTrip, pool: Pool): Job<Scores> => ({
  units: rowCount(rows),
  work: () => forest.score(rows, { ...quiet, pool }),
  async check({ scores }) {
    const few = await forest.score(firstRows(rows, CHECKED_ROWS), { ...quiet, pool });
    const isRight =
      scores.length === rowCount(rows) && few.scores.every((score, row) => score === scores[row]);
    ensure(isRight, 'a score for each row, and the same in any batch');
  },
});

function fillJob({ forest, rows }: RoundTrip, pool: Pool): Job<Matrix> {
  const holed = withHoles(rows, 0);
  return {
    units: rowCount(rows),
    work: () => forest.fill(holed, { ...quiet, pool }),
    async check(filled) {
      const few = await forest.fill(firstRows(holed, CHECKED_ROWS), { ...quiet, pool });
      ensureSame(firstRows(filled, CHECKED_ROWS), few, 'the same cells in any batch');
    },
  };
}

export const JOBS = { encode: encodeJob, decode: decodeJob, score: scoreJob, fill: fillJob };
export type Route = keyof typeof JOBS;
export const CODINGS = ['encode', 'decode'] as const;
export type Coding = (typeof CODINGS)[number];

/** One job for each of OPERATIONS, in that order. */
export const allJobs = (rows: Matrix, trees: number, trip: RoundTrip, pool: Pool): Job[] => [
  trainJob(rows, { trees, sample: 0, pool }),
  encodeJob(trip, pool),
  decodeJob(trip, pool),
];

/** Each call takes the next batch, since one batch over and over would find its paths in the cache. */
export function batchesJob(trip: RoundTrip, coding: Coding, batchRows: number, pool: Pool): Job<Matrix> {
  const batches = Math.floor(rowCount(trip.rows) / batchRows);
  const [inputs, outputs] = coding === 'encode' ? [trip.rows, trip.codes] : [trip.codes, trip.decoded];
  let batch = 0;
  return {
    units: 1,
    work: () => trip.forest[coding](takeRows(inputs, batchRows, batch * batchRows), { ...quiet, pool }),
    check(result) {
      ensureSame(result, takeRows(outputs, batchRows, batch * batchRows), 'the same result in any batch');
      batch = (batch + 1) % batches;
    },
  };
}
