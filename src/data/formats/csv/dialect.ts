/** Finds the delimiter from a file's first lines. */
import { EforestError } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { parseDate } from '../../cells/dates.js';
import { isNumberText } from '../../cells/numbers.js';
import { isTrueOrFalse } from '../../cells/words.js';
import { type Dialect, type Line, type Papa, splitLines } from './lines.js';

/** Commas are common inside cells, so they lose a tie to tabs and semicolons. */
const DELIMITERS = ['\t', ';', ',', '|'];

/** Whether a trimmed cell is a number, a date or a boolean, as a column's name seldom is. */
export const isValue = (text: string): boolean =>
  isNumberText(text) || isTrueOrFalse(text) || !Number.isNaN(parseDate(text));

/** The most common count of cells, and the greater of two as common. */
export function usualWidth(lines: readonly Line[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of lines) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

function shareOfValues(lines: readonly Line[]): number {
  const cells = lines.slice(-5).flatMap((line) => line.cells);
  return cells.filter((cell) => isValue(cell.trim())).length / cells.length;
}

export function checkDelimiter(given: unknown): string {
  const delimiter = given === 'tab' || given === '\\t' ? '\t' : given;
  if (typeof delimiter === 'string' && /^[^"\r\n\uFEFF]$/.test(delimiter)) return delimiter;
  throw new EforestError(
    'BAD_OPTION',
    `Expected one character or "tab" for --delimiter, but got ${shown(given)}.`,
  );
}

/** The one that gives the most rows of one width. `usual` is for a file of one column. */
export function findDelimiter(papa: Papa, head: string, newline: Dialect['newline'], usual: string): string {
  const linesBy = (delimiter: string): Line[] => splitLines(papa, head, { delimiter, newline }, 1).lines;
  const trials = DELIMITERS.filter((delimiter) => head.includes(delimiter)).flatMap((delimiter) => {
    const lines = linesBy(delimiter);
    // Titles have one cell, and in a short file they can outnumber the rows.
    const body = lines.slice(
      Math.max(
        0,
        lines.findIndex(({ cells }) => cells.length > 1),
      ),
    );
    const width = usualWidth(body);
    const even = body.filter(({ cells, hasBadQuotes }) => cells.length === width && !hasBadQuotes);
    return width > 1 && even.length > 0 && 4 * body.length >= lines.length ? [{ delimiter, even }] : [];
  });
  const [best] = trials.sort(
    (a, b) => b.even.length - a.even.length || shareOfValues(b.even) - shareOfValues(a.even),
  );
  if (best !== undefined) return best.delimiter;
  // As numpy.savetxt writes by default.
  const isSpaced =
    head.includes(' ') && shareOfValues(linesBy(usual)) === 0 && shareOfValues(linesBy(' ')) === 1;
  return isSpaced ? ' ' : usual;
}
