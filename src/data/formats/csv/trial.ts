/** How well a dialect splits a file's first lines. */
import { isValue, shareOf } from '../../cells/forms.js';
import type { Dialect, Line } from './lines.js';

/** Titles and the header lie above these last lines of the sample. */
const SURE_ROWS = 5;

export interface Trial {
  dialect: Dialect;
  lines: Line[];
  /** Without the titles, which have one cell, and in a short file can outnumber the rows. */
  body: Line[];
  width: number;
  /** The lines of that width. */
  even: Line[];
}

export type TryDialect = (dialect: Omit<Dialect, 'newline'>) => Trial;

/** The most common count of cells, and the greater of two as common. */
export function usualWidth(lines: readonly Line[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of lines) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

/** The place of the first line that passes, or 0 if none does. */
export const firstThat = (lines: readonly Line[], passes: (line: Line) => boolean): number =>
  Math.max(0, lines.findIndex(passes));

export function trialOf(dialect: Dialect, lines: Line[]): Trial {
  const body = lines.slice(firstThat(lines, ({ cells }) => cells.length > 1));
  const width = usualWidth(body);
  const even = body.filter(({ cells, hasBadQuotes }) => cells.length === width && !hasBadQuotes);
  return { dialect, lines, body, width, even };
}

export const lastCells = (lines: readonly Line[]): string[] =>
  lines.slice(-SURE_ROWS).flatMap(({ cells }) => cells.map((cell) => cell.trim()));

export const shareOfValues = ({ even }: Trial): number => shareOf(lastCells(even), isValue);
