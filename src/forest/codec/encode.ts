/** rows → bins → codes */
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { COST, planBatch, planEvenly } from '../../engine/plan.js';
import { encode, inspect, inspectRows, TILE_CELLS } from '../../engine/tasks/codec.js';
import { allocateResult, type BatchContext, listed, run, tracking } from '../context.js';
import type { PreparedModel } from '../prepared-model.js';
import { InputWarnings } from './input-warnings.js';
import { leaseComponents, turnRows } from './rotate.js';

/** Rows × trees. */
export type Codes = Matrix<Uint8Array | Uint16Array | Uint32Array>;

/** The batch must already conform to the model's schema. */
export async function encodeBatch(
  prepared: PreparedModel,
  batch: Matrix,
  warnings: InputWarnings,
  context: BatchContext,
): Promise<Codes> {
  const { model, sizes } = prepared;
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
    fingerprint: model.fingerprint,
  };
  const plan = planBatch(rows, sizes, context.pool);
  const values = plan.inline ? batch.data : context.leases.share(batch.data);
  const job = { encoder: prepared.encoder, sizes, values, codes: codes.data };
  warnings.add(batch, listed(await run(encode, job, plan, context, tracking(context, rows))));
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
