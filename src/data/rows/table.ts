/** Rows with named columns. Below the names a table is a matrix of float64, with NaN for missing. */
import type { Ids, Matrix } from './matrix.js';

export const COLUMN_KINDS = ['number', 'integer', 'boolean', 'category', 'date'] as const;
export type ColumnKind = (typeof COLUMN_KINDS)[number];

export const DATE_UNITS = { day: 86_400_000, second: 1000, millisecond: 1 } as const;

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

export type Column =
  | { name: string; kind: 'number' | 'integer' }
  /** Held as 0 and 1. */
  | { name: string; kind: 'boolean' }
  /** Held as places in `labels`. */
  | { name: string; kind: 'category'; labels: string[] }
  /** Held as units since 1970 began, in UTC. Only a time finer than those of training is a fraction. */
  | { name: string; kind: 'date'; unit: keyof typeof DATE_UNITS };

/** A cell as users know it. Dates are ISO 8601 text, and `null` is missing. */
export type Cell = number | boolean | string | null;

export function cellOf(column: Column, held: number): Cell {
  if (Number.isNaN(held)) return null;
  if (column.kind === 'boolean') return held === 1;
  if (column.kind === 'category') return column.labels[held]!;
  if (column.kind !== 'date') return held;
  const text = new Date(Math.round(held * DATE_UNITS[column.unit])).toISOString();
  if (column.unit === 'day' && Number.isInteger(held)) return text.slice(0, text.indexOf('T'));
  return column.unit === 'millisecond' ? text : text.replace('.000', '');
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

  /** One object for each row, identifiers first. */
  records(): Record<string, Cell>[] {
    const [rows, width] = this.shape;
    return Array.from({ length: rows }, (_, row) =>
      Object.fromEntries([
        ...(this.ids ?? []).map(({ name, values }) => [name, values[row]]),
        ...this.columns.map((column, c) => [column.name, cellOf(column, this.data[row * width + c]!)]),
      ]),
    );
  }

  toJSON(): Record<string, Cell>[] {
    return this.records();
  }
}
