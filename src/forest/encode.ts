/** rows → bins → codes */
import { type Matrix, rowCount, sliceRows } from '../data/matrix.js';
import { allocate, allocateBytes, share } from '../data/memory.js';
import { checkRowShape } from '../data/schema.js';
import { binsBytes, layoutOf } from '../engine/layout.js';
import type { BinReport } from '../engine/native.js';
import { sizeOf } from '../engine/ranges.js';
import { type Context, tracking } from './context.js';
import { refusedValue } from './faults.js';
import type { Prepared } from './prepared.js';
import type { Surprises } from './surprises.js';

/** Rows × trees. */
export type Codes = Matrix<Uint8Array | Uint16Array | Uint32Array>;

export async function encodeBatch(
  prepared: Prepared,
  batch: Matrix,
  surprises: Surprises,
  context: Context,
): Promise<Codes> {
  const { model, trees, columns, binBytes } = prepared;
  const { pool, signal } = context;
  checkRowShape(batch, model.schema.shape, 'row');
  const rows = rowCount(batch);
  const codes: Codes = { data: allocate(model.codeType, rows * trees), shape: [rows, trees] };
  const { rowRanges, treeRanges, tileRows, brief } = prepared.plan(rows, pool.workers);
  const values = brief ? batch : { ...batch, data: share(batch.data) };
  const parts = rowRanges.map((range) => ({
    firstRow: range.begin,
    layout: layoutOf(sizeOf(range), columns, binBytes),
    values: sliceRows(values, range.begin, range.end).data,
    codes: sliceRows(codes, range.begin, range.end).data,
  }));
  const progress = tracking(context, rows, (shard) => {
    return parts[Math.floor(shard / treeRanges.length)]!.layout.rows / treeRanges.length;
  });
  const hear = ({ refused, surprises: found }: BinReport, firstRow: number): void => {
    if (refused) throw refusedValue(batch, { ...refused, row: firstRow + refused.row }, surprises.rows);
    surprises.add(batch, firstRow, found);
  };

  if (treeRanges.length === 1) {
    const shards = parts.map(({ layout, values, codes }) => {
      return { ...model.binning, ...layout, ...prepared.treeRun(treeRanges[0]!, codes), values, tileRows };
    });
    const reports = await pool.run('encode', shards, { ...progress, brief });
    for (const [shard, tiles] of reports.entries()) {
      for (const tile of tiles) hear(tile, parts[shard]!.firstRow + tile.firstRow);
    }
  } else {
    const binned = parts.map((part) => ({ ...part, bins: allocateBytes(binsBytes(part.layout)) }));
    const binShards = binned.map(({ layout, values, bins }) => ({
      ...model.binning,
      ...layout,
      values,
      bins,
    }));
    const reports = await pool.run('bin', binShards, { signal });
    for (const [shard, report] of reports.entries()) hear(report, parts[shard]!.firstRow);
    const walkShards = binned.flatMap(({ layout, codes, bins }) =>
      treeRanges.map((range) => ({ ...layout, ...prepared.treeRun(range, codes), bins })),
    );
    await pool.run('walk', walkShards, progress);
  }
  surprises.endBatch(batch);
  return codes;
}
