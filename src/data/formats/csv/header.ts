/** Finds where a table starts among a file's first lines, and whether it starts with names. */
import { EforestError } from '../../../errors.js';
import { grouped, shown } from '../../../wording.js';
import { isBlank } from '../../cells/raw.js';
import { keyOf, missingMarkers, numberedName } from '../../cells/words.js';
import { isTreeName } from '../../infer/matrix-schemas.js';
import { checkShape } from '../../rows/matrix.js';
import type { CellOptions } from '../format.js';
import { isValue, usualWidth } from './dialect.js';
import type { Line } from './lines.js';

export interface Layout {
  /** The first line that can hold a row. */
  firstRow: number;
  width: number;
  names?: string[] | undefined;
}

const MOST_TITLES = 30;
const SAMPLE_ROWS = 1000;

const trimmed = ({ cells }: Line): string[] => cells.map((cell) => cell.trim());
const isPresent = (text: string): boolean => !missingMarkers().has(text);
const isWord = (text: string): boolean => isPresent(text) && !isValue(text);
const filled = ({ cells }: Line): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

function ambiguous(line: Line, cause: string): EforestError {
  return new EforestError(
    'BAD_FORMAT',
    `Line ${grouped(line.number)} could be a header or a row: ${cause}. Give --header or --no-header, and --skip-lines for any lines above it.`,
  );
}

/** The names that programs and people give in numbers: 0, 1, 2 and so on, or years. */
function countsUp(cells: readonly string[], least: number): boolean {
  const values = cells.filter(isValue).map(Number);
  const isStart =
    (values[0] === 0 && values.length >= least) ||
    (values[0]! >= 1900 && values[0]! <= 2100 && values.length > 1);
  return isStart && values.every((value, i) => value === values[0]! + i);
}

/** Compares a line with those below it. Gives the reason where that does not settle it. */
function isHeader(line: Line, below: readonly Line[], { schema, codes }: CellOptions): boolean | string {
  const cells = trimmed(line);
  const sample = below.slice(0, SAMPLE_ROWS).map(trimmed);
  const overValues: string[] = [];
  let [values, words, repeated] = [0, 0, 0];
  for (const [c, cell] of cells.entries()) {
    if (!isWord(cell)) {
      if (isPresent(cell)) values++;
      continue;
    }
    words++;
    const column = sample.map((row) => row[c] ?? '').filter(isPresent);
    if (column.includes(cell)) repeated++;
    else if (column.length > 0 && column.filter(isValue).length >= 0.9 * column.length) overValues.push(cell);
  }
  const isCount = sample.length > 0 && countsUp(cells, codes ? 8 : 3) && !countsUp(sample[0]!, 3);
  if (overValues.length > 0)
    return (
      values === 0 ||
      isCount ||
      `${shown(overValues[0])} stands above values, but other cells are values themselves`
    );
  if (isCount) return 'its numbers count up, as names of columns can';
  // With a model, a row of unseen labels gets a warning, where a lost row would get none.
  if (values > 0 || words === 0 || schema?.kind === 'table' || 2 * repeated >= words) return false;
  return repeated === 0 || 'some of its words are also cells below it';
}

/** Whether a line has the names that the model or a file of codes leads one to expect. */
function expectation({ schema, codes }: CellOptions): (line: Line) => boolean {
  if (codes) return ({ cells }) => cells.some((cell) => cell.includes('0') && isTreeName(cell));
  if (schema?.kind !== 'table') return () => false;
  const keys = new Set(schema.columns.map(({ name }) => keyOf(name)));
  return ({ cells }) => {
    const found = [...new Set(cells.map(keyOf))].filter((key) => keys.has(key));
    return found.length === keys.size || 2 * found.filter((key) => !isValue(key)).length > keys.size;
  };
}

function headedBy(line: Line, below: readonly Line[]): Layout {
  const names = trimmed(line);
  while (names.at(-1) === '' && below.every(({ cells }) => isBlank(cells[names.length - 1]))) names.pop();
  checkShape([1, names.length]);
  const keys = new Set<string>();
  for (const [c, name] of names.entries()) {
    const key = keyOf(name || numberedName(c));
    if (keys.has(key)) {
      throw new EforestError(
        'BAD_FORMAT',
        `Line ${grouped(line.number)}: two columns are named ${shown(name)}, letter case aside. Rename one, or give --no-header if this line is a row.`,
      );
    }
    keys.add(key);
  }
  return { firstRow: line.number + 1, width: names.length, names };
}

/** A spreadsheet pads a title, or a line such as "Exported, 1 May", with empty cells. */
function mayBeTitle(line: Line, width: number): boolean {
  if (!isWord(line.cells[0]!.trim())) return false;
  if (line.cells.length === width) return filled(line) <= Math.min(2, width - 1);
  return (
    Math.abs(line.cells.length - width) > 1 ||
    filled(line) <= Math.min(2, width - 1) ||
    line.cells[0]!.startsWith('#')
  );
}

export function findLayout(lines: readonly Line[], options: CellOptions): Layout {
  const top = lines.slice(0, options.skipLines === undefined ? MOST_TITLES : 1);
  const expected = options.header === false ? -1 : top.findIndex(expectation(options));
  if (expected >= 0) return headedBy(lines[expected]!, lines.slice(expected + 1));

  const width = usualWidth(
    lines.slice(
      Math.max(
        0,
        top.findIndex(({ cells }) => cells.length > 1),
      ),
    ),
  );
  checkShape([1, width]);
  const verdictAt = (at: number): boolean | string => isHeader(lines[at]!, lines.slice(at + 1), options);
  const afterTitles = top.findIndex((line) => !mayBeTitle(line, width));
  // Lines above a header are no rows. Without one, only a lone phrase is surely none.
  if (afterTitles > 0 && options.header !== false) {
    const isNamesOnly = trimmed(lines[afterTitles]!).some(isWord) && verdictAt(afterTitles) === true;
    if (isNamesOnly) return headedBy(lines[afterTitles]!, lines.slice(afterTitles + 1));
  }
  const start = Math.max(
    0,
    top.findIndex((line) => line.cells.length > 1 || !mayBeTitle(line, width)),
  );
  const line = lines[start]!;
  if (
    start > 0 &&
    width === 2 &&
    options.delimiter === undefined &&
    lines.slice(start).every(({ cells }) => /^-?[\d.]+(?:,\d+)?\s*$/.test(cells.join()))
  ) {
    throw new EforestError(
      'BAD_FORMAT',
      `Line ${grouped(line.number)}: ${shown(line.cells.join().trim())} could be one number or two. ` +
        'Give --delimiter ";" for one column with decimal commas, or name the delimiter of the two.',
    );
  }
  const verdict = options.header ?? verdictAt(start);
  if (typeof verdict === 'string') throw ambiguous(line, verdict);
  return verdict
    ? headedBy(line, lines.slice(start + 1))
    : { firstRow: line.number, width: line.cells.length };
}
