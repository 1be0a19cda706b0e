/** Learns the scorer from a sample of the training rows. */
import { type Matrix, widthOf } from '../../data/rows/matrix.js';
import { native, type Picking } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { growScorer, measure, SCORER_TREES, scoredRowCost } from '../../engine/tasks/score.js';
import type { Scorer } from '../../model/parts/scorer.js';
import { grownTrees } from '../../model/trees/grown.js';
import { allocate, concatenate, share, sliceBytes } from '../../runtime/memory.js';
import { type BatchContext, run } from '../context.js';
import { sampleOf } from './sample.js';
import { binUnsupervised } from './training-bins.js';

const SAMPLE = { cells: 2 ** 18, leastRows: 512, mostRows: 8192 };

export async function learnScorer(
  matrix: Matrix,
  picking: Picking,
  seed: number,
  context: BatchContext,
): Promise<Scorer> {
  const columns = widthOf(matrix);
  const wanted = Math.min(SAMPLE.mostRows, Math.max(SAMPLE.leastRows, Math.floor(SAMPLE.cells / columns)));
  const sample = await sampleOf(matrix, wanted, context);
  const { rows: binned } = await binUnsupervised(sample, picking, context);
  const { rows } = binned.bins;

  const runs = await run(
    growScorer,
    { ...binned, seed },
    planEvenly(SCORER_TREES, rows * COST.trip, context.pool, { unit: 8 }),
    context,
  );
  const joined = (name: 'leaves' | 'rowsBeforeLeaf') =>
    concatenate(
      'uint32',
      runs.map((trees) => trees[name]),
    );
  const nodes = sliceBytes(
    concatenate(
      'uint8',
      runs.map((trees) => trees.nodes),
    ),
    0,
  );
  const scorer = { trees: grownTrees(joined('leaves'), nodes), rowsBeforeLeaf: joined('rowsBeforeLeaf') };

  const measures = { depth: allocate('float64', rows), rarity: allocate('float64', rows) };
  await run(
    measure,
    { picking, scorer, values: sample.data, bins: binned.bins, ...measures },
    planEvenly(rows, scoredRowCost(columns), context.pool),
    context,
  );
  const { depthScale, sampleScores } = native().calibrateScorer(measures);
  return { ...scorer, depthScale: share(depthScale), sampleScores: share(sampleScores) };
}
