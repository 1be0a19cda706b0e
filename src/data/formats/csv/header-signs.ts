/** Tells a line of names from a row, by the model's columns or by the lines below it. */
import { shown } from '../../../wording.js';
import { formOf, isValue, isWord, shareOf } from '../../cells/forms.js';
import { parseNumber } from '../../cells/numbers.js';
import { listed } from '../../cells/options.js';
import { layoutsOf } from '../../infer/match.js';
import type { TableSchema } from '../../rows/schema.js';
import type { SplitOptions } from '../format.js';
import type { Line } from './lines.js';

const SAMPLE_ROWS = 1000;
/** A column is of a form if this share of its cells is. */
const MOSTLY = 0.9;
/** Fewer cells say too little about what numbers a column has. */
const LEAST_NUMBERS = 5;
const MOST_HEADER_ROWS = 5;

/** Trimmed, and empty where the options or the model say that they are missing. */
function cellsOf(line: Line, { schema, missing }: SplitOptions): string[] {
  const markers = listed(missing ?? (schema?.kind === 'table' ? schema.origin.missing : undefined));
  return line.cells.map((cell) => cell.trim()).map((cell) => (markers.includes(cell) ? '' : cell));
}

/** Gives the cells that some lines have in a column, without the missing ones. */
function columnsOf(lines: readonly Line[], options: SplitOptions): (column: number) => string[] {
  const rows = lines.slice(0, SAMPLE_ROWS).map((line) => cellsOf(line, options));
  return (c) => rows.map((row) => row[c] ?? '').filter((cell) => formOf(cell) !== 'missing');
}

const isYear = (cell: string): boolean => /^(?:19|20)\d\d$|^2100$/.test(cell);

/** The names that programs and people give in numbers: 0, 1, 2 and so on, or years. */
function countsUp(cells: readonly string[], least: number): boolean {
  const values = cells.filter(isValue).map(Number);
  const isStart =
    (values[0] === 0 && values.length >= least) || (isYear(`${values[0]}`) && values.length > 1);
  return isStart && values.every((value, i) => value === values[0]! + i);
}

/**
 * Whether a number is whole above nothing but fractions, or lies outside the range of its column.
 * One that could be no name must lie a whole range away.
 */
function standsOut(cell: string, column: readonly string[], mayBeName: boolean): boolean {
  if (column.length < (mayBeName ? 2 : LEAST_NUMBERS)) return false;
  if (/^\d+$/.test(cell) && column.every((below) => /\.\d|,(?!\d{3}\b)/.test(below))) return true;
  const numberOf = (text: string): number => parseNumber(text, '.');
  const values = column.map(numberOf).filter(Number.isFinite);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const gap = Math.max(least - numberOf(cell), numberOf(cell) - most);
  return values.length > 0 && gap > Math.max(1, mayBeName ? 0 : most - least);
}

/** Only the model's own columns count. Undefined if the line has no width that the model knows. */
function isHeaderFor(schema: TableSchema, cells: readonly string[]): boolean | undefined {
  const widths = cells.at(-1) === '' ? [cells.length, cells.length - 1] : [cells.length];
  const layouts = layoutsOf(schema);
  const [names] = widths.flatMap((width) => layouts.filter(({ length }) => length === width));
  if (names === undefined) return undefined;
  const byName = new Map(names.map((name, c) => [name, cells[c]!]));
  let hasWordForValue = false;
  for (const column of schema.columns) {
    const cell = byName.get(column.name) ?? '';
    const fits =
      column.kind === 'category'
        ? column.labels.includes(cell)
        : isValue(cell) || (column.kind === 'boolean' && /^(?:yes|no)$/i.test(cell));
    if (fits) return false;
    hasWordForValue ||= column.kind !== 'category' && isWord(cell);
  }
  return hasWordForValue;
}

function compareWithRows(
  cells: readonly string[],
  below: readonly Line[],
  options: SplitOptions,
): boolean | string {
  const { schema, codes, areLabels } = options;
  const columnAt = columnsOf(below, options);
  const numbers: number[] = [];
  /** Words above values, and dates or the like above numbers. */
  const names: string[] = [];
  let [otherValues, words, repeated] = [0, 0, 0];
  for (const [c, cell] of cells.entries()) {
    const form = formOf(cell);
    if (form === 'number') numbers.push(c);
    if (form === 'number' || form === 'missing') continue;
    const column = columnAt(c);
    const differs = form === 'word' ? isValue : (other: string) => formOf(other) === 'number';
    if (form === 'word') words++;
    if (column.includes(cell)) repeated++;
    if (!column.includes(cell) && shareOf(column, differs) >= MOSTLY) names.push(cell);
    else if (form !== 'word') otherValues++;
  }
  const values = numbers.length + otherValues;
  const mayBeNames =
    !codes &&
    !areLabels &&
    numbers.length > 0 &&
    otherValues + repeated === 0 &&
    new Set(cells).size === cells.length;
  const areYears =
    mayBeNames &&
    numbers.every((c) => isYear(cells[c]!) && shareOf(columnAt(c), isYear) < 0.5 && below.length > 1);
  const arePlaces = numbers.every((c, place) => cells[c] === String(place)) && words === 0;
  // The rows that a model is given may well start with an unusual one.
  const standOut =
    mayBeNames &&
    (areYears || arePlaces || (schema === undefined && cells.length > 1)) &&
    numbers.every((c) => standsOut(cells[c]!, columnAt(c), areYears || arePlaces));
  const isCount =
    below.length > 0 && countsUp(cells, codes ? 8 : 3) && !countsUp(cellsOf(below[0]!, options), 3);

  if (names.length > 0)
    return (
      values === 0 ||
      isCount ||
      areYears ||
      `${shown(names[0])} stands above values, but other cells are values themselves`
    );
  if (areYears && (standOut || isCount) && cells.length > 1) return true;
  // pandas numbers its columns from 0, after an index that has no name and counts from 0 too.
  if (mayBeNames && arePlaces && cells[0] === '' && columnAt(0).length > 1 && countsUp(columnAt(0), 2))
    return true;
  if (isCount) return 'its numbers count up, as names of columns can';
  if (areYears || standOut) return `its numbers, such as ${cells[numbers[0]!]}, are unlike those below them`;
  // With a model, a row of unseen labels gets a warning, where a lost row would get none.
  if (values > 0 || words === 0 || schema?.kind === 'table' || 2 * repeated >= words) return false;
  return repeated === 0 || 'some of its words are also cells below it';
}

/** Gives the reason where the line could be either. */
export function isHeader(line: Line, below: readonly Line[], options: SplitOptions): boolean | string {
  const cells = cellsOf(line, options);
  if (options.schema?.kind !== 'table' || options.codes) return compareWithRows(cells, below, options);
  if (!cells.some(isWord) && countsUp(cells, 3)) return compareWithRows(cells, below, options);
  return isHeaderFor(options.schema, cells) ?? compareWithRows(cells, below, options) === true;
}

/** How many of the lines after a header go on with it, as units or a second level of names do. */
export function countMoreHeaderRows(lines: readonly Line[], options: SplitOptions): number {
  const firstRow = lines.slice(0, MOST_HEADER_ROWS).findIndex((line) => cellsOf(line, options).some(isValue));
  if (firstRow <= 0) return 0;
  const columnAt = columnsOf(lines.slice(firstRow), options);
  const counts = lines
    .slice(0, firstRow)
    .map(
      (line) =>
        cellsOf(line, options).filter((cell, c) => isWord(cell) && shareOf(columnAt(c), isValue) >= MOSTLY)
          .length,
    );
  // One word alone is a stray cell.
  return counts[0]! > 1 ? counts.findLastIndex((count) => count > 0) + 1 : 0;
}
