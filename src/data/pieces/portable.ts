/** A sheet on its way to the workers, each of which makes the stretch that it is to write. */
import { deserialize, serialize } from 'node:v8';
import type { Range } from '../../pool/ranges.js';
import { share } from '../../runtime/memory.js';
import { alignedTo, type Sheet, sheetOfMatrix } from '../formats/sheet.js';
import { type Ids, type Matrix, sliceRows } from '../rows/matrix.js';
import { type Column, Table } from '../rows/table.js';

/** Without its identifiers, which travel apart so that each worker gets only its own. */
export interface PortableSheet {
  names: string[];
  isCodes: boolean;
  matrix: Matrix;
  columns: readonly Column[] | undefined;
}

export function portableOf({ fields, source }: Sheet): PortableSheet {
  const { matrix, isCodes } = source!;
  return {
    names: fields.map(({ name }) => name),
    isCodes,
    matrix: { data: share(matrix.data), shape: matrix.shape },
    columns: matrix instanceof Table ? matrix.columns : undefined,
  };
}

export function stretchOf(
  { names, isCodes, matrix, columns }: PortableSheet,
  { begin, end }: Range,
  ids: Ids | undefined,
): Sheet {
  const { data, shape } = sliceRows(matrix, begin, end);
  const rows = columns ? new Table(columns, data as Float64Array, ids) : { data, shape, ids };
  return alignedTo(
    names.map((name) => ({ name })),
    sheetOfMatrix(rows, isCodes),
    true,
  );
}

export const packIds = (ids: Ids, { begin, end }: Range): Uint8Array =>
  serialize(ids.map(({ name, values }) => ({ name, values: values.slice(begin, end) })));

export const unpackIds = (bytes: Uint8Array | undefined): Ids | undefined => bytes && deserialize(bytes);
