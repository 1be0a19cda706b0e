/** Tries on a few rows whether a compact forest would do better rotated. */
import { toTrainingRows } from '../data/infer/conform.js';
import { type Matrix, rowCount, widthOf } from '../data/rows/matrix.js';
import { Table } from '../data/rows/table.js';
import type { Context } from '../forest/context.js';
import { Forest, train } from '../forest/forest.js';
import { obstacleToRotating } from '../forest/train/compact/rotated.js';
import { sampleOf } from '../forest/train/sample.js';
import type { TrainOptions } from '../forest/train/train.js';
import { dtypeOf } from '../runtime/dtype.js';
import { allocate, copyBytes } from '../runtime/memory.js';

const TRIAL = { cells: 2 ** 22, leastRows: 200, usualRows: 1500, mostRows: 5000, mostColumns: 2 ** 14 };
/** One row in so many is held out. */
const HELD_OUT = 5;

function rowsWhere(sample: Matrix, like: Matrix, isTaken: (row: number) => boolean): Matrix {
  const width = widthOf(sample);
  const rows = Array.from({ length: rowCount(sample) }, (_, row) => row).filter(isTaken);
  const data = allocate(dtypeOf(sample.data), rows.length * width);
  for (const [i, row] of rows.entries())
    copyBytes(sample.data.subarray(row * width, (row + 1) * width), data, i * width * data.BYTES_PER_ELEMENT);
  return like instanceof Table
    ? new Table(like.columns, data as Float64Array)
    : { data, shape: [rows.length, width] };
}

/** The share of the error on held-out rows that rotating would remove, or 0 where that cannot be told quickly. */
export async function gainOfRotating(
  forest: Forest,
  given: Matrix,
  options: TrainOptions & Context,
): Promise<number> {
  const { schema, training, binning, rotation } = Forest.preparedOf(forest).model;
  const { columns, trees: bytes } = forest.info;
  const isSuited = training.rows >= TRIAL.leastRows && columns > 1 && columns <= TRIAL.mostColumns;
  if (
    training.method !== 'compact' ||
    rotation ||
    !isSuited ||
    obstacleToRotating(schema, binning.missingRows)
  )
    return 0;
  const quiet = { pool: options.pool, onWarning() {} };
  const { matrix } = toTrainingRows(given, { ...options, ...quiet });
  const count = Math.min(Math.max(Math.floor(TRIAL.cells / columns), TRIAL.usualRows), TRIAL.mostRows);
  const sample = await sampleOf(matrix, count, quiet);
  const [seen, unseen] = [false, true].map((isHeld) =>
    rowsWhere(sample, matrix, (row) => (row % HELD_OUT === 0) === isHeld),
  );
  const errorWith = async (rotate: boolean): Promise<number> => {
    const { mse, distortion } = await (await train(seen!, { bytes, rotate, sample: 0, ...quiet })).evaluate(
      unseen!,
      quiet,
    );
    return (schema.kind === 'table' ? distortion : mse) ?? 0;
  };
  const plain = await errorWith(false);
  return plain > 0 ? 1 - (await errorWith(true)) / plain : 0;
}
