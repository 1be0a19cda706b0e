/** How unusual each row is, and why. */
import { type Ids, type Matrix, rowCount } from '../../data/rows/matrix.js';
import { type Cell, type Column, cellOf, type Table } from '../../data/rows/table.js';
import { planEvenly } from '../../engine/plan.js';
import { score, scoredRowCost } from '../../engine/tasks/score.js';
import { EforestError, type OnWarning } from '../../errors.js';
import type { Model } from '../../model/model.js';
import { BLAMED_COLUMNS, type Scorer } from '../../model/parts/scorer.js';
import type { Range } from '../../pool/ranges.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { allocate, share } from '../../runtime/memory.js';
import { counted } from '../../wording.js';
import type { InputWarnings } from '../codec/input-warnings.js';
import { type Context, listed, run, tracking } from '../context.js';
import type { PreparedModel } from '../prepared-model.js';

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

/** Its arrays lie in shared memory. */
export interface ScoredBatch {
  /** The rows' own, so with any labels that the model has not seen. */
  columns: readonly Column[];
  values: TypedArray;
  scores: Float64Array;
  percentiles: Float64Array;
  /** For each row, BLAMED_COLUMNS columns or -1, and the value that was expected of each. */
  blamed: Int32Array;
  expected: Float64Array;
}

const LEAST_TRAINING_ROWS = 100;
/** Bounds a tile's scratch memory. */
const TILE_CELLS = 2 ** 18;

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
  prepared: PreparedModel,
  scorer: Scorer,
  batch: Matrix,
  inputWarnings: InputWarnings,
  context: Context,
): Promise<ScoredBatch> {
  const rows = rowCount(batch);
  const { sizes, picking } = prepared;
  const arrays = {
    values: share(batch.data),
    scores: allocate('float64', rows),
    percentiles: allocate('float64', rows),
    blamed: allocate('int32', rows * BLAMED_COLUMNS),
    expected: allocate('float64', rows * BLAMED_COLUMNS),
  };
  const plan = planEvenly(rows, scoredRowCost(sizes.columns), context.pool, {
    most: Math.ceil(TILE_CELLS / sizes.columns),
  });
  const job = { picking, scorer, sizes, ...arrays };
  inputWarnings.add(batch, listed(await run(score, job, plan, context, tracking(context, rows))));
  const isTable = prepared.model.schema.kind === 'table';
  return { ...arrays, columns: isTable ? (batch as Table).columns : prepared.columnList };
}

export function scoresOf(batch: ScoredBatch, { begin, end }: Range): Scores {
  const { columns, values, blamed, expected } = batch;
  const { scores, percentiles, blame }: Scores = { scores: [], percentiles: [], blame: [] };
  for (let row = begin; row < end; row++) {
    const worst: Blame[] = [];
    for (let at = row * BLAMED_COLUMNS; at < (row + 1) * BLAMED_COLUMNS; at++) {
      if (blamed[at]! < 0) continue;
      const column = columns[blamed[at]!]!;
      const seen = cellOf(column, Number(values[row * columns.length + blamed[at]!]));
      const usual = cellOf(column, expected[at]!);
      if (seen !== usual) worst.push({ column: column.name, seen, expected: usual });
    }
    scores.push(batch.scores[row]!);
    percentiles.push(batch.percentiles[row]!);
    blame.push(worst);
  }
  return { scores, percentiles, blame };
}

export const allScores = (batch: ScoredBatch, ids: Ids | undefined): Scores => ({
  ...scoresOf(batch, { begin: 0, end: batch.scores.length }),
  ...(ids && { ids }),
});
