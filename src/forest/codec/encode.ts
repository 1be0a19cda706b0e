/** rows → bins → codes */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { binsBytes, layoutOf } from '../../engine/bins.js';
import { type BatchPlan, COST, planBatch, planEvenly } from '../../engine/plan.js';
import {
  binGrid,
  type Encoding,
  encode,
  inspect,
  inspectRows,
  type RowsReport,
  TILE_CELLS,
  walkGrid,
} from '../../engine/tasks/codec.js';
import { singly } from '../../pool/ranges.js';

import { allocateResult, type BatchContext, listed, run, tracking } from '../context.js';
import type { PreparedModel } from '../prepared-model.js';
import { InputWarnings } from './input-warnings.js';
import { leaseComponents, turnRows } from './rotate.js';

/** Rows × trees. */
export type Codes = Matrix<Uint8Array | Uint16Array | Uint32Array>;

/** Runs of trees that share a row write to the same cache lines of its code. */
const PART_COST = COST.trip;

/** Bins all rows first, so that every run of trees can read them. */
async function encodeOnGrid(
  job: Encoding,
  rows: number,
  { tiles: rowRuns, treeRuns, cost }: BatchPlan,
  context: BatchContext,
): Promise<RowsReport[]> {
  const { columns, binBytes } = job.sizes;
  const layout = layoutOf(Math.ceil(rows / rowRuns.length), columns, binBytes);
  const bins = { ...layout, data: context.leases.bytes(rowRuns.length * binsBytes(layout)) };
  const input = { ...job, grid: { rowRuns, treeRuns }, bins };
  const reports = listed(
    await run(binGrid, input, planEvenly(rows, columns * COST.cell, context.pool, { unit: 64 }), context),
  );
  if (reports.some(({ refused }) => refused)) return reports;
  const tiles = singly(rowRuns.length * treeRuns.length);
  await run(walkGrid, input, { tiles, cost, inline: false }, context, tracking(context, rows, tiles.length));
  return reports;
}

/** The batch must already conform to the model's schema. */
export async function encodeBatch(
  prepared: PreparedModel,
  batch: Matrix,
  warnings: InputWarnings,
  context: BatchContext,
): Promise<Codes> {
  const { model, sizes, encoder } = prepared;
  const rows = rowCount(batch);
  if (model.rotation && prepared.components) {
    const { data, shape } = leaseComponents(model.rotation, rows, context);
    const values = context.leases.share(batch.data);
    const { rotation, binning } = model;
    warnings.add(
      batch,
      await turnRows(
        { rotation, binning, values, components: data, isBack: false, inspector: prepared.inspector },
        context,
      ),
    );
    return encodeBatch(
      prepared.components,
      { data, shape, ids: batch.ids },
      new InputWarnings(prepared.components.model),
      context,
    );
  }
  const codes: Codes = {
    data: allocateResult(context, model.codeType, rows * sizes.trees),
    shape: [rows, sizes.trees],
  };
  const plan = planBatch(prepared.batchOf(rows, PART_COST), context.pool);
  const values = plan.inline ? batch.data : context.leases.share(batch.data);
  const job = { encoder, sizes, values, codes: codes.data, passRows: plan.passRows };
  warnings.add(
    batch,
    plan.treeRuns.length > 1
      ? await encodeOnGrid(job, rows, plan, context)
      : listed(await run(encode, job, plan, context, tracking(context, rows))),
  );
  return batch.ids ? { ...codes, ids: batch.ids } : codes;
}

/** Bins a batch on this thread, only to find the values that encoding would refuse or warn of. */
export function inspectBatch({ inspector }: PreparedModel, batch: Matrix, warnings: InputWarnings): void {
  const { report } = inspectRows({ inspector, values: batch.data }, { begin: 0, end: rowCount(batch) });
  warnings.add(batch, listed([report]));
}

/** The same for a batch of any size. */
export async function inspectOnPool(
  { inspector }: PreparedModel,
  batch: Matrix,
  warnings: InputWarnings,
  context: BatchContext,
): Promise<void> {
  const { columns } = inspector;
  const plan = planEvenly(rowCount(batch), columns * COST.cell, context.pool, {
    most: Math.ceil(TILE_CELLS / columns),
  });
  const job = { inspector, values: context.leases.share(batch.data) };
  warnings.add(batch, listed(await run(inspect, job, plan, context)));
}
