/** Learns what `refined` values need: each feature's neighbours, and then the adviser. */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { layoutOf } from '../../engine/bins.js';
import { sampleOf } from '../../engine/tasks/sample.js';
import { LOST, type Model } from '../../model/model.js';
import { blankRefinement, CLUES, type Refinement } from '../../model/parts/estimators.js';
import { chooseFeatures } from '../../model/parts/features.js';
import { sizeOf, splitEvenly } from '../../pool/ranges.js';
import { allocate } from '../../runtime/memory.js';
import { pickingOf } from '../codec/decode.js';
import { type Codes, encodeBatch } from '../codec/encode.js';
import { InputWarnings } from '../codec/input-warnings.js';
import type { Context } from '../context.js';
import { Prepared } from '../prepared-model.js';
import { correlate } from './correlate.js';

/** The adviser learns from at most so many rows, cells, and trips of a row down a tree. */
const PRACTICE = { rows: 4096, cells: 2 ** 20, trips: 2 ** 22, leastRows: 32 };
const MOST_LESSONS_PER_ROW = 48;
const LESSON_FLOATS = CLUES + 3;
const FEWEST_KEPT_TREES = 4;

/** Half of the rows lose more and more of their code, so that the adviser also knows wide boxes. */
function loseEntries({ data, shape }: Codes, lost: number): void {
  const [rows, trees] = shape as [number, number];
  const halvings = Math.max(1, 31 - Math.clz32(trees / FEWEST_KEPT_TREES));
  for (let row = 1; row < rows; row += 2) {
    const kept = Math.ceil(trees / 2 ** (1 + (Math.floor(row / 6) % halvings)));
    data.fill(lost, row * trees + kept, (row + 1) * trees);
  }
}

async function teachAdviser(
  model: Model,
  matrix: Matrix,
  refinement: Refinement,
  importance: Float32Array,
  context: Context,
): Promise<void> {
  const { pool, signal } = context;
  const prepared = new Prepared(model);
  const { columns, trees, binBytes } = prepared;
  const affordable = Math.min(PRACTICE.rows, PRACTICE.cells / columns, PRACTICE.trips / trees);
  const sample = sampleOf(matrix, Math.max(Math.floor(affordable), PRACTICE.leastRows));
  const rows = rowCount(sample);
  const codes = await encodeBatch(prepared, sample, new InputWarnings(model), {
    ...context,
    onProgress: undefined,
  });
  loseEntries(codes, LOST[model.codeType]);

  const perRow = Math.min(2 * columns, MOST_LESSONS_PER_ROW);
  const lessons = allocate('float32', rows * perRow * LESSON_FLOATS);
  const { seed } = model.training;
  const shards = splitEvenly(rows, Math.max(pool.workers, sample.data.length / 2 ** 20)).map((range) => ({
    ...pickingOf(prepared, 'mean'),
    ...refinement,
    ...layoutOf(sizeOf(range), columns, binBytes),
    ...prepared.treeRun({ begin: 0, end: trees }, sliceRows(codes, range.begin, range.end).data),
    values: sliceRows(sample, range.begin, range.end).data,
    lessons: lessons.subarray(range.begin * perRow * LESSON_FLOATS),
    firstRow: range.begin,
    perRow,
    importance,
    seed,
  }));
  await pool.run('drawLessons', shards, { signal });
  await pool.run('teach', [{ lessons, perRow, seed, adviser: refinement.adviser, trust: refinement.trust }], {
    signal,
  });
}

/** The matrix is the model's training rows, in shared memory. */
export async function learnRefinement(model: Model, matrix: Matrix, context: Context): Promise<Refinement> {
  const { pool, signal } = context;
  const { binning, tallies, schema, training } = model;
  const { features, importance } = chooseFeatures(binning, tallies, training.rows, schema.kind === 'matrix');
  const described = { ...features, domain: binning.domain };
  const refinement = blankRefinement(features);
  const correlations = await correlate(matrix, described, context);
  const ranges = splitEvenly(binning.domain.length, 2 * pool.workers);
  await pool.run(
    'relate',
    ranges.map((range) => ({ ...described, ...refinement, ...correlations, ...range })),
    { signal },
  );
  await teachAdviser(model, matrix, refinement, importance, context);
  return refinement;
}
