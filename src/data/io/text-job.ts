import { type Range, sizeOf } from '../../pool/ranges.js';
import type { Chunks } from '../formats/format.js';
import { defineItemTask, type Item, type ItemTask, mapInOrder } from '../rows/in-order.js';
import type { Ids } from '../rows/matrix.js';
import { type FileWork, stretchesOf } from '../rows/work.js';

/** Rows of a batch, with their own identifiers. */
export interface Stretch extends Item {
  rows: Range;
  ids?: Ids | undefined;
}

interface BatchOfRows {
  rows: number;
  /** About how many cells of a table one row amounts to. */
  width: number;
  ids: Ids | undefined;
  /** Those of these rows and of all before them. */
  fileCells: number;
}

/** Small tiles keep all workers busy to the end. */
const TILE_CELLS = { least: 2 ** 13, most: 2 ** 17 };

export function stretchesOfBatch(
  { rows: count, width, ids, fileCells }: BatchOfRows,
  { pool }: FileWork,
  cells = Math.min(Math.max((count * width) / (4 * pool.workers), TILE_CELLS.least), TILE_CELLS.most),
): Stretch[] {
  return Array.from(stretchesOf(count, cells / width), (rows) => {
    const own = ids?.map((id) => ({ ...id, values: id.values.slice(rows.begin, rows.end) }));
    return { rows, ids: own, mostRows: sizeOf(rows), fileCells };
  });
}

export const defineTextTask = <Input>(
  moduleUrl: string,
  name: string,
  textOf: (input: Input, rows: Range, ids: Ids | undefined) => string,
): ItemTask<Input, Stretch, Uint8Array> =>
  defineItemTask(moduleUrl, name, (input, { rows, ids }) =>
    new TextEncoder().encode(textOf(input, rows, ids)),
  );

export async function* runTextTask<Input>(
  task: ItemTask<Input, Stretch, Uint8Array>,
  input: Input,
  batch: BatchOfRows,
  work: FileWork,
): Chunks {
  const stretches = stretchesOfBatch(batch, work);
  for await (const round of mapInOrder(task, input, stretches, { ...work, width: batch.width }))
    yield round.map(({ result }) => result);
}
