/** Learns the predictors. native/core/predict/predictors.h says what they are. */
import { type Matrix, rowCount, widthOf } from '../../data/rows/matrix.js';
import type { GradedRows, Grading, Learning, Picking, Predicting } from '../../engine/native.js';
import { COST, planEvenly, planOneTile } from '../../engine/plan.js';
import { filledRowCost } from '../../engine/tasks/fill.js';
import * as tasks from '../../engine/tasks/predictors.js';
import { scoredRowCost } from '../../engine/tasks/score.js';
import type { Model } from '../../model/model.js';
import { startsOf } from '../../model/parts/binning.js';
import {
  FOLDS,
  featureCountOf,
  NUMBERS_IN,
  type Predictors,
  type Profiles,
  TREE_INPUTS,
} from '../../model/parts/predictors.js';
import { allocate, concatenate, share } from '../../runtime/memory.js';
import { type BatchContext, run } from '../context.js';
import { sampleOf, within } from '../train/sample.js';
import { learnProfiles } from './profiles.js';

const LEARNT = { cells: 2 ** 26, leastRows: 1024 };
/** What all trees together may have, in rows that they learn from and in 16-bit words. */
const TREES = { rows: 2 ** 24, words: 2 ** 21, leastRows: 256, mostWords: 60_000 };
const GAUSSIAN = { entries: 2 ** 20, leastBlock: 64, rows: 2 ** 16, stepsWithHoles: 5, mostShards: 16 };
/** With more rows than this for each feature, no row shows in the Gaussian. */
const ROWS_PER_FEATURE = 64;
/** Where rows have holes, each step fills about so many cells at most. */
const FILLED_CELLS = 2 ** 19;
/** With this share of holes, the trees fill them better than the Gaussian did, and are grown again. */
const MANY_HOLES = 0.02;
const MOST_REFILLED_COLUMNS = 256;
const CALIBRATED = { cells: 2 ** 20, leastRows: 256, mostRows: 8192 };

/** Fewer where each is large or they are many, since a row's time goes with their count. */
function treesFor(columns: number, rows: number): number {
  if (columns <= 64) return rows <= 2 ** 14 ? 32 : 16;
  return columns <= 256 ? 16 : columns <= 4096 ? 8 : FOLDS;
}

/** Blocks of neighbouring columns, as few as keep their matrices within bounds and within what the rows can tell. */
function blocksOf(gaussianStart: Uint32Array, rows: number): Pick<Predictors, 'blockStart' | 'entryStart'> {
  const features = gaussianStart.at(-1)!;
  const most = within(GAUSSIAN.entries / features, 8, Math.max(2 * rows, GAUSSIAN.leastBlock));
  const even = features / Math.ceil(features / most);
  const starts = [0];
  for (let c = 1; c < gaussianStart.length - 1; c++) {
    if (gaussianStart[c]! - gaussianStart[starts.at(-1)!]! >= even && gaussianStart[c]! < features)
      starts.push(c);
  }
  const blockStart = share(Uint32Array.from([...starts, gaussianStart.length - 1]));
  const entries = starts.map((c, block) => (gaussianStart[blockStart[block + 1]!]! - gaussianStart[c]!) ** 2);
  return { blockStart, entryStart: startsOf(entries) };
}

/** Its trees have no words, and its Gaussian has independent features. */
function blankPredictors(profiles: Profiles, rows: number, distinctRows: number): Predictors {
  const columns = profiles.roles.length;
  const gaussianStart = startsOf(Array.from(profiles.roles, (_, c) => featureCountOf(profiles, c)));
  const { blockStart, entryStart } = blocksOf(gaussianStart, rows);
  const fits = distinctRows >= ROWS_PER_FEATURE * Math.sqrt(entryStart[1]!) ? 1 : FOLDS;
  const precisions = allocate('float32', fits * entryStart.at(-1)!);
  for (let fit = 0; fit < fits; fit++) {
    for (const [block, end] of entryStart.subarray(1).entries()) {
      const step = Math.sqrt(end - entryStart[block]!) + 1;
      for (let at = entryStart[block]!; at < end; at += step) precisions[fit * entryStart.at(-1)! + at] = 1;
    }
  }
  return {
    predictorCounts: share(Uint32Array.of(rows, treesFor(columns, rows), fits)),
    ...profiles,
    gaussianStart,
    blockStart,
    entryStart,
    gaussianMeans: allocate('float32', fits * gaussianStart.at(-1)!),
    gaussianVariances: allocate('float32', fits * gaussianStart.at(-1)!).fill(1),
    precisions,
    treeInputs: allocate('uint32', columns * TREE_INPUTS),
    treeStart: allocate('uint32', columns * treesFor(columns, rows) + 1),
    predictingTrees: allocate('uint16', 0),
    columnErrors: allocate('float32', fits * columns * NUMBERS_IN.errors),
    measureScales: allocate('float64', NUMBERS_IN.scales),
    usualScores: allocate('float64', 0),
  };
}

async function fitGaussian(job: Grading, holeShare: number, context: BatchContext): Promise<Learning> {
  const { blockStart, entryStart, gaussianStart, predictorCounts } = job.model.predictors;
  const [blocks, entries, fits] = [blockStart.length - 1, entryStart.at(-1)!, predictorCounts[2]!];
  const allRows = Math.min(job.graded.folds.length, GAUSSIAN.rows);
  const shards = FOLDS * within((allRows * entries) / blocks / 2 ** 30, 1, GAUSSIAN.mostShards / FOLDS);
  const moments = {
    shards,
    products: allocate('float32', shards * entries),
    sums: allocate('float32', shards * gaussianStart.at(-1)!),
    counts: allocate('float32', shards * blocks),
  };
  const learning = { ...job, moments };
  for (
    let step = holeShare >= MANY_HOLES ? GAUSSIAN.stepsWithHoles : holeShare > 0 ? 2 : 1;
    step > 0;
    step--
  ) {
    const rows =
      step > 1
        ? within(FILLED_CELLS / job.graded.columns, Math.min(allRows, LEARNT.leastRows), allRows)
        : allRows;
    const shardCost = (rows / shards) * (entries / blocks) * COST.product;
    await run(
      tasks.sumMoments,
      { ...learning, rows },
      planEvenly(blocks * shards, shardCost, context.pool),
      context,
    );
    const fitCost = (entries / blocks) ** 1.5 * COST.product;
    await run(tasks.fitGaussian, learning, planEvenly(blocks * fits, fitCost, context.pool), context);
  }
  return learning;
}

async function growTrees(job: Learning, seed: number, context: BatchContext): Promise<Predictors> {
  const { predictors } = job.model;
  const { columns, folds } = job.graded;
  const trees = predictors.predictorCounts[1]!;
  const treeRows = Math.max(Math.floor(TREES.rows / (columns * trees)), TREES.leastRows);
  const words = columns <= 256 ? TREES.words : TREES.words / 2;
  const growth = { seed, treeRows, treeWords: within(words / (columns * trees), 0, TREES.mostWords) };
  const columnCost = trees * Math.min(treeRows, folds.length) * COST.predictingRow;
  const plan = planEvenly(columns, columnCost, context.pool, { rounds: 8 });
  const grown = (await run(tasks.growTrees, { ...job, ...growth }, plan, context)).flat();
  return {
    ...predictors,
    treeStart: startsOf(
      concatenate(
        'uint32',
        grown.map(({ sizes }) => sizes),
      ),
    ),
    predictingTrees: concatenate(
      'uint16',
      grown.map(({ words }) => words),
    ),
  };
}

async function calibrate(model: Predicting, rows: Matrix, context: BatchContext): Promise<Float64Array> {
  const columns = widthOf(rows);
  const count = Math.min(
    rowCount(rows),
    within(CALIBRATED.cells / columns, CALIBRATED.leastRows, CALIBRATED.mostRows),
  );
  const job = {
    model,
    values: rows.data,
    evidence: allocate('float32', count * columns * NUMBERS_IN.evidence),
  };
  await run(tasks.weigh, job, planEvenly(count, scoredRowCost(columns), context.pool), context);
  const [scores] = await run(tasks.calibrate, job, planOneTile(job.evidence.length * COST.cell), context);
  return share(scores!);
}

/** The matrix must lie in shared memory. */
export async function learnPredictors(
  matrix: Matrix,
  { schema, training, picking }: Pick<Model, 'schema' | 'training'> & { picking: Picking },
  mostRows: number,
  context: BatchContext,
): Promise<Predictors> {
  const columns = widthOf(matrix);
  const affordable = Math.max(Math.floor(LEARNT.cells / columns), LEARNT.leastRows);
  const rows = await sampleOf(matrix, Math.min(mostRows, affordable), context);
  const count = rowCount(rows);
  const profiles = await learnProfiles(rows, schema, picking, context);

  const grades = context.leases.bytes(2 * count * columns);
  const graded: GradedRows = {
    columns,
    grades,
    completed: grades,
    hashes: allocate('uint32', count),
    folds: allocate('uint8', count),
  };
  const grading = {
    model: { ...picking, predictors: blankPredictors(profiles, count, Number.POSITIVE_INFINITY) },
    values: rows.data,
    graded,
  };
  const byRows = planEvenly(count, columns * COST.cell, context.pool, { unit: 32 });
  const holes = (await run(tasks.grade, grading, byRows, context)).reduce((sum, more) => sum + more);
  const holeShare = holes / (count * columns);
  const [distinct] = await run(tasks.assignFolds, grading, planOneTile(count * COST.key), context);

  const model = {
    ...picking,
    predictors: blankPredictors(profiles, count, Math.min(distinct!, GAUSSIAN.rows)),
  };
  if (holes > 0) graded.completed = context.leases.bytes(grades.byteLength);
  const learning = await fitGaussian({ ...grading, model }, holeShare, context);
  if (holes > 0) await run(tasks.complete, learning, byRows, context);
  const learnTrees = async (): Promise<Predictors> => {
    const predictors = await growTrees(learning, training.seed, context);
    return { ...predictors, usualScores: await calibrate({ ...picking, predictors }, rows, context) };
  };
  const predictors = await learnTrees();
  if (holeShare < MANY_HOLES || columns > MOST_REFILLED_COLUMNS) return predictors;
  const refilling = planEvenly(count, filledRowCost(columns), context.pool, { unit: 32 });
  await run(tasks.refill, { ...grading, model: { ...picking, predictors } }, refilling, context);
  return learnTrees();
}
