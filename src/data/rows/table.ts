/** Rows with named columns. Below the names a table is a matrix of float64, with NaN for missing. */
import type { Ids, Matrix } from './matrix.js';
import { isClock, type StoredType, sameType } from './stored.js';
import { clockTextOfSeconds, DATE_UNITS, type DateUnit, timeText } from './times.js';

export { DATE_UNITS };

export const COLUMN_KINDS = ['number', 'integer', 'boolean', 'category', 'date'] as const;
export type ColumnKind = (typeof COLUMN_KINDS)[number];

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export const DECIMAL_MARKS = ['.', ','] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

/** How a table's file was laid out and written, so that later files can be read alike. */
export interface Origin {
  /** All its columns in order, with those that were set aside. */
  names: string[];
  hasHeader: boolean;
  delimiter?: string | undefined;
  decimal?: DecimalMark | undefined;
  dateOrder?: DateOrder | undefined;
  missing?: string[] | undefined;
  /** For each of `names`, the currency or percent symbol that its numbers had, or ''. */
  symbols?: string[] | undefined;
  /** Whether true and false count as 1 and 0, as they did for the library that a forest came from. */
  truthIsNumber?: boolean | undefined;
}

export type Column = {
  name: string;
  /** @internal Its type in a typed file, where that is not the usual one for its kind. */
  stored?: StoredType | undefined;
} & (
  | {
      /** A time of day or a duration is held as its seconds. */
      kind: 'number' | 'integer';
      /** @internal The items of a list are neighbouring columns, named `list[0]`, `list[1]` and so on. */
      list?: string | undefined;
      /** @internal A number such as -999 that stands for a missing value. */
      sentinel?: number | undefined;
      /** @internal CSV gets the symbol back, without which a spreadsheet would take 15% for 15. */
      isPercent?: boolean | undefined;
    }
  /** Held as 0 and 1. */
  | { kind: 'boolean' }
  /** Held as places in `labels`. */
  | { kind: 'category'; labels: string[] }
  /** Held as units since 1970 began, in UTC. Only a time finer than those of training is a fraction. */
  | { kind: 'date'; unit: DateUnit }
);

const USUAL_TYPES = { number: 'float64', integer: 'int64', boolean: 'boolean', category: 'text' } as const;

/** @internal */
export function usualType(column: Column): StoredType {
  if (column.kind !== 'date') return { name: USUAL_TYPES[column.kind] };
  return column.unit === 'day' ? { name: 'date' } : { name: 'timestamp', unit: 'ms', zone: 'UTC' };
}

/** @internal */
export function storedAs({ stored: _, ...column }: Column, stored: StoredType | undefined): Column {
  return stored === undefined || sameType(stored, usualType(column)) ? column : { ...column, stored };
}

/** A cell as users know it. Dates and times are ISO 8601 text, and `null` is missing. */
export type Cell = number | boolean | string | null;

export function cellOf(column: Column, held: number): Cell {
  if (Number.isNaN(held)) return null;
  if (column.kind === 'boolean') return held === 1;
  if (column.kind === 'category') return column.labels[held]!;
  if (column.kind === 'date') return timeText(Math.round(held * DATE_UNITS[column.unit]), column.unit);
  return isClock(column.stored) ? clockTextOfSeconds(held) : held;
}

/** The name of the list that a column is an item of. */
export const listOf = (column: { name: string }): string | undefined => (column as { list?: string }).list;

export const listColumns = (list: string, length: number, kind: 'number' | 'integer'): Column[] =>
  Array.from({ length }, (_, item) => ({ name: `${list}[${item}]`, kind, list }));

/** A field of a record: one column, or the columns of a list. */
interface RecordField {
  name: string;
  first: number;
  /** Set for a list. */
  length?: number;
}

export function recordFieldsOf(columns: readonly { name: string }[]): RecordField[] {
  const fields: RecordField[] = [];
  for (const [first, column] of columns.entries()) {
    const [list, last] = [listOf(column), fields.at(-1)];
    if (list === undefined) fields.push({ name: column.name, first });
    else if (last?.length && last.name === list) last.length++;
    else fields.push({ name: list, first, length: 1 });
  }
  return fields;
}

/** A list of nothing but missing cells is missing itself. */
export function fieldValue({ first, length }: RecordField, cellAt: (column: number) => Cell): Cell | Cell[] {
  if (length === undefined) return cellAt(first);
  const items = Array.from({ length }, (_, item) => cellAt(first + item));
  return items.some((item) => item !== null) ? items : null;
}

export class Table implements Matrix<Float64Array> {
  readonly columns: readonly Column[];
  /** Row-major. */
  readonly data: Float64Array;
  readonly shape: [rows: number, columns: number];
  readonly ids: Ids | undefined;
  readonly origin: Origin | undefined;

  constructor(columns: readonly Column[], data: Float64Array, ids?: Ids, origin?: Origin) {
    this.columns = columns;
    this.data = data;
    this.shape = [data.length / columns.length, columns.length];
    this.ids = ids;
    this.origin = origin;
  }

  /** One object for each row, identifiers first. Where training had a list, the cell is an array of numbers. */
  records(): Record<string, Cell>[] {
    const [rows, width] = this.shape;
    const fields = recordFieldsOf(this.columns);
    return Array.from({ length: rows }, (_, row) => {
      const cellAt = (c: number): Cell => cellOf(this.columns[c]!, this.data[row * width + c]!);
      return Object.fromEntries([
        ...(this.ids ?? []).map(({ name, values }) => [name, values[row]]),
        ...fields.map((field) => [field.name, fieldValue(field, cellAt)]),
      ]);
    });
  }

  toJSON(): Record<string, Cell>[] {
    return this.records();
  }
}
