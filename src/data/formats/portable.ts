/** A sheet on its way to the workers, each of which makes the stretch that it is to write. */
import { deserialize, serialize } from 'node:v8';
import type { Range } from '../../pool/ranges.js';
import { findTask } from '../../pool/task.js';
import { share } from '../../runtime/memory.js';
import { type Ids, type Matrix, sliceRows } from '../rows/matrix.js';
import { defineRowMaker, PendingRows, type RowMaker } from '../rows/pending.js';
import { type Column, Table } from '../rows/table.js';
import { alignedTo, type Sheet, sheetOfMatrix } from './sheet.js';

/** Without its identifiers, which travel apart so that each worker gets only its own. */
export interface PortableSheet {
  names: string[];
  isCodes: boolean;
  /** The id of a RowMaker. */
  maker: string;
  input: unknown;
}

const sliceOfRows = defineRowMaker(
  import.meta.url,
  'sliceOfRows',
  ({ columns, ...matrix }: Matrix & { columns: readonly Column[] | undefined }, { begin, end }) => {
    const slice = sliceRows(matrix, begin, end);
    return columns ? new Table(columns, slice.data as Float64Array) : slice;
  },
);

export function portableOf({ fields, source }: Sheet): PortableSheet {
  const { rows, isCodes } = source!;
  const names = fields.map(({ name }) => name);
  if (rows instanceof PendingRows) return { names, isCodes, maker: rows.maker.id, input: rows.input };
  const columns = rows instanceof Table ? rows.columns : undefined;
  return {
    names,
    isCodes,
    maker: sliceOfRows.id,
    input: { data: share(rows.data), shape: rows.shape, columns },
  };
}

export async function stretchOf(
  { names, isCodes, maker, input }: PortableSheet,
  rows: Range,
  ids: Ids | undefined,
): Promise<Sheet> {
  const matrix = ((await findTask(maker)) as RowMaker<unknown>).run(input, rows);
  const fields = names.map((name) => ({ name }));
  return alignedTo(fields, sheetOfMatrix(Object.assign(matrix, { ids }), isCodes), true);
}

export const packIds = (ids: Ids, { begin, end }: Range): Uint8Array =>
  serialize(ids.map((id) => ({ ...id, values: id.values.slice(begin, end) })));

export const unpackIds = (bytes: Uint8Array | undefined): Ids | undefined => bytes && deserialize(bytes);
