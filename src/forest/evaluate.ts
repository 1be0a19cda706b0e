/** Measures how well rows survive encoding and decoding. */
import { bytesPer } from '../data/dtype.js';
import { type Matrix, rowCount, sliceRows } from '../data/matrix.js';
import { share } from '../data/memory.js';
import { addSums, type ErrorSums, emptySums } from '../engine/compare.js';
import { splitEvenly } from '../engine/ranges.js';
import { EforestError, shown } from '../errors.js';
import { LOST } from '../model/model.js';
import type { Context, WorkOptions } from './context.js';
import { decodeBatch, resolveValue, type Value } from './decode.js';
import { type Codes, encodeBatch } from './encode.js';
import type { Prepared } from './prepared.js';
import { Surprises } from './surprises.js';

export interface EvaluateOptions extends WorkOptions {
  value?: Value | undefined;
  /** The share of the trees to decode with, above 0 and at most 1. The others count as lost. */
  keep?: number | undefined;
}

export interface Evaluation {
  rows: number;
  /** Those that were decoded with. */
  trees: number;
  codeBytes: number;
  rowBytes: number;
  value: Value;
  /** The mean squared error over the values that are present. `null` if there are none. */
  mse: number | null;
  /** 1 minus the mean of max(0, R²) over the columns that vary in these rows. `null` if none does. */
  distortion: number | null;
}

/** Fixed, so that sums are taken in one order on any number of workers. */
const SHARD_CELLS = 2 ** 20;

/** Trees to leave out, spread evenly over those that the model has. */
function treesToDrop(leaves: Uint32Array, keep: unknown = 1): { dropped: number[]; kept: number } {
  if (typeof keep !== 'number' || !(keep > 0 && keep <= 1)) {
    throw new EforestError(
      'BAD_OPTION',
      `Expected a share above 0 and at most 1 for keep, but got ${shown(keep)}.`,
    );
  }
  const intact = [...leaves.keys()].filter((tree) => leaves[tree]! > 0);
  const kept = Math.max(1, Math.round(intact.length * keep));
  const keptBefore = (i: number): number => Math.floor((i * kept) / intact.length);
  return { dropped: intact.filter((_, i) => keptBefore(i) === keptBefore(i + 1)), kept };
}

/** For each column, the median training value and a power of two near one over its training range. */
function frameOf({ model: { binning, tallies }, totals }: Prepared): {
  origin: Float64Array;
  unit: Float64Array;
} {
  const origin = binning.lowest.map((lowest, column) => {
    const [begin, end] = [tallies.tallyStart[column]!, tallies.tallyStart[column + 1]!];
    const half = totals.rowsBefore[column + end]! / 2;
    for (let i = begin; i < end; i++)
      if (totals.rowsBefore[column + i + 1]! >= half) return tallies.tallyMean[i]!;
    return lowest;
  });
  const unit = binning.lowest.map((lowest, column) => {
    const halfRange = binning.highest[column]! / 2 - lowest / 2;
    return halfRange > 1e100 || (halfRange < 1e-100 && halfRange > 1e-300)
      ? 2 ** -Math.ceil(Math.log2(halfRange))
      : 1;
  });
  return { origin: share(origin), unit: share(unit) };
}

function summarise(sums: ErrorSums, unit: Float64Array): Pick<Evaluation, 'mse' | 'distortion'> {
  const cells = sums.present.reduce((all, present) => all + present, 0);
  let mse = 0;
  const fits: number[] = [];
  for (const [column, squaredError] of sums.squaredError.entries()) {
    mse += squaredError / cells / unit[column]! / unit[column]!;
    if (!(sums.least[column]! < sums.greatest[column]!)) continue;
    const spread = sums.squares[column]! - sums.sum[column]! ** 2 / sums.present[column]!;
    fits.push(squaredError === 0 ? 1 : squaredError < spread ? 1 - squaredError / spread : 0);
  }
  const distortion = fits.length > 0 ? 1 - fits.reduce((all, fit) => all + fit, 0) / fits.length : null;
  return { mse: cells > 0 ? mse : null, distortion };
}

function loseEntries({ data, shape }: Codes, trees: readonly number[], lost: number): void {
  for (let at = 0; at < data.length; at += shape[1]!) for (const tree of trees) data[at + tree] = lost;
}

export async function evaluateBatches(
  prepared: Prepared,
  batches: AsyncIterable<Matrix>,
  options: EvaluateOptions,
  context: Context,
): Promise<Evaluation> {
  const { model, columns } = prepared;
  const value = resolveValue(options.value);
  const { dropped, kept } = treesToDrop(model.leaves, options.keep);
  const frame = frameOf(prepared);
  const sums = emptySums(columns);
  const surprises = new Surprises(model);
  for await (const given of batches) {
    const batch = { ...given, data: share(given.data) };
    const firstRow = surprises.rows;
    const codes = await encodeBatch(prepared, batch, surprises, { ...context, onProgress: undefined });
    loseEntries(codes, dropped, LOST[model.codeType]);
    const decoded = await decodeBatch(prepared, codes, { value, firstRow }, context);
    const shards = splitEvenly(rowCount(batch), batch.data.length / SHARD_CELLS).map(({ begin, end }) => ({
      ...frame,
      values: sliceRows(batch, begin, end).data,
      decoded: sliceRows(decoded, begin, end).data,
    }));
    for (const part of await context.pool.run('compare', shards, { signal: context.signal }))
      addSums(sums, part);
  }
  surprises.report(context.onWarning);
  return {
    rows: surprises.rows,
    trees: kept,
    codeBytes: kept * bytesPer(model.codeType),
    rowBytes: columns * bytesPer(model.schema.dtype),
    value,
    ...summarise(sums, frame.unit),
  };
}
