import { EforestError } from '../../errors.js';
import type { Dtype } from '../../runtime/dtype.js';
import { counted } from '../../wording.js';
import { MAX_COLUMNS, type Matrix, product, shownShape } from './matrix.js';
import { isColumnType } from './stored.js';
import { COLUMN_KINDS, type Column, DATE_ORDERS, DECIMAL_MARKS, type Origin } from './table.js';
import { DATE_UNITS } from './times.js';

export interface MatrixSchema {
  kind: 'matrix';
  dtype: Dtype;
  /** The shape of one row. */
  shape: number[];
}

export interface TableSchema {
  kind: 'table';
  /** The labels of a category are in order of frequency, most frequent first. */
  columns: Column[];
  ids: string[];
  /** The column that gave supervised trees their labels. */
  target?: string | undefined;
  origin: Origin;
}

/** What a model's rows look like. */
export type Schema = MatrixSchema | TableSchema;

type Fields = Record<string, unknown>;

const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
const areDistinct = (values: readonly unknown[]): boolean => new Set(values).size === values.length;
const isOneOf = (choices: readonly unknown[], value: unknown): boolean => choices.includes(value);

function isColumn(value: unknown): value is Column {
  const { name, kind, labels, unit, list, stored, sentinel = 0 } = Object(value) as Fields;
  if (!isText(name) || !isOneOf(COLUMN_KINDS, kind)) return false;
  if (typeof sentinel !== 'number' || (stored !== undefined && !isColumnType(stored))) return false;
  if (list !== undefined) return isText(list) && isOneOf(['number', 'integer'], kind);
  if (kind === 'category') return isTexts(labels) && areDistinct(labels);
  return kind !== 'date' || isOneOf(Object.keys(DATE_UNITS), unit);
}

function isOrigin(value: unknown): boolean {
  const {
    names,
    hasHeader,
    delimiter = '',
    decimal,
    dateOrder,
    missing = [],
    symbols = [],
  } = Object(value) as Fields;
  return (
    isTexts(names) &&
    typeof hasHeader === 'boolean' &&
    isText(delimiter) &&
    isTexts(missing) &&
    isTexts(symbols) &&
    isOneOf([undefined, ...DECIMAL_MARKS], decimal) &&
    isOneOf([undefined, ...DATE_ORDERS], dateOrder)
  );
}

/** Checks a schema that came from a model's file. */
export function isTableSchema(value: unknown): value is TableSchema {
  const { kind, columns, ids, target = '', origin } = Object(value) as Fields;
  return (
    kind === 'table' &&
    Array.isArray(columns) &&
    columns.length > 0 &&
    columns.length <= MAX_COLUMNS &&
    columns.every(isColumn) &&
    isTexts(ids) &&
    areDistinct([...ids, ...columns.map(({ name }) => name)]) &&
    isText(target) &&
    isOrigin(origin)
  );
}

/** Flat rows fit any shape of their size. Two real shapes must agree: 3 × 32 × 32 is not 32 × 32 × 3. */
export function shapesAgree(a: readonly number[], b: readonly number[]): boolean {
  const [realA, realB] = [a.filter((size) => size !== 1), b.filter((size) => size !== 1)];
  return product(a) === product(b) && (realA.length <= 1 || realB.length <= 1 || `${realA}` === `${realB}`);
}

export function checkRowShape(
  matrix: Pick<Matrix, 'shape'>,
  expected: readonly number[],
  what: string,
): void {
  const shape = matrix.shape.slice(1);
  if (matrix.shape[0] === 0 || shapesAgree(shape, expected)) return;
  const size = (sizes: readonly number[]): string =>
    sizes.length > 1 ? `${shownShape(sizes)} values` : counted(product(sizes), 'value');
  const isOneRow = shapesAgree(matrix.shape, expected);
  throw new EforestError(
    'BAD_SHAPE',
    `Expected ${size(expected)} in each ${what}, but got ${size(shape)}.` +
      (isOneRow ? ` To send one ${what}, put it in a batch of one.` : ''),
  );
}
