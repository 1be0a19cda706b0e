/** Indexing rows, and searching among them. */
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { type Nearest, native, type RowOrders, type SearchedRows } from '../native.js';
import { rowsOf } from './codec.js';

export const orderRows = defineTask(
  import.meta.url,
  'orderRows',
  (job: { codes: TypedArray; trees: number; orders: RowOrders }, tile) => {
    for (let tree = tile.begin; tree < tile.end; tree++) native().orderRows({ ...job, tree });
  },
);

type Search = Nearest & { index: SearchedRows; values: TypedArray; codes: TypedArray };

export const similar = defineTask(import.meta.url, 'similar', ({ index, count, ...job }: Search, rows) =>
  native().similar({
    ...index,
    count,
    values: rowsOf(job.values, index.spreads.length, rows),
    codes: rowsOf(job.codes, index.trees.leaves.length, rows),
    neighbours: rowsOf(job.neighbours, count, rows),
    distances: rowsOf(job.distances, count, rows),
  }),
);
