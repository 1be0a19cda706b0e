/** Scores, rules, evaluation and repair, each as a job for the library and as a call of the command. */
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Matrix, type Pool, write } from '../../src/index.js';
import { takeRows } from '../data.js';
import { ensure, quiet, type RoundTrip, scoreJob } from '../jobs.js';
import type { Job } from '../measure.js';
import { drawEntries, replaceEntries } from '../paper/experiments/corrupt-codes.js';
import type { CommandJob } from './commands.js';

export interface Operation {
  /** As many as take one worker some seconds. */
  rows: number;
  inputOf(trip: RoundTrip): Matrix;
  job(trip: RoundTrip, input: Matrix, pool: Pool): Job;
  args(model: string, input: string): string[];
}

const WRONG_SHARE = 0.05;
const TINY_ROWS = 2;

/** A job whose result must answer each row of its input. */
const rowByRow = <Result>(
  input: Matrix,
  work: () => Promise<Result>,
  count: (result: Result) => number,
): Job<Result> => ({
  units: rowCount(input),
  work,
  check: (result) => ensure(count(result) === rowCount(input), 'a result for each row'),
});

export const OPERATIONS = {
  score: {
    rows: 40_000,
    inputOf: ({ rows }) => rows,
    job: (trip, _, pool) => scoreJob(trip, pool),
    args: (model, rows) => ['score', model, rows],
  },
  rules: {
    rows: 2000,
    inputOf: ({ codes }) => codes,
    job: ({ forest }, codes, pool) =>
      rowByRow(
        codes,
        () => forest.rules(codes, { ...quiet, pool }),
        (rules) => rules.length,
      ),
    args: (model, codes) => ['rules', model, codes],
  },
  evaluate: {
    rows: 30_000,
    inputOf: ({ rows }) => rows,
    job: ({ forest }, rows, pool) =>
      rowByRow(
        rows,
        () => forest.evaluate(rows, { ...quiet, pool }),
        (evaluation) => evaluation.rows,
      ),
    args: (model, rows) => ['evaluate', model, rows],
  },
  repair: {
    rows: 4000,
    inputOf: ({ forest, codes }) =>
      replaceEntries(codes, drawEntries(codes, WRONG_SHARE, 1), forest.info.leaves),
    job: ({ forest }, codes, pool) =>
      rowByRow(codes, () => forest.decode(codes, { ...quiet, pool, repair: true }), rowCount),
    args: (model, codes) => ['decode', model, codes, '--repair', '--format', 'npy'],
  },
} satisfies Record<string, Operation>;

/** Writes the model, the input and its first rows into the folder. */
export async function commandJobOf(
  name: string,
  { args }: Operation,
  { forest }: RoundTrip,
  input: Matrix,
  folder: string,
): Promise<CommandJob> {
  const [model, whole, tiny] = [
    join(folder, 'model.eforest'),
    join(folder, 'whole.npy'),
    join(folder, 'tiny.npy'),
  ];
  await forest.save(model);
  await write(whole, input);
  await write(tiny, takeRows(input, TINY_ROWS));
  return { name, whole: args(model, whole), tiny: args(model, tiny) };
}
