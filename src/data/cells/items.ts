/** Blocks of the rows that a caller holds: records, arrays of cells, matrices and tables. */
import { isDate } from 'node:util/types';
import { EforestError } from '../../errors.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { counted, grouped, shown } from '../../wording.js';
import { checkShape, isList, MAX_RANK, type Matrix, rowCount, sliceRows, widthOf } from '../rows/matrix.js';
import { isClock, isWholeType, type StoredType } from '../rows/stored.js';
import { type Column, cellOf, Table, usualType } from '../rows/table.js';
import { DATE_UNITS } from '../rows/times.js';
import { stretchesOf } from '../rows/work.js';
import {
  ABSENT,
  type Block,
  emptyVectors,
  NUMBER,
  OTHER,
  placeOf,
  setCell,
  TIME,
  type Vector,
  vectorOf,
} from './block.js';
import { keyOf } from './words.js';

export type RecordCell =
  string | number | bigint | boolean | Date | null | undefined | ArrayLike<number | bigint | null>;
export type RecordInput = Readonly<Record<string, RecordCell>>;

type Numbering = Pick<Block, 'lines' | 'first'>;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !isList(value) && !isDate(value);

export const areRecords = (input: unknown): input is readonly RecordInput[] =>
  Array.isArray(input) && isRecord(input[0]);

/** Spellings that differ in letter case are one field, unless some record has both, as with `t` and `T`. */
function twinKeys(records: readonly object[], spellings: readonly string[]): Set<string> {
  const twins = new Set<string>();
  const keys = new Map(spellings.map((name) => [name, keyOf(name)]));
  if (new Set(keys.values()).size === keys.size) return twins;
  for (const record of records) {
    const seen = new Set<string>();
    for (const name of Object.keys(record)) (seen.has(keys.get(name)!) ? twins : seen).add(keys.get(name)!);
  }
  return twins;
}

/** The names of all the records' fields, in the order in which they first come. */
class Fields {
  readonly names: string[] = [];
  /** How many cells the records hold. */
  readonly cells: number = 0;
  readonly #byName = new Map<string, number>();

  constructor(records: readonly unknown[], place: Numbering) {
    const spellings = new Set<string>();
    for (const [row, record] of records.entries()) {
      if (!isRecord(record)) {
        throw new EforestError(
          'BAD_SHAPE',
          `expected a record like the first, but got ${shown(record)}.`,
          placeOf(place, row),
        );
      }
      for (const name of Object.keys(record)) {
        this.cells++;
        if (!spellings.has(name)) checkShape([1, spellings.add(name).size]);
      }
    }
    const twins = twinKeys(records as readonly object[], [...spellings]);
    const byKey = new Map<string, number>();
    for (const name of spellings) {
      const key = twins.has(keyOf(name)) ? name.trim() : keyOf(name);
      if (!byKey.has(key)) byKey.set(key, this.names.push(name.trim()) - 1);
      this.#byName.set(name, byKey.get(key)!);
    }
  }

  blockOf(records: readonly unknown[], place: Numbering): Block {
    const vectors = emptyVectors(this.names.length, records.length);
    const places: Map<unknown, number>[] = [];
    for (const [row, record] of (records as readonly Record<string, unknown>[]).entries()) {
      for (const name of Object.keys(record)) {
        const c = this.#byName.get(name)!;
        if (vectors[c]!.forms[row] !== ABSENT)
          throw new EforestError(
            'BAD_SHAPE',
            `two fields are named ${shown(name)}, spaces aside.`,
            placeOf(place, row),
          );
        places[c] ??= new Map();
        setCell(vectors[c]!, row, record[name], places[c]);
      }
    }
    return { ...place, names: this.names, rows: records.length, vectors, sparse: true };
  }
}

function fromLists(lists: readonly unknown[], place: Numbering): Block {
  const rows = Array.from(lists, (list) =>
    Array.isArray(list) ? list.flat(MAX_RANK) : isList(list) ? list : [list],
  );
  const width = rows[0]?.length ?? 0;
  checkShape([rows.length, width]);
  const ragged = rows.findIndex((cells) => cells.length !== width);
  if (ragged >= 0) {
    throw new EforestError(
      'BAD_SHAPE',
      `expected ${counted(width, 'value')} as in the rows before it, but got ${grouped(rows[ragged]!.length)}.`,
      placeOf(place, ragged),
    );
  }
  const vectors = Array.from({ length: width }, (_, c) => vectorOf(rows.length, (row) => rows[row]![c]));
  return { ...place, rows: rows.length, vectors };
}

/** Records, or arrays of cells. */
export const blockOfItems = (items: readonly unknown[], place: Numbering = {}): Block =>
  isRecord(items[0]) ? new Fields(items, place).blockOf(items, place) : fromLists(items, place);

const PIECE_CELLS = 2 ** 18;
const MOST_ROOM_PER_CELL = 8;

/** A row has room for every field of any record. Where most of that would be empty, the rows come in pieces. */
export function* blocksOfItems(items: readonly unknown[]): Generator<Block> {
  if (!isRecord(items[0])) return yield fromLists(items, {});
  const fields = new Fields(items, {});
  const step = Math.max(PIECE_CELLS, MOST_ROOM_PER_CELL * fields.cells) / fields.names.length;
  for (const { begin, end } of stretchesOf(items.length, step))
    yield fields.blockOf(items.slice(begin, end), { first: begin });
}

/** Gives a vector of held numbers their meaning, and the type to store them in. */
function asColumn(vector: Vector, column: Column): Vector {
  const { values, forms } = vector;
  const stored = column.stored ?? usualType(column);
  if (isClock(stored)) return vectorOf(values.length, (row) => cellOf(column, values[row]!), stored);
  // New rows may be finer than those of training.
  const isCoarse = isWholeType(stored) || stored.name === 'date';
  let isFiner = false;
  for (let row = 0; row < values.length && isCoarse && !isFiner; row++)
    isFiner = forms[row] !== ABSENT && !Number.isSafeInteger(values[row]);
  const finer = usualType(
    column.kind === 'date' ? { ...column, unit: 'second' } : { ...column, kind: 'number' },
  );
  vector.stored = isFiner ? finer : stored;
  if (column.kind === 'number' || column.kind === 'integer')
    return { ...vector, isPercent: column.isPercent };
  const [form, scale] = column.kind === 'date' ? [TIME, DATE_UNITS[column.unit]] : [OTHER, 1];
  for (let row = 0; row < values.length; row++) {
    if (forms[row] === ABSENT) continue;
    forms[row] = form;
    values[row] = Math.round(values[row]! * scale);
  }
  if (column.kind === 'date') return { ...vector, unit: column.unit };
  return { ...vector, others: column.kind === 'category' ? column.labels : [false, true] };
}

function copyColumn(data: Matrix['data'], column: number, width: number, vector: Vector): void {
  const { values, forms } = vector;
  for (let row = 0; row < values.length; row++) {
    const held = data[row * width + column]!;
    if (typeof held === 'bigint') {
      setCell(vector, row, Number.isSafeInteger(Number(held)) ? Number(held) : held);
    } else {
      values[row] = held;
      forms[row] = Number.isNaN(held) ? ABSENT : NUMBER;
    }
  }
}

export function vectorsOfMatrix(matrix: Matrix): Vector[] {
  const [{ data }, rows, width] = [matrix, rowCount(matrix), widthOf(matrix)];
  const stored: StoredType = { name: dtypeOf(data) };
  return emptyVectors(width, rows).map((vector, c) => {
    copyColumn(data, c, width, vector);
    return matrix instanceof Table ? asColumn(vector, matrix.columns[c]!) : Object.assign(vector, { stored });
  });
}

/** In pieces, to keep memory level. Identifiers come last. */
export function* blocksOfMatrix(matrix: Matrix): Generator<Block> {
  const table = matrix instanceof Table ? matrix : undefined;
  const ids = table?.ids ?? [];
  const isNamed = table !== undefined && (table.origin?.hasHeader !== false || ids.length > 0);
  const names = isNamed ? [...table.columns, ...ids].map(({ name }) => name) : undefined;
  if (rowCount(matrix) === 0) return;
  for (const { begin, end } of stretchesOf(rowCount(matrix), PIECE_CELLS / widthOf(matrix))) {
    const slice = sliceRows(matrix, begin, end);
    const vectors = [
      ...vectorsOfMatrix(table ? new Table(table.columns, slice.data as Float64Array) : slice),
      ...ids.map(({ values, stored }) => vectorOf(end - begin, (row) => values[begin + row], stored)),
    ];
    yield { names, rows: end - begin, vectors, first: begin };
  }
}
