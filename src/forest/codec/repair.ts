/** codes with wrong entries → codes with those entries lost */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import type { Repair } from '../../engine/tasks/repair.js';
import { EforestError, type Warning } from '../../errors.js';
import { sizeOf, splitEvenly } from '../../pool/ranges.js';
import { allocate, share } from '../../runtime/memory.js';
import { counted, grouped } from '../../wording.js';
import { type Context, tracking } from '../context.js';
import type { Prepared } from '../prepared-model.js';
import type { Codes } from './encode.js';

const SHARD_ENTRIES = 2 ** 16;

export function checkRepairable({ model }: Prepared): void {
  if (model.codebook === undefined) return;
  throw new EforestError(
    'NO_FEATURE',
    'A compact code has no redundancy to repair with: each column is in one tree only. Train with --trees in place of --bytes.',
  );
}

/** `firstRow` counts the rows of the stream that came before this batch. */
export async function repairBatch(
  prepared: Prepared,
  batch: Matrix,
  firstRow: number,
  context: Context,
): Promise<{ codes: Codes; repairs: Repair[] }> {
  const { model, trees } = prepared;
  const rows = rowCount(batch);
  const given = { data: share(batch.data), shape: batch.shape };
  const codes: Codes = { data: allocate(model.codeType, rows * trees), shape: [rows, trees], ids: batch.ids };
  const ranges = splitEvenly(rows, Math.max(context.pool.workers, (rows * trees) / SHARD_ENTRIES));
  const shards = ranges.map((range) => ({
    ...model.binning,
    ...prepared.treeRun({ begin: 0, end: trees }, sliceRows(given, range.begin, range.end).data),
    ...prepared.boxing,
    rows: sizeOf(range),
    firstRow: firstRow + range.begin,
    mended: sliceRows(codes, range.begin, range.end).data,
  }));
  const repairs = await context.pool.run(
    'repair',
    shards,
    tracking(context, rows, (shard) => sizeOf(ranges[shard]!)),
  );
  return { codes, repairs: repairs.flat() };
}

/** Counts, over one batch or a stream of them, the codes that could not be repaired. */
export class RepairFailures {
  #count = 0;
  #first = 0;

  add(repairs: readonly Repair[]): void {
    for (const { row, beyondRepair } of repairs) if (beyondRepair && this.#count++ === 0) this.#first = row;
  }

  get warning(): Warning | undefined {
    if (this.#count === 0) return undefined;
    const message =
      `${counted(this.#count, 'code is', 'codes are')} beyond repair, such as that of row ${grouped(this.#first)}: too few of ` +
      "its leaves agree. Such a code decodes as if all of it were lost. The codes may be another model's.";
    return { code: 'BEYOND_REPAIR', message };
  }
}
