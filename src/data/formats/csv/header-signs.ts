/** Tells a line of names from a row, by the model's columns or by the lines below it. */
import { shown } from '../../../wording.js';
import { isBlank } from '../../cells/block.js';
import { formOf, isValue, isWord, shareOf } from '../../cells/forms.js';
import { listed } from '../../cells/options.js';
import { keyOf, parseBoolean } from '../../cells/words.js';
import { layoutsOf } from '../../infer/match.js';
import type { TableSchema } from '../../rows/schema.js';
import type { Column } from '../../rows/table.js';
import type { SplitOptions } from '../format.js';
import type { Line } from './lines.js';
import { areNumbersNames, countsFrom, type FirstLine } from './number-names.js';

const SAMPLE_ROWS = 1000;
/** A column is of a form if this share of its cells is. */
const MOSTLY = 0.9;
const MOST_HEADER_ROWS = 5;

/** Trimmed, and empty where the options or the model say that they are missing. */
function cellsOf(line: Line, { schema, missing }: SplitOptions): string[] {
  const markers = listed(missing ?? (schema?.kind === 'table' ? schema.origin.missing : undefined));
  return line.cells.map((cell) => cell.trim()).map((cell) => (markers.includes(cell) ? '' : cell));
}

function firstLineOf(line: Line, below: readonly Line[], options: SplitOptions): FirstLine {
  const rows = below.slice(0, SAMPLE_ROWS).map((row) => cellsOf(row, options));
  const columns: string[][] = [];
  return {
    cells: cellsOf(line, options),
    rows,
    columnAt(c) {
      columns[c] ??= rows.map((row) => row[c] ?? '').filter((cell) => formOf(cell) !== 'missing');
      return columns[c];
    },
  };
}

const holdsValues = (column: readonly string[]): boolean => shareOf(column, isValue) >= MOSTLY;

/** What one cell says of its line. */
type Sign =
  /** A word above values, or a date or the like above numbers. */
  | 'name'
  /** A word that does not come again in its column. */
  | 'word'
  /** One that does. */
  | 'label'
  | 'number'
  /** A date, a boolean or a percentage, above others. */
  | 'value'
  /** A missing cell above values. */
  | 'gap';

function signOf({ cells, rows, columnAt }: FirstLine, c: number): Sign | undefined {
  const cell = cells[c]!;
  const form = formOf(cell);
  if (form === 'number') return form;
  const comesAgain = cell !== '' && rows.some((row) => row[c] === cell);
  if (form === 'word') return comesAgain ? 'label' : holdsValues(columnAt(c)) ? 'name' : 'word';
  if (form !== 'missing')
    return !comesAgain && shareOf(columnAt(c), (other) => formOf(other) === 'number') >= MOSTLY
      ? 'name'
      : 'value';
  // An index has no name, and comes first.
  if (cells.findIndex((other) => other !== '') > c || !holdsValues(columnAt(c))) return undefined;
  return comesAgain ? 'label' : 'gap';
}

function compareWithRows(line: FirstLine, options: SplitOptions): boolean | string {
  const signs = line.cells.map((_, c) => signOf(line, c));
  const count = (...wanted: Sign[]): number => signs.filter((sign) => sign && wanted.includes(sign)).length;
  const byNumbers = count('label', 'value') === 0 && areNumbersNames(line, options);
  const hasValues = count('number', 'value') > 0;
  if (count('name') > 0) {
    const name = line.cells[signs.indexOf('name')];
    return (
      !hasValues ||
      byNumbers !== false ||
      `${shown(name)} stands above values, but other cells are values themselves`
    );
  }
  if (hasValues) return byNumbers;
  // With a model, a row of unseen labels gets a warning, where a lost row would get none.
  if (options.schema?.kind === 'table' || count('label') >= count('word')) return false;
  if (count('label') > 0) return 'some of its words are also cells below it';
  return count('gap') === 0 || 'it has no name above its numbers or dates';
}

function fits(column: Column, cell: string): boolean {
  if (column.kind === 'category') return column.labels.includes(cell);
  return isValue(cell) || (column.kind === 'boolean' && !Number.isNaN(parseBoolean(cell)));
}

/** Only the model's own columns count. Undefined if the line has no width that the model knows. */
function isHeaderFor(schema: TableSchema, cells: readonly string[]): boolean | undefined {
  const widths = cells.at(-1) === '' ? [cells.length, cells.length - 1] : [cells.length];
  const layouts = layoutsOf(schema);
  const [names] = widths.flatMap((width) => layouts.filter(({ length }) => length === width));
  if (names === undefined) return undefined;
  const byName = new Map(names.map((name, c) => [name, cells[c]!]));
  const own = schema.columns.map((column) => ({ column, cell: byName.get(column.name) ?? '' }));
  // Such as "region,2024" for a model of "region,2023".
  const isNamed = (name: string, cell = ''): boolean => keyOf(cell) === keyOf(name) && isWord(cell);
  if (schema.ids.some((name) => isNamed(name, byName.get(name)))) return true;
  if (own.some(({ column, cell }) => isNamed(column.name, cell) && !fits(column, cell))) return true;
  if (own.some(({ column, cell }) => cell === '' || fits(column, cell))) return false;
  return own.some(({ column, cell }) => column.kind !== 'category' && isWord(cell));
}

/** Gives the reason where the line could be either. */
export function isHeader(line: Line, below: readonly Line[], options: SplitOptions): boolean | string {
  const { schema, codes } = options;
  const cells = cellsOf(line, options);
  const compare = () => compareWithRows(firstLineOf(line, below, options), options);
  // The names that pandas gives to the columns of an array would fit any model of numbers.
  const mayBePlaces = cells.length > 2 && countsFrom(0, cells);
  if (schema?.kind !== 'table' || codes || mayBePlaces) return compare();
  const isShort = below[0]?.cells.slice(cells.length).some((cell) => !isBlank(cell));
  return isHeaderFor(schema, cells) ?? (!isShort && compare() === true);
}

/** How many of the lines after a header go on with it, as units or a second level of names do. */
export function countMoreHeaderRows(lines: readonly Line[], options: SplitOptions): number {
  const firstRow = lines.slice(0, MOST_HEADER_ROWS).findIndex((line) => cellsOf(line, options).some(isValue));
  if (firstRow < 0) return 0;
  // Such as the years below the heading of a pivot table.
  const first = firstLineOf(lines[firstRow]!, lines.slice(firstRow + 1), options);
  if (areNumbersNames(first, options) === true && compareWithRows(first, options) === true)
    return firstRow + 1;
  if (firstRow === 0) return 0;
  const { cells, columnAt } = firstLineOf(lines[0]!, lines.slice(firstRow), options);
  const countNames = (line: Line): number =>
    cellsOf(line, options).filter((cell, c) => isWord(cell) && holdsValues(columnAt(c))).length;
  const counts = lines.slice(0, firstRow).map(countNames);
  // A single word above values is a stray cell, unless the rest of its row is missing.
  const isAlone = cells.length > 1 && cells.filter((cell) => formOf(cell) !== 'missing').length === 1;
  return counts[0]! > (isAlone ? 0 : 1) ? counts.findLastIndex((count) => count > 0) + 1 : 0;
}
