/** rows → bins → codes */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import { binsBytes, layoutOf } from '../../engine/bins.js';
import { sizeOf } from '../../pool/ranges.js';
import { allocate, allocateBytes, share } from '../../runtime/memory.js';
import { type Context, tracking } from '../context.js';
import type { Prepared } from '../prepared-model.js';
import type { InputWarnings } from './input-warnings.js';

/** Rows × trees. */
export type Codes = Matrix<Uint8Array | Uint16Array | Uint32Array>;

/** The batch must already conform to the model's schema. */
export async function encodeBatch(
  prepared: Prepared,
  batch: Matrix,
  inputWarnings: InputWarnings,
  context: Context,
): Promise<Codes> {
  const { model, trees, columns, binBytes } = prepared;
  const { pool, signal } = context;
  const rows = rowCount(batch);
  const codes: Codes = { data: allocate(model.codeType, rows * trees), shape: [rows, trees] };
  const { rowRanges, treeRanges, tileRows, inline } = prepared.plan(rows, pool);
  const values = { data: inline ? batch.data : share(batch.data), shape: batch.shape };
  const parts = rowRanges.map((range) => ({
    firstRow: range.begin,
    layout: layoutOf(sizeOf(range), columns, binBytes),
    values: sliceRows(values, range.begin, range.end).data,
    codes: sliceRows(codes, range.begin, range.end).data,
  }));
  const progress = tracking(context, rows, (shard) => {
    return parts[Math.floor(shard / treeRanges.length)]!.layout.rows / treeRanges.length;
  });

  if (treeRanges.length === 1) {
    const shards = parts.map(({ layout, values, codes }) => {
      return { ...model.binning, ...layout, ...prepared.treeRun(treeRanges[0]!, codes), values, tileRows };
    });
    const reports = await pool.run('encode', shards, { ...progress, inline });
    for (const [shard, tiles] of reports.entries()) {
      for (const tile of tiles) inputWarnings.add(batch, parts[shard]!.firstRow + tile.firstRow, tile);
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
    for (const [shard, report] of reports.entries()) inputWarnings.add(batch, parts[shard]!.firstRow, report);
    const walkShards = binned.flatMap(({ layout, codes, bins }) =>
      treeRanges.map((range) => ({ ...layout, ...prepared.treeRun(range, codes), bins })),
    );
    await pool.run('walk', walkShards, progress);
  }
  inputWarnings.endBatch(batch);
  return batch.ids ? { ...codes, ids: batch.ids } : codes;
}
