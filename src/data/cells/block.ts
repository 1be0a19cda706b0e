/** Some rows of a table by column, as they come from a file or go to one. */
import { isDate } from 'node:util/types';
import type { Range } from '../../pool/ranges.js';
import type { Place } from '../../problems.js';
import { isList } from '../rows/matrix.js';
import type { StoredType } from '../rows/stored.js';
import type { DecimalMark } from '../rows/table.js';
import type { DateUnit } from '../rows/times.js';

/** What a cell is, and so what its value means. */
export const ABSENT = 0;
/** The value is its place in `others`. */
export const OTHER = 1;
/** Milliseconds since 1970. */
export const TIME = 2;
export const NUMBER = 3;
/** A number in plain digits. Each digit after its mark adds 1 to the form, so its text can be made again. */
export const DIGITS = 4;

/** One column of a block. It is plain data, which any thread can send. */
export interface Vector {
  values: Float64Array;
  forms: Uint8Array;
  /** Text, booleans, lists and all else. A text that comes again is mostly held once. */
  others: unknown[];
  /** For text that is to be given back, each of `others` with its quotes. */
  written?: string[] | undefined;
  /** That of its digits, if not a point. */
  mark?: DecimalMark | undefined;
  /** Whether some of its numbers were read from text with that mark. */
  hasMarks?: boolean | undefined;
  stored?: StoredType | undefined;
  /** On the way out: how fine its times are, whether its numbers are percentages, and how many columns of CSV a list takes. */
  unit?: DateUnit | undefined;
  isPercent?: boolean | undefined;
  spread?: number | undefined;
}

export interface Block {
  /** Absent where there is no header. A column with no name has an empty one. */
  names?: readonly string[] | undefined;
  rows: number;
  vectors: Vector[];
  /** The first row's number in its file, where the rows have no lines. */
  first?: number | undefined;
  /** Each row's line, from 1, in a format that has lines. */
  lines?: ArrayLike<number> | undefined;
  /** Set for delimited text, whose cells have no types. */
  delimiter?: string | undefined;
  /** Set for records, which may leave out a column that later ones have. */
  sparse?: boolean | undefined;
  /** What a typed file says of itself. */
  metadata?: Record<string, string> | undefined;
  /** Set where numbers and times were read from text that they do not give back. Gives those cells as text. */
  asWritten?: ((column: number) => Vector) | undefined;
}

export const placeOf = ({ lines, first = 0 }: Pick<Block, 'lines' | 'first'>, row: number): Place =>
  lines ? { line: lines[row] } : { row: first + row };

/** Whether it tells nothing, not even the names of its columns. */
export const isEmpty = ({ rows, names }: Block): boolean => rows === 0 && !names?.length;

export const isBlank = (cell: unknown): boolean =>
  cell === undefined || cell === null || (typeof cell === 'string' && cell.trim() === '');

/** All their cells are absent. */
export function emptyVectors(count: number, rows: number): Vector[] {
  const [values, forms] = [new Float64Array(count * rows), new Uint8Array(count * rows)];
  return Array.from({ length: count }, (_, c) => ({
    values: values.subarray(c * rows, (c + 1) * rows),
    forms: forms.subarray(c * rows, (c + 1) * rows),
    others: [],
    written: undefined,
    mark: undefined,
    hasMarks: false,
    stored: undefined,
  }));
}

export const emptyVector = (rows: number, stored?: StoredType): Vector =>
  Object.assign(emptyVectors(1, rows)[0]!, { stored });

/** Digits come as their text, and a time as a Date. */
export function cellAt({ values, forms, others, mark }: Vector, row: number): unknown {
  const [form, value] = [forms[row]!, values[row]!];
  if (form === ABSENT) return null;
  if (form === OTHER) return others[value];
  if (form < DIGITS) return form === TIME ? new Date(value) : value;
  const text = (Object.is(value, -0) ? '-' : '') + value.toFixed(form - DIGITS);
  return mark === ',' ? text.replace('.', ',') : text;
}

/** `places` has the place of each text among the others. */
export function setCell(vector: Vector, row: number, cell: unknown, places?: Map<unknown, number>): void {
  const { values, forms, others } = vector;
  if (cell === null || cell === undefined) {
    forms[row] = ABSENT;
  } else if (typeof cell === 'number' || (isDate(cell) && !Number.isNaN(cell.getTime()))) {
    forms[row] = typeof cell === 'number' ? NUMBER : TIME;
    values[row] = Number(cell);
  } else {
    forms[row] = OTHER;
    const known = places?.get(cell);
    values[row] = known ?? others.push(cell) - 1;
    if (known === undefined && typeof cell !== 'object') places?.set(cell, values[row]!);
  }
}

export function vectorOf(rows: number, cellOfRow: (row: number) => unknown, stored?: StoredType): Vector {
  const [vector, places] = [emptyVector(rows, stored), new Map()];
  for (let row = 0; row < rows; row++) setCell(vector, row, cellOfRow(row), places);
  return vector;
}

/** A category's dictionary. */
export const labelsOf = ({ others }: Vector): Vector => vectorOf(others.length, (at) => others[at]);

function firstCell({ rows, vectors }: Block, column: number): unknown {
  for (let row = 0; row < rows; row++) {
    const cell = cellAt(vectors[column]!, row);
    if (!isBlank(cell)) return cell;
  }
  return undefined;
}

export const isEmptyAt = (block: Block, column: number): boolean => firstCell(block, column) === undefined;

/** The length of a column's first list, or 0 if its first value is no list. */
export function listLengthAt(block: Block, column: number): number {
  const cell = firstCell(block, column);
  return isList(cell) ? cell.length : 0;
}

/** It shares the cells, and the others too unless most are of other rows. A category keeps all its labels. */
export function sliceVector(vector: Vector, { begin, end }: Range): Vector {
  const slice = {
    ...vector,
    values: vector.values.subarray(begin, end),
    forms: vector.forms.subarray(begin, end),
  };
  if (vector.others.length <= end - begin || vector.stored?.name === 'category') return slice;
  const used: number[] = [];
  const values = slice.values.map((value, row) =>
    slice.forms[row] === OTHER ? used.push(value) - 1 : value,
  );
  const { others, written } = vector;
  return {
    ...slice,
    values,
    others: used.map((at) => others[at]),
    written: written && used.map((at) => written[at]!),
  };
}

/** One after another. Only a category holds each label once. */
export function joinVectors(parts: readonly Vector[]): Vector {
  if (parts.length === 1) return parts[0]!;
  const { values, forms, others } = emptyVector(parts.reduce((rows, part) => rows + part.forms.length, 0));
  const labels = parts[0]!.stored?.name === 'category' ? new Map<unknown, number>() : undefined;
  let at = 0;
  for (const part of parts) {
    const places = part.others.map((other) => {
      const place = labels?.get(other) ?? others.push(other) - 1;
      labels?.set(other, place);
      return place;
    });
    forms.set(part.forms, at);
    for (let row = 0; row < part.forms.length; row++)
      values[at++] = part.forms[row] === OTHER ? places[part.values[row]!]! : part.values[row]!;
  }
  return { ...parts[0], values, forms, others, written: undefined };
}
