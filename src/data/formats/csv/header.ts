/** Finds where a table starts among a file's first lines, and whether it starts with names. */

import { EforestError, warningOf } from '../../../errors.js';
import type { Remedy } from '../../../problems.js';
import { grouped, shown } from '../../../wording.js';
import { isBlank } from '../../cells/block.js';
import { formOf, isValue, isWord } from '../../cells/forms.js';
import { numberRepeats } from '../../cells/names.js';
import { shownNames, warn } from '../../cells/options.js';
import { keyOf, missingMarkers, numberedName } from '../../cells/words.js';
import { widthsOf } from '../../infer/match.js';
import { isTreeName } from '../../infer/matrix-schemas.js';
import { checkShape } from '../../rows/matrix.js';
import type { SplitOptions } from '../format.js';
import { countMoreHeaderRows, isHeader } from './header-signs.js';
import type { Dialect, Line } from './lines.js';
import { countsFrom } from './number-names.js';
import { firstThat, usualWidth } from './trial.js';

export interface Layout {
  /** The first line that can hold a row. */
  firstRow: number;
  width: number;
  names?: string[] | undefined;
  /** The names as the header has them, repeats included. */
  written?: string[] | undefined;
}

const MOST_TITLES = 30;

const AS_HEADER: Remedy = { option: 'header', value: true };
const AS_ROW: Remedy = { option: 'header', value: false };

const trimmed = ({ cells }: Line): string[] => cells.map((cell) => cell.trim());
const filled = ({ cells }: Line): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

function ambiguous(line: Line, cause: string): EforestError {
  return new EforestError('BAD_FORMAT', `it could be a header or a row, since ${cause}.`, {
    line: line.number,
    remedies: [
      { ...AS_HEADER, effect: 'if it names the columns' },
      { ...AS_ROW, effect: 'if it is a row' },
      { option: 'skipLines', effect: 'to pass over lines above the table' },
    ],
  });
}

/** Whether a line has the names that the model or a file of codes leads one to expect. */
function expectation({ schema, codes }: SplitOptions): (line: Line) => boolean {
  if (codes) return ({ cells }) => cells.some((cell) => cell.includes('0') && isTreeName(cell));
  if (schema?.kind !== 'table') return () => false;
  const keys = new Set(schema.columns.map(({ name }) => keyOf(name)));
  // A repeated name is numbered only once its line is known to be the header.
  for (const key of keys) if (keys.has(/^(.+)\.\d+$/.exec(key)?.[1] ?? '')) keys.delete(key);
  return ({ cells }) => {
    const found = [...new Set(cells.map(keyOf))].filter((key) => keys.has(key));
    return found.length === keys.size || 2 * found.filter((key) => !isValue(key)).length > keys.size;
  };
}

function refuseTallHeader(line: Line, below: readonly Line[], options: SplitOptions): void {
  if (options.header || options.schema || options.badCells === 'missing') return;
  const last = below[countMoreHeaderRows(below, options) - 1]?.number;
  if (last === undefined) return;
  throw new EforestError(
    'BAD_FORMAT',
    `the header has several rows, from here to line ${grouped(last)}. Keep one of them.`,
    {
      line: line.number,
      remedies: [
        { option: 'skipLines', value: last - 1, and: AS_HEADER, effect: 'to take the names from the last' },
        { option: 'skipLines', value: last, and: AS_ROW, effect: 'to do without names' },
        { ...AS_HEADER, effect: 'if only the first holds names' },
      ],
    },
  );
}

function headedBy(line: Line, below: readonly Line[], options: SplitOptions): Layout {
  const written = trimmed(line);
  while (written.at(-1) === '' && below.every(({ cells }) => isBlank(cells[written.length - 1])))
    written.pop();
  checkShape([1, written.length]);
  refuseTallHeader(line, below, options);
  const names = numberRepeats(written);
  const known = new Set(options.schema?.kind === 'table' ? options.schema.origin.names : []);
  const renamed = names.filter((name, c) => name !== written[c] && !known.has(name));
  if (renamed.length > 0) {
    const reason = `it repeats names, so the later columns are called ${shownNames(renamed)}.`;
    warn(
      options,
      warningOf('REPEATED_NAMES', reason, {
        line: line.number,
        remedies: [{ ...AS_ROW, effect: 'if it is a row' }],
      }),
    );
  }
  return { firstRow: line.number + 1, width: names.length, names, written };
}

/** A first row of another width than most is the one at fault, unless it differs only by empty cells. */
function unheaded(line: Line, below: readonly Line[], usual: number, { schema }: SplitOptions): Layout {
  const own = line.cells.length;
  const next = below[0]?.cells.length ?? own;
  const widths = widthsOf(schema);
  // Of two rows, only a model can tell which is right.
  const width = below.length > 1 ? usual : widths.includes(next) && !widths.includes(own) ? next : own;
  const isOdd = own > width ? filled(line) > width : below.some((other) => filled(other) > own);
  return { firstRow: line.number, width: isOdd ? width : own };
}

/** A title starts with a word, the name of a month or a ruled line. */
function opensTitle(cell: string): boolean {
  const form = formOf(cell);
  if (form === 'date') return /^\p{L}/u.test(cell);
  return form === 'word' || (form === 'missing' && !missingMarkers().has(cell));
}

/** A spreadsheet pads a title, or a line such as "Exported, 1 May", with empty cells. Spaces split one into words. */
function mayBeTitle(line: Line, width: number, { delimiter }: Dialect): boolean {
  if (!opensTitle(line.cells[0]!.trim())) return false;
  if (line.cells.length === width) return filled(line) <= Math.min(2, width - 1);
  return (
    delimiter === ' ' ||
    Math.abs(line.cells.length - width) > 1 ||
    filled(line) <= Math.min(2, width - 1) ||
    line.cells[0]!.startsWith('#')
  );
}

/** R writes no name above its row names, so its header is one cell short. */
function lacksRowNames(
  line: Line,
  below: readonly Line[],
  { delimiter }: Dialect,
  options: SplitOptions,
): boolean {
  const width = line.cells.length + 1;
  if (below[0]?.cells.length !== width || usualWidth(below) !== width) return false;
  const origin = options.schema?.kind === 'table' ? options.schema.origin : undefined;
  if (origin?.hasHeader === false || !below.some((row) => filled(row) === width)) return false;
  const rowNames = below.map(({ cells }) => cells[0]!.trim());
  if (new Set(rowNames).size < below.length || rowNames.some((name) => /^-?\d*[.,]\d+$|^$/.test(name)))
    return false;
  // Without R's quotes, one word could be a title, and a decimal comma adds a cell to each row too.
  const isQuoted = [line, ...below].every(({ startsWithQuote }) => startsWithQuote);
  if (!isQuoted && (width === 2 || !trimmed(line).every(isWord))) return false;
  if (origin?.names[0] === numberedName(0) && origin.names.length === width) return true;
  if ((isQuoted || below.length > 2) && countsFrom(1, rowNames)) return true;
  if (!isQuoted && (delimiter === ',' || below.length === 1)) return false;
  return isHeader(below[0], below.slice(1), {}) !== true;
}

/** Gives the headers of R and NumPy one cell for each column. */
function withFullHeader(
  lines: readonly Line[],
  top: number,
  dialect: Dialect,
  options: SplitOptions,
): readonly Line[] {
  for (const [at, line] of lines.slice(0, top).entries()) {
    const [width, next] = [line.cells.length, lines[at + 1]?.cells];
    if (next === undefined || Math.abs(next.length - width) !== 1) continue;
    if (dialect.delimiter === ' ' && line.cells[0] === '#') {
      if (next.length < width && next[0] !== '#')
        return lines.with(at, { ...line, cells: line.cells.slice(1) });
    } else if (
      lines.slice(0, at).every((above) => mayBeTitle(above, next.length, dialect)) &&
      lacksRowNames(line, lines.slice(at + 1), dialect, options)
    ) {
      return lines.with(at, { ...line, cells: ['', ...line.cells] });
    }
  }
  return lines;
}

/** A line that is no row even where no header follows it. A lone text that also starts a row is a row cut short. */
function isPhrase(line: Line, lines: readonly Line[], width: number, dialect: Dialect): boolean {
  if (!mayBeTitle(line, width, dialect)) return false;
  const { cells } = line;
  if (cells.length === 1)
    return !lines.some((row) => row.cells.length > 1 && row.cells[0]!.trim() === cells[0]!.trim());
  return (
    dialect.delimiter === ' ' &&
    cells.length !== width &&
    (cells[0]![0] === '#' || !trimmed(line).some(isValue))
  );
}

/** Below a single name, 1,5 is as likely a decimal comma as two cells. */
function refuseSplitNumbers(rows: readonly Line[]): void {
  if (!rows.every(({ cells }) => /^-?[\d.]+(?:,\d+)?\s*$/.test(cells.join()))) return;
  const { number, cells } = rows[0]!;
  throw new EforestError('BAD_FORMAT', `${shown(cells.join().trim())} could be one number or two.`, {
    line: number,
    remedies: [
      { option: 'delimiter', value: ';', effect: 'for one column with decimal commas' },
      { option: 'delimiter', value: ',', effect: 'for two' },
    ],
  });
}

function layoutOf(written: readonly Line[], dialect: Dialect, options: SplitOptions): Layout {
  const topLines = options.skipLines === undefined ? MOST_TITLES : 1;
  const lines = options.header === false ? written : withFullHeader(written, topLines, dialect, options);
  const top = lines.slice(0, topLines);
  const headedAt = (at: number): Layout => headedBy(lines[at]!, lines.slice(at + 1), options);
  const expected = options.header === false ? -1 : top.findIndex(expectation(options));
  if (expected >= 0) return headedAt(expected);

  const width = usualWidth(lines.slice(firstThat(top, ({ cells }) => cells.length > 1)));
  checkShape([1, width]);
  const verdictAt = (at: number): boolean | string => isHeader(lines[at]!, lines.slice(at + 1), options);
  const afterTitles = top.findIndex((line) => !mayBeTitle(line, width, dialect));
  // Lines above a header are no rows.
  if (afterTitles > 0 && options.header !== false) {
    const isNamesOnly = trimmed(lines[afterTitles]!).some(isWord) && verdictAt(afterTitles) === true;
    if (isNamesOnly) return headedAt(afterTitles);
  }
  const start = firstThat(top, (line) => !isPhrase(line, lines, width, dialect));
  if (start > 0 && width === 2 && dialect.delimiter === ',' && options.delimiter === undefined)
    refuseSplitNumbers(lines.slice(start));
  const line = lines[start]!;
  const verdict = options.header ?? verdictAt(start);
  if (typeof verdict === 'string') throw ambiguous(line, verdict);
  return verdict ? headedAt(start) : unheaded(line, lines.slice(start + 1), width, options);
}

export function findLayout(lines: readonly Line[], dialect: Dialect, options: SplitOptions): Layout {
  const layout = layoutOf(lines, dialect, options);
  const header = layout.names !== undefined;
  const above = lines.filter(({ number }) => number < layout.firstRow).length;
  options.onLayout?.({ header, titleLines: above - Number(header) });
  return layout;
}
