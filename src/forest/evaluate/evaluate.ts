/** Measures how well rows survive encoding and decoding. */

import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { addSums, compare, type ErrorSums, emptySums } from '../../engine/tasks/compare.js';
import { EforestError } from '../../errors.js';
import { LOST, storageOf } from '../../model/model.js';
import { splitEvenly } from '../../pool/ranges.js';
import { bytesPer } from '../../runtime/dtype.js';

import { shown } from '../../wording.js';
import { decodeBatch, resolveValue, type Value } from '../codec/decode.js';
import { type Codes, encodeBatch } from '../codec/encode.js';
import type { InputWarnings } from '../codec/input-warnings.js';
import type { BatchContext, WorkOptions } from '../context.js';
import type { PreparedModel } from '../prepared-model.js';
import { frameOf, type Metrics, metricsOf } from './metrics.js';

export interface EvaluateOptions extends WorkOptions {
  value?: Value | undefined;
  /** The share of the trees to decode with, above 0 and at most 1. The others count as lost. */
  keep?: number | undefined;
  /** Shown each batch, and what came back of it. */
  onBatch?: ((originals: Matrix, decoded: Matrix) => void) | undefined;
}

export interface Evaluation extends Metrics {
  rows: number;
  /** Those that were decoded with. */
  trees: number;
  codeBytes: number;
  rowBytes: number;
  value: Value;
}

/** Fixed, so that sums are taken in one order on any number of workers. */
const TILE_CELLS = 2 ** 20;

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

function loseEntries({ data, shape }: Codes, trees: readonly number[], lost: number): void {
  for (let at = 0; at < data.length; at += shape[1]!) for (const tree of trees) data[at + tree] = lost;
}

/** `overRows` calls its argument on each batch. */
export async function evaluateBatches(
  prepared: PreparedModel,
  options: EvaluateOptions,
  overRows: (
    use: (batch: Matrix, inputWarnings: InputWarnings, context: BatchContext) => Promise<ErrorSums[]>,
  ) => AsyncIterable<ErrorSums[]>,
): Promise<Evaluation> {
  const { model } = prepared;
  const { columns } = prepared.sizes;
  const value = resolveValue(model, options.value);
  const { dropped, kept } = treesToDrop(model.trees.leaves, options.keep);
  const frame = frameOf(prepared);
  let rows = 0;
  const comparisons = overRows(async (batch, inputWarnings, context) => {
    const shared =
      batch.data.buffer instanceof SharedArrayBuffer
        ? batch
        : { ...batch, data: context.leases.share(batch.data) };
    const codes = await encodeBatch(prepared, shared, inputWarnings, { ...context, onProgress: undefined });
    loseEntries(codes, dropped, LOST[model.codeType]);
    const decoded = await decodeBatch(prepared, codes, { value, firstRow: rows }, context);
    options.onBatch?.(batch, decoded);
    rows += rowCount(batch);
    const tiles = splitEvenly(rowCount(batch), batch.data.length / TILE_CELLS);
    return context.pool.run(compare, { ...frame, values: shared.data, decoded: decoded.data }, tiles, {
      signal: context.signal,
    });
  });
  const sums = emptySums(columns);
  for await (const parts of comparisons) for (const part of parts) addSums(sums, part);
  return {
    rows,
    trees: kept,
    codeBytes: kept * bytesPer(model.codeType),
    rowBytes: columns * bytesPer(storageOf(model.schema).dtype),
    value,
    ...metricsOf(prepared, sums, frame, rows),
  };
}
