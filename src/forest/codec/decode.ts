/** codes → boxes → rows */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { checkRowShape } from '../../data/rows/schema.js';
import { type Column, Table } from '../../data/rows/table.js';
import { boxesBytes, layoutOf } from '../../engine/bins.js';
import type { Picking } from '../../engine/native.js';
import type { DecodeFault } from '../../engine/tasks/codec.js';
import { checkChoice, EforestError } from '../../errors.js';
import { type Model, storageOf } from '../../model/model.js';
import { sizeOf } from '../../pool/ranges.js';
import { allocate, allocateBytes, share, sliceBytes } from '../../runtime/memory.js';
import { type Context, tracking } from '../context.js';
import { refusedCode } from '../faults.js';
import type { Prepared } from '../prepared-model.js';

/** In the order of Value in native/core/isa/kernels.h. */
const KERNEL_VALUES = ['mean', 'median', 'midpoint', 'min', 'max'] as const;
export const VALUES = ['auto', ...KERNEL_VALUES, 'refined'] as const;

/** How a point is picked from each box. */
export type Value = (typeof VALUES)[number];

/** A compact forest's leaves and their context already are its refined values. */
export function resolveValue(
  { refinement, codebook }: Model,
  value: unknown = 'auto',
): Exclude<Value, 'auto'> {
  const chosen = checkChoice('value', value, VALUES);
  if (chosen === 'auto') return refinement || codebook ? 'refined' : 'mean';
  if (chosen !== 'refined' || refinement || codebook) return chosen;
  throw new EforestError(
    'NO_FEATURE',
    'This model has not learnt refined values. Train one with --refine (in the library, { refine: true }).',
  );
}

export function pickingOf({ model, totals }: Prepared, value: Value | undefined): Omit<Picking, 'values'> {
  const resolved = resolveValue(model, value);
  return {
    ...model.binning,
    ...model.tallies,
    ...totals,
    ...(resolved === 'refined' && (model.codebook ?? model.refinement)),
    value: KERNEL_VALUES.indexOf(resolved === 'refined' ? 'mean' : resolved),
  };
}

/** An imported forest's box may allow none of its labels. Then a label that it has not seen stands in. */
function labelUnseen(columns: readonly Column[], data: Float64Array): Column[] {
  return columns.map((column, c) => {
    if (column.kind !== 'category') return column;
    const { labels } = column;
    let isNeeded = false;
    for (let at = c; at < data.length; at += columns.length) {
      if (!Number.isNaN(data[at]) && labels[data[at]!] === undefined)
        [data[at], isNeeded] = [labels.length, true];
    }
    if (!isNeeded) return column;
    let placeholder = '(unseen)';
    while (labels.includes(placeholder)) placeholder = `(${placeholder})`;
    return { ...column, labels: [...labels, placeholder] };
  });
}

export interface Decoding {
  value: Value | undefined;
  /** How many rows of the stream came before this batch. */
  firstRow: number;
}

export async function decodeBatch(
  prepared: Prepared,
  batch: Matrix,
  { value, firstRow }: Decoding,
  context: Context,
): Promise<Matrix> {
  const { model, trees, columns, binBytes } = prepared;
  const { pool, signal } = context;
  const picking = pickingOf(prepared, value);
  checkRowShape(batch, [trees], 'code');
  const rows = rowCount(batch);
  const { dtype, shape } = storageOf(model.schema);
  const decoded = { data: allocate(dtype, rows * columns), shape: [rows, ...shape] };
  const { rowRanges, treeRanges, tileRows, inline } = prepared.plan(rows, pool);
  const codes = { data: inline ? batch.data : share(batch.data), shape: batch.shape };
  const parts = rowRanges.map((range) => ({
    layout: layoutOf(sizeOf(range), columns, binBytes),
    codes: sliceRows(codes, range.begin, range.end).data,
    values: sliceRows(decoded, range.begin, range.end).data,
  }));
  const progress = tracking(context, rows, (shard) => {
    return parts[Math.floor(shard / treeRanges.length)]!.layout.rows / treeRanges.length;
  });
  const refuse = (faults: (DecodeFault | undefined)[], shardsPerPart = 1): void => {
    const shard = faults.findIndex((fault) => fault !== undefined);
    if (shard < 0) return;
    const row = rowRanges[Math.floor(shard / shardsPerPart)]!.begin + faults[shard]!.row;
    throw refusedCode(model, batch, { ...faults[shard]!, row }, firstRow);
  };

  if (treeRanges.length === 1) {
    const shards = parts.map(({ layout, codes, values }) => {
      const run = { ...prepared.treeRun(treeRanges[0]!, codes), ...prepared.boxing };
      return { ...picking, ...layout, ...run, values, tileRows };
    });
    refuse(await pool.run('decode', shards, { ...progress, inline }));
  } else {
    const boxed = parts.map((part) => ({
      ...part,
      boxes: allocateBytes(treeRanges.length * boxesBytes(part.layout)),
    }));
    const intersectShards = boxed.flatMap(({ layout, codes, boxes }) =>
      treeRanges.map((range, i) => {
        return {
          ...layout,
          ...prepared.treeRun(range, codes),
          boxes: sliceBytes(boxes, i * boxesBytes(layout)),
        };
      }),
    );
    refuse(await pool.run('intersect', intersectShards, progress), treeRanges.length);
    const pickShards = boxed.map(({ layout, values, boxes }) => {
      return { ...picking, ...layout, values, boxes, parts: treeRanges.length };
    });
    refuse(await pool.run('pick', pickShards, { signal }));
  }
  if (model.schema.kind === 'table') {
    const data = decoded.data as Float64Array;
    return new Table(
      model.general ? labelUnseen(model.schema.columns, data) : model.schema.columns,
      data,
      batch.ids,
    );
  }
  return batch.ids ? { ...decoded, ids: batch.ids } : decoded;
}
