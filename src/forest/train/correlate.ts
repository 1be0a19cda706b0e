/** Measures how a model's features go together, at a cost that does not grow with the square of a wide row. */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import type { Correlations, Panels } from '../../engine/native.js';
import { sampleOf } from '../../engine/tasks/sample.js';
import type { Features } from '../../model/parts/estimators.js';
import { splitEvenly } from '../../pool/ranges.js';
import { allocate } from '../../runtime/memory.js';
import type { Context } from '../context.js';

const PANEL_WIDTH = 16;
/** Up to 4,096 features, all pairs are measured. Past that, those within blocks of neighbours. */
const MOST_PAIRS = 2 ** 24;
const LEAST_BLOCK = 64;
/** Products for each training row, which cost less than growing a few hundred trees on it. */
const PRODUCTS_PER_ROW = 2 ** 19;
const SAMPLE_ROWS = { least: 256, most: 16_384 };
const SHARD_CELLS = 2 ** 22;

export type Described = Features & { domain: Uint8Array };

const wholePanels = (features: number): number => Math.ceil(features / PANEL_WIDTH) * PANEL_WIDTH;

export async function standardise(
  matrix: Matrix,
  features: Described,
  { pool, signal }: Context,
): Promise<Panels> {
  const rows = rowCount(matrix);
  const panels = allocate('float32', rows * wholePanels(features.featureLabel.length));
  const ranges = splitEvenly(rows, Math.max(pool.workers, panels.length / SHARD_CELLS));
  const shards = ranges.map((range) => ({ ...features, ...range, rows, panels, values: matrix.data }));
  await pool.run('standardise', shards, { signal });
  return { rows, panels };
}

export async function correlate(
  matrix: Matrix,
  features: Described,
  context: Context,
): Promise<Correlations> {
  const count = Math.max(features.featureLabel.length, 1);
  const blocks = Math.ceil(count / Math.max(MOST_PAIRS / count, LEAST_BLOCK));
  const blockSize = wholePanels(count / blocks);
  const affordable = Math.floor((rowCount(matrix) * PRODUCTS_PER_ROW) / (count * blockSize));
  const sample = sampleOf(matrix, Math.min(Math.max(affordable, SAMPLE_ROWS.least), SAMPLE_ROWS.most));
  const panels = await standardise(sample, features, context);
  const correlations = { blockSize, correlations: allocate('float32', count * blockSize) };
  // The first panels of a block have the most to do, so the shards are many and small.
  const ranges = splitEvenly(
    wholePanels(features.featureLabel.length) / PANEL_WIDTH,
    16 * context.pool.workers,
  );
  const shards = ranges.map((range) => ({ ...features, ...panels, ...correlations, ...range }));
  await context.pool.run('correlate', shards, { signal: context.signal });
  return correlations;
}
