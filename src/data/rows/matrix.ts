import { EforestError } from '../../errors.js';
import { dtypeOf, isTypedArray, type TypedArray } from '../../runtime/dtype.js';
import { allocate, concatenate } from '../../runtime/memory.js';
import { counted, grouped, shown } from '../../wording.js';
import type { StoredType } from './stored.js';

/** Columns that name the rows. They are no part of a model, and pass unchanged through every operation. */
export type Ids = readonly {
  name: string;
  values: readonly (string | number | boolean | null)[];
  /** @internal Its type in the file that it came from, which it keeps in the next. */
  stored?: StoredType | undefined;
}[];

/** Rows of numbers, row-major. `shape[0]` counts the rows, and the rest is the shape of one. */
export interface Matrix<Data extends TypedArray = TypedArray> {
  data: Data;
  shape: number[];
  ids?: Ids | undefined;
  /** For codes: that of the model which made them, where it is known. */
  fingerprint?: string | undefined;
}

/** `null` stands for a missing value, or for a lost entry of a code. */
export type NestedRow = number | bigint | null | TypedArray | readonly NestedRow[];

export type MatrixInput =
  { data: TypedArray | Uint8ClampedArray; shape: readonly number[] } | readonly NestedRow[];

export const MAX_COLUMNS = 262_144;
export const MAX_RANK = 32;

export const product = (sizes: readonly number[]): number => sizes.reduce((all, size) => all * size, 1);
export const rowCount = (matrix: Matrix): number => matrix.shape[0]!;
export const widthOf = (matrix: Matrix): number => product(matrix.shape.slice(1));
export const shownShape = (shape: readonly number[]): string => shape.map(grouped).join(' × ') || '1';

export function checkShape(shape: unknown): number[] {
  const isSize = (size: unknown): boolean => Number.isSafeInteger(size) && (size as number) >= 0;
  if (!Array.isArray(shape) || shape.length === 0 || shape.length > MAX_RANK || !shape.every(isSize)) {
    throw new EforestError('BAD_SHAPE', `Expected a shape of 1 to ${MAX_RANK} whole numbers, rows first.`);
  }
  const width = product(shape.slice(1));
  if (width > MAX_COLUMNS) {
    throw new EforestError(
      'LIMIT',
      `A row may have at most ${grouped(MAX_COLUMNS)} columns, but these have ${grouped(width)}.`,
    );
  }
  if (width === 0 && shape[0] > 0) throw new EforestError('BAD_SHAPE', 'The rows have no columns.');
  return [...shape];
}

export function sliceRows<Data extends TypedArray>(
  matrix: Matrix<Data>,
  begin: number,
  end: number,
): Matrix<Data> {
  const width = widthOf(matrix);
  return {
    data: matrix.data.subarray(begin * width, end * width) as Data,
    shape: [end - begin, ...matrix.shape.slice(1)],
  };
}

/** The parts must have one dtype and one shape of row. */
export function stackRows(parts: readonly Matrix[]): Matrix {
  const first = parts[0]!;
  if (parts.length === 1) return first;
  const rows = parts.reduce((count, part) => count + rowCount(part), 0);
  const arrays = parts.map((part) => part.data);
  return { data: concatenate(dtypeOf(first.data), arrays), shape: [rows, ...first.shape.slice(1)] };
}

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || isTypedArray(value);

function toNumber(cell: unknown): number | undefined {
  if (typeof cell === 'number') return cell;
  if (cell === null) return Number.NaN;
  return typeof cell === 'bigint' && cell <= 2n ** 53n && cell >= -(2n ** 53n) ? Number(cell) : undefined;
}

function fromNested(rows: readonly unknown[]): Matrix {
  const sizes: number[] = [];
  for (let level: unknown = rows; isList(level) && sizes.length <= MAX_RANK; level = level[0]) {
    sizes.push(level.length);
  }
  const shape = checkShape(sizes);
  const width = product(shape.slice(1));

  // The first row alone sets the shape, so check the rest before believing in its size.
  const checkLists = (list: unknown, depth: number, row: number): void => {
    if (!isList(list) || list.length !== shape[depth]) {
      throw new EforestError(
        'BAD_SHAPE',
        `the batch is ragged: its first row has the shape ${shownShape(shape.slice(1))}, but this one has ` +
          `${isList(list) ? counted(list.length, 'value') : shown(list)} in place of ${counted(shape[depth]!, 'value')}.`,
        { row },
      );
    }
    if (depth + 1 < shape.length) for (let i = 0; i < list.length; i++) checkLists(list[i], depth + 1, row);
  };
  if (shape.length > 1) for (let row = 0; row < rows.length; row++) checkLists(rows[row], 1, row);

  const data = allocate('float64', product(shape));
  let at = 0;
  const copy = (list: ArrayLike<unknown>, depth: number): void => {
    for (let i = 0; i < list.length; i++) {
      if (depth + 1 < shape.length) {
        copy(list[i] as ArrayLike<unknown>, depth + 1);
        continue;
      }
      const value = toNumber(list[i]);
      if (value === undefined) {
        const place = { row: Math.floor(at / width), column: at % width };
        throw typeof list[i] === 'bigint'
          ? new EforestError('LIMIT', `integers must lie within ±2^53, but got ${list[i]}.`, place)
          : new EforestError('BAD_VALUE', `expected a number or null, but got ${shown(list[i])}.`, place);
      }
      data[at++] = value;
    }
  };
  copy(rows, 0);
  return { data, shape };
}

/** Checks rows that came from a caller. Nested arrays become float64. */
export function toMatrix(input: unknown): Matrix {
  if (Array.isArray(input)) return fromNested(input);
  const { data, shape: claimed, ids } = (input ?? {}) as Partial<Matrix>;
  if (!isTypedArray(data)) {
    throw new EforestError(
      'BAD_SHAPE',
      `Expected an array of rows, or { data, shape } with a typed array as data, but got ${isTypedArray(input) ? 'a typed array without its shape' : shown(input)}.`,
    );
  }
  const shape = checkShape(claimed);
  if (product(shape) !== data.length) {
    throw new EforestError(
      'BAD_SHAPE',
      `The shape ${shownShape(shape)} takes ${counted(product(shape), 'value')}, but the data has ${grouped(data.length)}.`,
    );
  }
  if (ids === undefined) return { data, shape };
  const fits = (id: Ids[number]): boolean =>
    typeof id?.name === 'string' && Array.isArray(id.values) && id.values.length === shape[0];
  if (Array.isArray(ids) && ids.every(fits)) return { data, shape, ids };
  throw new EforestError(
    'BAD_SHAPE',
    'Expected ids as a list of { name, values }, with one value for each row.',
  );
}

/** Nested arrays, with `null` for NaN. */
export function toNested({ data, shape }: Matrix): NestedRow[] {
  let at = 0;
  const list = (depth: number): NestedRow[] => {
    const items = new Array<NestedRow>(shape[depth]!);
    for (let i = 0; i < items.length; i++) {
      if (depth + 1 < shape.length) {
        items[i] = list(depth + 1);
      } else {
        const value = Number(data[at++]);
        items[i] = Number.isNaN(value) ? null : value;
      }
    }
    return items;
  };
  return list(0);
}
