/** Grows a compact forest: one tree, and so one byte of the code, for each group of related columns. */
import type { Matrix } from '../../data/rows/matrix.js';
import { COST, planEvenly, planOneTile } from '../../engine/plan.js';
import * as tasks from '../../engine/tasks/estimators.js';

import { MAX_LEAVES, type Model } from '../../model/model.js';

import { blankCodebook, MAX_COMPACT_LEAVES } from '../../model/parts/estimators.js';
import { chooseFeatures } from '../../model/parts/features.js';

import { allocate } from '../../runtime/memory.js';
import { allSettled } from '../../runtime/signals.js';
import { type BatchContext, run, tracking } from '../context.js';
import { correlate, standardise } from './correlate.js';
import { type Grown, gatherTrees, slotsFor } from './grow.js';
import { sampleOf } from './sample.js';
import { binRows } from './training-bins.js';

/** A tree has few leaves, so more rows than this would not change it much. */
const SAMPLE = { rows: 2 ** 18, cells: 2 ** 26, leastRows: 1024 };
const GROUPING_EFFORT = { perRow: 4000, least: 1e7, most: 4e8 };

export async function growCompact(
  matrix: Matrix,
  { schema, training, binning, tallies }: Pick<Model, 'schema' | 'training' | 'binning' | 'tallies'>,
  trees: number,
  context: BatchContext,
): Promise<Grown & Pick<Model, 'estimator'>> {
  const { features, importance } = chooseFeatures(binning, tallies, training.rows, schema.kind === 'matrix');

  const codebook = blankCodebook(features, trees);
  const effort = Math.min(
    Math.max(GROUPING_EFFORT.perRow * training.rows, GROUPING_EFFORT.least),
    GROUPING_EFFORT.most,
  );
  const groups = {
    starts: allocate('uint32', trees + 1),
    members: allocate('uint32', binning.domain.length),
  };
  const grouping = {
    groups,
    codebook,
    correlations: await correlate(matrix, features, context),
    importance,
    trees,
    effort,
  };

  const affordable = Math.min(
    SAMPLE.rows,
    Math.floor(SAMPLE.cells / Math.max(importance.length, binning.domain.length)),
  );
  const sample = await sampleOf(matrix, Math.max(affordable, SAMPLE.leastRows), context);
  const [, bins, panels] = await allSettled([
    run(
      tasks.groupColumns,
      grouping,
      planOneTile(Math.min(effort, importance.length * COST.relatedColumn)),
      context,
    ),
    binRows(sample, binning, context),
    standardise(sample, features, context),
  ]);
  const forest = {
    growth: {
      trees,
      bins,
      panels,
      importance,
      binCount: binning.binCount,
      missingRows: binning.missingRows,
      maxDepth: training.maxDepth ?? MAX_LEAVES,
      minLeaf: training.minLeaf,
      leafOfRow: allocate('uint8', trees * panels.rows),
    },
    codebook,
    groups,
    slots: slotsFor(0, trees, MAX_COMPACT_LEAVES, context.leases),
  };
  const treeCost = bins.rows * (COST.randomRow + (bins.columns / trees) * COST.key);
  const plan = planEvenly(trees, treeCost, context.pool, { most: 1 });
  await run(tasks.growCompact, forest, plan, context, tracking(context, trees));
  await run(tasks.fitCorrections, forest, plan, context);
  return { ...(await gatherTrees([forest.slots], context)), estimator: { kind: 'compact', ...codebook } };
}
