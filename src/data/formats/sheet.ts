/** Rows on their way out to a table format, whether they were a table, a matrix or records. */
import { EforestError } from '../../errors.js';
import { shown } from '../../wording.js';
import { type Block, cellAt, emptyVector, listLengthAt, type Vector, vectorOf } from '../cells/block.js';
import { vectorsOfMatrix } from '../cells/items.js';
import { numberRepeats } from '../cells/names.js';
import { shownNames } from '../cells/options.js';
import { plainCell } from '../cells/readers.js';
import { numberedName } from '../cells/words.js';
import { treeName } from '../infer/matrix-schemas.js';
import { isList, type Matrix, rowCount, widthOf } from '../rows/matrix.js';
import type { StoredType } from '../rows/stored.js';
import { fieldValue, recordFieldsOf, Table } from '../rows/table.js';
import { timeText } from '../rows/times.js';

export interface Sheet extends Block {
  names: readonly string[];
  /** Set for a matrix without identifiers, which text needs no names or vectors for. */
  bare?: Matrix | undefined;
  /** For delimited text that is given back: the names as it had them, or null if it had none. */
  header?: readonly string[] | null | undefined;
}

/** What a file's first sheet settles for all the others. */
export interface Layout extends Pick<Sheet, 'names' | 'delimiter' | 'metadata'> {
  spreads: (number | undefined)[];
  /** For a typed format. */
  types: StoredType[];
}

function columnsOf(matrix: Matrix, isCodes: boolean): { names: string[]; vectors: Vector[] } {
  const [vectors, { ids = [] }] = [vectorsOfMatrix(matrix), matrix];
  if (!(matrix instanceof Table)) {
    // A nameless index is column1 already.
    const first = ids.some(({ name }) => name === numberedName(0)) ? ids.length : 0;
    return { names: vectors.map((_, c) => (isCodes ? treeName(c) : numberedName(first + c))), vectors };
  }
  const fields = recordFieldsOf(matrix.columns);
  const vectorOfField = (field: (typeof fields)[number]): Vector => {
    const { first, length } = field;
    if (length === undefined) return vectors[first]!;
    const items = vectors.slice(first, first + length);
    const item = (items.find(({ stored }) => stored!.name === 'float64') ?? items[0]!).stored!;
    const listAt = (row: number) => fieldValue(field, (c) => cellAt(vectors[c]!, row) as number | null);
    return { ...vectorOf(rowCount(matrix), listAt, { name: 'list', item }), spread: length };
  };
  return { names: fields.map(({ name }) => name), vectors: fields.map(vectorOfField) };
}

export function sheetOfMatrix(matrix: Matrix, isCodes: boolean, isText: boolean): Sheet {
  const [rows, { ids = [] }] = [rowCount(matrix), matrix];
  if (isText && !(matrix instanceof Table) && ids.length === 0)
    return { names: [`${widthOf(matrix)} numbers`], rows, vectors: [], bare: matrix, header: null };
  const { names, vectors } = columnsOf(matrix, isCodes);
  const clash = !(matrix instanceof Table) && ids.find(({ name }) => names.includes(name));
  if (clash)
    throw new EforestError(
      'BAD_SHAPE',
      `An identifier and a column are both named ${shown(clash.name)}. Rename the identifier.`,
    );
  // An identifier with the name of a result, such as `row` or `score`, is numbered.
  const idNames = numberRepeats([...names, ...ids.map(({ name }) => name)]).slice(names.length);
  return {
    names: [...idNames, ...names],
    rows,
    vectors: [...ids.map(({ values, stored }) => vectorOf(rows, (row) => values[row], stored)), ...vectors],
  };
}

export function sheetOfRecords(block: Block): Sheet {
  const vectors = block.vectors.map((vector, c) => ({
    ...vector,
    spread: listLengthAt(block, c) || undefined,
  }));
  return { ...block, names: block.names ?? [], vectors };
}

/** A later sheet may have its columns in another order, and lack identifiers or the fields of records. */
export function alignedTo(names: readonly string[], sheet: Sheet): Sheet {
  if (names.length === sheet.names.length && names.every((name, c) => name === sheet.names[c])) return sheet;
  const [wanted, places] = [new Set(names), new Map(sheet.names.map((name, c) => [name, c]))];
  if (sheet.bare || sheet.names.some((name) => !wanted.has(name))) throw otherColumns(names, sheet.names);
  return {
    ...sheet,
    names,
    vectors: names.map((name) => sheet.vectors[places.get(name)!] ?? emptyVector(sheet.rows)),
  };
}

export const otherColumns = (wanted: readonly string[], given: readonly string[]): EforestError =>
  new EforestError(
    'BAD_SHAPE',
    `Expected the columns ${shownNames(wanted)} in every batch, but got ${shownNames(given)}.`,
  );

export const timeTextOf = ({ unit, stored }: Vector, time: number): string =>
  timeText(time, unit ?? (stored?.name === 'timestamp' ? 'second' : 'day'));

/** A bigint keeps its digits, and stays a number. */
export function jsonOf(cell: unknown): string {
  if (typeof cell === 'bigint') return String(cell);
  if (plainCell(cell) !== undefined) return JSON.stringify(plainCell(cell));
  if (isList(cell)) return `[${Array.from(cell, jsonOf).join()}]`;
  return `{${Object.entries(cell as object)
    .map(([name, inner]) => `${JSON.stringify(name)}:${jsonOf(inner)}`)
    .join()}}`;
}
