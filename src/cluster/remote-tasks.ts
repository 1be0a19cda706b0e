/** The tasks that are worth sending to other machines. The rest run where the data is. */
import {
  type BatchArrays,
  type BatchCodes,
  type DecodeFault,
  decode,
  encode,
  type RowsReport,
  rowsOf,
} from '../engine/tasks/codec.js';
import { repair } from '../engine/tasks/repair.js';
import { grow, slotsOf, treeIn } from '../engine/tasks/trees.js';
import type { Range } from '../pool/ranges.js';
import type { Task } from '../pool/task.js';

export interface RemoteTask<Input = unknown, Result = unknown> {
  task: Task<Input, Result>;
  /** The job with only the tile's part of its arrays, which is then counted from 0. */
  narrow(input: Input, tile: Range): Input;
  /** The arrays that the task fills. */
  outputs(input: Input): ArrayBufferView[];
  /** The parts of those that it did fill, in an order in which each tells the size of the next. */
  filled?(input: Input): Iterable<ArrayBufferView>;
  /** A narrowed job's result, with its rows counted as the whole job counts them. */
  shift(result: Result, firstRow: number): Result;
}

const remote = <Input, Result>(task: RemoteTask<Input, Result>): RemoteTask => task;

const narrowCodes = <Job extends BatchCodes>(job: Job, rows: Range): Job => ({
  ...job,
  codes: rowsOf(job.codes, job.sizes.trees, rows),
});
const narrowBatch = <Job extends BatchArrays>(job: Job, rows: Range): Job => ({
  ...narrowCodes(job, rows),
  values: rowsOf(job.values, job.sizes.columns, rows),
});

export const REMOTE_TASKS = new Map(
  Object.entries({
    grow: remote({
      task: grow,
      narrow: ({ growth, slots }, tile) => ({ growth, slots: slotsOf(slots, tile) }),
      outputs: ({ slots }) => [slots.leaves, slots.checksums, slots.nodes],
      *filled({ slots }) {
        yield* [slots.leaves, slots.checksums];
        for (const slot of slots.leaves.keys()) yield treeIn(slots, slot);
      },
      shift: (nothing) => nothing,
    }),
    encode: remote({
      task: encode,
      narrow: narrowBatch,
      outputs: ({ codes }) => [codes],
      shift: (reports: RowsReport[] | undefined, by) =>
        reports?.map((report) => ({ ...report, firstRow: by + report.firstRow })),
    }),
    decode: remote({
      task: decode,
      narrow: narrowBatch,
      outputs: ({ values }) => [values],
      shift: (fault: DecodeFault | undefined, by) => fault && { ...fault, row: by + fault.row },
    }),
    repair: remote({
      task: repair,
      narrow: (job, rows) => ({
        ...narrowCodes(job, rows),
        mended: rowsOf(job.mended, job.sizes.trees, rows),
      }),
      outputs: ({ mended }) => [mended],
      shift: (repairs, by) => repairs?.map((done) => ({ ...done, row: by + done.row })),
    }),
  }),
);

export const filledBy = (task: RemoteTask, input: unknown): Iterable<ArrayBufferView> =>
  (task.filled ?? task.outputs)(input);
