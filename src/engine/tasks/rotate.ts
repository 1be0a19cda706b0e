/** Learning a rotation, and applying it. */
import type { Binning } from '../../model/parts/binning.js';
import type { Turn } from '../../model/parts/rotation.js';
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { type Groups, native, type ScaledRows } from '../native.js';
import { type Inspector, inspectRows, rowsOf } from './codec.js';

export const findPrincipal = defineTask(
  import.meta.url,
  'findPrincipal',
  ({ groups: { starts, members }, ...rows }: ScaledRows & { groups: Groups }, { begin: group }) => {
    const columns = members.subarray(starts[group], starts[group + 1]);
    return { columns: [...columns], ...native().findPrincipal({ ...rows, columns }) };
  },
);

export interface Turning {
  rotation: Turn;
  /** Of the user's columns. */
  binning: Binning;
  values: TypedArray;
  components: TypedArray;
  isBack: boolean;
  /** Where the rows are a caller's, and may hold anything. */
  inspector?: Inspector;
}

export const rotate = defineTask(import.meta.url, 'rotate', ({ inspector, ...job }: Turning, rows) => {
  const report = inspector && inspectRows({ inspector, values: job.values }, rows).report;
  const { columnCentres, componentSlots } = job.rotation;
  native().rotate({
    ...job,
    values: rowsOf(job.values, columnCentres.length, rows),
    components: rowsOf(job.components, componentSlots.length, rows),
  });
  return report;
});
