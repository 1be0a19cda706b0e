/** How unusual each row is, and why. */
import { type Ids, type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { type Cell, cellOf } from '../../data/rows/table.js';
import { EforestError, type OnWarning } from '../../errors.js';
import type { Model } from '../../model/model.js';
import { countBelow } from '../../model/parts/binning.js';
import { BLAMED_COLUMNS, type Scorer } from '../../model/parts/scorer.js';
import { splitEvenly } from '../../pool/ranges.js';
import { share } from '../../runtime/memory.js';
import { counted } from '../../wording.js';
import { pickingOf } from '../codec/decode.js';
import type { InputWarnings } from '../codec/input-warnings.js';
import { cellAt } from '../columns.js';
import { type Context, tracking } from '../context.js';
import type { Prepared } from '../prepared-model.js';

export interface Blame {
  column: string;
  seen: Cell;
  /** What training rows that resemble this one in other columns typically have. */
  expected: Cell;
}

/** Each list has one entry for each row. */
export interface Scores {
  /** Higher is more unusual. Training rows lie around 0, with a standard deviation near 1. */
  scores: number[];
  /** The share of training rows that score lower, from 0 to 100. */
  percentiles: number[];
  /** Up to three columns, the worst first. */
  blame: Blame[][];
  ids?: Ids | undefined;
}

const LEAST_TRAINING_ROWS = 100;
const SHARD_ROWS = 1024;
const SHARD_CELLS = 2 ** 18;

export function scorerOf({ scorer, training }: Model, onWarning: OnWarning): Scorer {
  if (scorer === undefined) {
    throw new EforestError(
      'NO_FEATURE',
      'This model cannot score rows. Make one that can with eforest train.',
    );
  }
  if (training.rows < LEAST_TRAINING_ROWS) {
    const message = `The model saw only ${counted(training.rows, 'row')}, too few to know what is usual. Train on ${LEAST_TRAINING_ROWS} or more.`;
    onWarning({ code: 'WEAK_SCORE', message });
  }
  return scorer;
}

export async function scoreBatch(
  prepared: Prepared,
  scorer: Scorer,
  batch: Matrix,
  inputWarnings: InputWarnings,
  context: Context,
): Promise<Scores> {
  const rows = rowCount(batch);
  const values = { data: share(batch.data), shape: batch.shape };
  const ranges = splitEvenly(rows, Math.max(rows / SHARD_ROWS, batch.data.length / SHARD_CELLS));
  const shards = ranges.map(({ begin, end }) => ({
    ...pickingOf(prepared, 'median'),
    ...scorer,
    values: sliceRows(values, begin, end).data,
  }));
  const progress = tracking(context, rows, (shard) => ranges[shard]!.end - ranges[shard]!.begin);
  const parts = await context.pool.run('score', shards, progress);
  for (const [shard, part] of parts.entries()) inputWarnings.add(batch, ranges[shard]!.begin, part);
  inputWarnings.endBatch(batch);

  const blame = parts.flatMap(({ scores, blamed, expected }, shard) =>
    Array.from(scores, (_, i) =>
      [...blamed.subarray(i * BLAMED_COLUMNS, (i + 1) * BLAMED_COLUMNS)].flatMap((c, place): Blame[] => {
        const column = prepared.columnList[c];
        if (column === undefined) return [];
        const seen = cellAt(batch, ranges[shard]!.begin + i, c);
        const usual = cellOf(column, expected[i * BLAMED_COLUMNS + place]!);
        return seen === usual ? [] : [{ column: column.name, seen, expected: usual }];
      }),
    ),
  );
  const scores = parts.flatMap((part) => [...part.scores]);
  const { sampleScores } = scorer;
  const percentiles = scores.map((score) => (100 * countBelow(sampleScores, score)) / sampleScores.length);
  return { scores, percentiles, blame, ...(batch.ids && { ids: batch.ids }) };
}
