/** rows ⇄ components, before and after a rotated model's trees */
import type { Matrix } from '../../data/rows/matrix.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { type RowsReport, TILE_CELLS } from '../../engine/tasks/codec.js';
import { rotate, type Turning } from '../../engine/tasks/rotate.js';
import { COMPONENT_TYPE, type Turn } from '../../model/parts/rotation.js';
import { bytesPer, viewAs } from '../../runtime/dtype.js';
import { type BatchContext, type Context, listed, run } from '../context.js';

/** The kernel turns so many rows at once. */
const UNIT_ROWS = 32;

export function leaseComponents({ componentSlots }: Turn, rows: number, { leases }: BatchContext): Matrix {
  const cells = rows * componentSlots.length;
  const { buffer } = leases.bytes(cells * bytesPer(COMPONENT_TYPE));
  return { data: viewAs(COMPONENT_TYPE, buffer, 0, cells), shape: [rows, componentSlots.length] };
}

export async function turnRows(job: Turning, context: Context): Promise<RowsReport[]> {
  const { columnCentres, blockWeights } = job.rotation;
  const columns = columnCentres.length;
  const plan = planEvenly(
    job.values.length / columns,
    columns * COST.cell + blockWeights.length * COST.turnedWeight,
    context.pool,
    {
      unit: UNIT_ROWS,
      most: Math.max((4 * TILE_CELLS) / columns, UNIT_ROWS),
    },
  );
  return listed(await run(rotate, job, plan, context));
}
