/** How unusual each row is, and why. */
import { type Ids, type Matrix, rowCount } from '../../data/rows/matrix.js';
import { type Cell, cellOf } from '../../data/rows/table.js';
import { planEvenly } from '../../engine/plan.js';
import { score, scoredRowCost } from '../../engine/tasks/score.js';
import { EforestError, type OnWarning } from '../../errors.js';
import type { Model } from '../../model/model.js';
import { countBelow } from '../../model/parts/binning.js';
import { BLAMED_COLUMNS, type Scorer } from '../../model/parts/scorer.js';
import { allocate, share } from '../../runtime/memory.js';
import { counted } from '../../wording.js';

import type { InputWarnings } from '../codec/input-warnings.js';
import { cellAt } from '../columns.js';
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
): Promise<Scores> {
  const rows = rowCount(batch);
  const { sizes, picking, columnList } = prepared;
  const [blamed, expected] = [
    allocate('int32', rows * BLAMED_COLUMNS),
    allocate('float64', rows * BLAMED_COLUMNS),
  ];
  const job = {
    picking,
    scorer,
    sizes,
    values: share(batch.data),
    scores: allocate('float64', rows),
    blamed,
    expected,
  };
  const plan = planEvenly(rows, scoredRowCost(sizes.columns), context.pool, {
    most: Math.ceil(TILE_CELLS / sizes.columns),
  });
  inputWarnings.add(batch, listed(await run(score, job, plan, context, tracking(context, rows))));

  const blame = Array.from(job.scores, (_, row) => {
    const worst: Blame[] = [];
    for (let at = row * BLAMED_COLUMNS; at < (row + 1) * BLAMED_COLUMNS; at++) {
      const column = columnList[blamed[at]!];
      if (column === undefined) continue;
      const [seen, usual] = [cellAt(batch, row, blamed[at]!), cellOf(column, expected[at]!)];
      if (seen !== usual) worst.push({ column: column.name, seen, expected: usual });
    }
    return worst;
  });
  const scores = [...job.scores];
  const { sampleScores } = scorer;
  const percentiles = scores.map((own) => (100 * countBelow(sampleScores, own)) / sampleScores.length);
  return { scores, percentiles, blame, ...(batch.ids && { ids: batch.ids }) };
}
