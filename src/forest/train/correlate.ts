/** Measures how a model's features go together, at a cost that does not grow with the square of a wide row. */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import type { Correlations, Panels } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import * as tasks from '../../engine/tasks/estimators.js';
import type { Features } from '../../model/parts/estimators.js';
import { allocate } from '../../runtime/memory.js';
import { type Context, run } from '../context.js';
import { sampleOf } from './sample.js';

const PANEL_WIDTH = 16;
/** Up to 4,096 features, all pairs are measured. Past that, those within blocks of neighbours. */
const MOST_PAIRS = 2 ** 24;
const LEAST_BLOCK = 64;
/** Products for each training row, which cost less than growing a few hundred trees on it. */
const PRODUCTS_PER_ROW = 2 ** 19;
const SAMPLE_ROWS = { least: 256, most: 16_384 };

const wholePanels = (features: number): number => Math.ceil(features / PANEL_WIDTH) * PANEL_WIDTH;

export async function standardise(matrix: Matrix, features: Features, context: Context): Promise<Panels> {
  const rows = rowCount(matrix);
  const width = wholePanels(features.featureLabel.length);
  const panels = { rows, data: allocate('float32', rows * width) };
  await run(
    tasks.standardise,
    { features, values: matrix.data, panels },
    planEvenly(rows, width * COST.cell, context.pool),
    context,
  );
  return panels;
}

export async function correlate(matrix: Matrix, features: Features, context: Context): Promise<Correlations> {
  const count = Math.max(features.featureLabel.length, 1);
  const blocks = Math.ceil(count / Math.max(MOST_PAIRS / count, LEAST_BLOCK));
  const blockSize = wholePanels(count / blocks);
  const affordable = Math.floor((rowCount(matrix) * PRODUCTS_PER_ROW) / (count * blockSize));
  const sample = await sampleOf(
    matrix,
    Math.min(Math.max(affordable, SAMPLE_ROWS.least), SAMPLE_ROWS.most),
    context,
  );
  const panels = await standardise(sample, features, context);
  const correlations = { blockSize, data: allocate('float32', count * blockSize) };
  // The first panels of a block have the most to do, so the tiles are many and small.
  const panelCost = (panels.rows * PANEL_WIDTH * blockSize * COST.product) / 2;
  const plan = planEvenly(wholePanels(features.featureLabel.length) / PANEL_WIDTH, panelCost, context.pool, {
    rounds: 16,
  });
  await run(tasks.correlate, { features, panels, correlations }, plan, context);
  return correlations;
}
