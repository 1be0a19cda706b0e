/** Finds the delimiter from a file's first lines. */
import { EforestError } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { formOf, isValue, shareOf } from '../../cells/forms.js';
import type { Schema } from '../../rows/schema.js';
import { type Dialect, type Line, type Papa, splitLines } from './lines.js';

/** Commas are common inside cells, so they lose a tie to tabs and semicolons. */
const DELIMITERS = ['\t', ';', ',', '|'];

/** What `--delimiter` calls runs of spaces and tabs. */
const SPACES = 'spaces';
/** Titles and the header lie above these last lines of the sample. */
const SURE_ROWS = 5;

export const dialectOf = (delimiter: string, newline: Dialect['newline']): Dialect =>
  delimiter === SPACES ? { delimiter: ' ', newline, isAligned: true } : { delimiter, newline };

/** The most common count of cells, and the greater of two as common. */
export function usualWidth(lines: readonly Line[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of lines) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

const lastCells = (lines: readonly Line[]): string[] =>
  lines.slice(-SURE_ROWS).flatMap(({ cells }) => cells.map((cell) => cell.trim()));

const shareOfValues = (lines: readonly Line[]): number => shareOf(lastCells(lines), isValue);

export function checkDelimiter(given: unknown): string {
  const delimiter = given === 'tab' || given === '\\t' ? '\t' : given;
  if (typeof delimiter === 'string' && (delimiter === SPACES || /^[^"\r\n\uFEFF]$/.test(delimiter)))
    return delimiter;
  throw new EforestError(
    'BAD_OPTION',
    `Expected one character, "tab" or "spaces" for --delimiter, but got ${shown(given)}.`,
  );
}

/** Words and dates have spaces too, so these delimit only rows of one width with some other sign of a table. */
function areSpacesDelimiters(spaced: readonly Line[], otherwise: readonly Line[], head: string): boolean {
  const width = usualWidth(spaced);
  const isEven = ({ cells, hasBadQuotes }: Line): boolean => cells.length === width && !hasBadQuotes;
  // A row that is cut short is then an error, and no reason to read the whole file as one column.
  const rows = spaced.slice(Math.max(0, spaced.findIndex(isEven)));
  if (width < 2 || shareOf(rows, isEven) < 0.9) return false;
  const share = shareOf(lastCells(rows), (cell) => formOf(cell) !== 'word');
  const words = lastCells(otherwise).filter((cell) => formOf(cell) === 'word');
  const hasWideGaps = words.some((cell) => /\S {2,}\S/.test(cell));
  if (usualWidth(otherwise) > 1) {
    const hasTabRuns =
      head.includes('\t\t') && new Set(otherwise.slice(1).map(({ cells }) => cells.length)).size > 1;
    return share > 0.5 && (hasTabRuns || (hasWideGaps && !/[,;|](?!\d)/.test(lastCells(rows).join(' '))));
  }
  if (head.includes('" ') && rows.some(({ startsWithQuote }) => startsWithQuote)) return true;
  if (words.length === 0) return false;
  return share > 0.5 || (share > 0 && (hasWideGaps || (width > 2 && rows.length === spaced.length)));
}

/** The one that gives the most rows of one width. `usual` is for a file of one column. */
export function findDelimiter(
  papa: Papa,
  head: string,
  newline: Dialect['newline'],
  usual: string,
  schema: Schema | undefined,
): string {
  const linesBy = (delimiter: string): Line[] =>
    splitLines(papa, head, dialectOf(delimiter, newline), 1).lines;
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
    return width > 1 && even.length > 0 && 4 * body.length >= lines.length ? [{ delimiter, body, even }] : [];
  });
  const [best] = trials.sort(
    (a, b) => b.even.length - a.even.length || shareOfValues(b.even) - shareOfValues(a.even),
  );
  const delimiter = best?.delimiter ?? usual;
  if (!/[ \t]/.test(head) || (best !== undefined && !/ {2}|\t\t/.test(head))) return delimiter;
  const lines = best?.body ?? linesBy(usual);
  // A file that is laid out as the model's training file is read as that one was.
  const origin = schema?.kind === 'table' ? schema.origin : undefined;
  if (origin?.delimiter === delimiter && origin.names.length === usualWidth(lines)) return delimiter;
  return areSpacesDelimiters(linesBy(SPACES), lines, head) ? SPACES : delimiter;
}
