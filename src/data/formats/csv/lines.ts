/** Splits delimited text into rows of cells with Papa Parse, and keeps count of the lines. */
import type PapaParse from 'papaparse';
import { plainWhole } from '../../cells/numbers.js';
import { isBlank } from '../../cells/raw.js';
import { countOf } from '../text.js';

export type Papa = typeof PapaParse;

let loaded: Papa | undefined;

/** Kept, because even a cached import takes as long as a short request's rows. */
export async function loadPapa(): Promise<Papa> {
  loaded ??= (await import('papaparse')).default;
  return loaded;
}

export interface Dialect {
  delimiter: string;
  /** CRLF counts as `\n`, since cells are trimmed. So a file may mix the two. */
  newline: '\n' | '\r';
  /**
   * Set for aligned columns, whose delimiter is a tab or a run of at least so many spaces.
   * With 2, a cell needs no quotes to hold a space, and quotes are plain text.
   */
  gap?: 1 | 2;
}

export interface Line<Cell = string> {
  cells: Cell[];
  /** Where the row starts, from 1. */
  number: number;
  hasBadQuotes: boolean;
  startsWithQuote?: boolean | undefined;
}

/** A spreadsheet runs a cell that starts so. An apostrophe before it keeps it text. */
const FORMULA = /^'*[=+\-@\t\r]/;
const GUARD = /^\s*'(?='*[=+\-@\t\r])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i;

export const guardFormula = (text: string): string =>
  FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;

/** Papa Parse sees a quote only at the very start of a cell. Whole quoted cells are matched, to leave their insides alone. */
function closeUpQuotes(text: string, { delimiter, newline }: Dialect): string {
  if (delimiter === ' ' || !text.includes(' "')) return text;
  const boundary = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}${newline}`;
  return text.replace(new RegExp(`(?<![^${boundary}]) *("[^"]*(?:""[^"]*)*"?)`, 'g'), '$1');
}

const GAP = /(?<![^ \t\r\n])("[^"]*(?:""[^"]*)*"?)|(^[ \t]+|[ \t]+(?=[\r\n]))|[ \t]{2,}|\t/gm;

/** Leaves one delimiter between aligned cells, and none at the ends of a line. */
function closeUp(text: string, dialect: Dialect): { text: string; delimiter: string } {
  const { delimiter, gap } = dialect;
  if (gap === undefined) return { text: closeUpQuotes(text, dialect), delimiter };
  if (gap === 2)
    return {
      text: text.replace(/[ \t]{2,}/g, '\t').replace(/^[ \t]|[ \t](?=[\r\n])/gm, ''),
      delimiter: '\t',
    };
  const replacer = (_: string, quoted?: string, margin?: string): string => quoted ?? (margin ? '' : ' ');
  return { text: text.replace(GAP, replacer), delimiter };
}

export interface Split {
  lines: Line[];
  /** The start of a row that has not ended, and its line. */
  rest: string;
  restNumber: number;
}

/**
 * Empty rows are left out. A row of missing cells is told from them by a single `""`, or by having
 * its delimiters where `keepDelimited` is set.
 */
export function splitLines(
  papa: Papa,
  written: string,
  dialect: Dialect,
  firstNumber: number,
  keepDelimited = false,
): Split {
  const { text, delimiter } = closeUp(written, dialect);
  const [hasQuotes, hasGuards] = [text.includes('"'), text.includes("'")];
  const lines: Line[] = [];
  let [start, number] = [0, firstNumber];
  const step = ({ data, errors, meta }: PapaParse.ParseStepResult<string[][]>): void => {
    const cells = data[0]!;
    const own = hasQuotes ? text.slice(start, meta.cursor) : dialect.newline;
    if (!cells.every(isBlank) || countOf('"', own) === 2 || (keepDelimited && cells.length > 1)) {
      const unguarded = hasGuards ? cells.map((cell) => cell.replace(GUARD, '')) : cells;
      lines.push({
        cells: unguarded,
        number,
        hasBadQuotes: errors.length > 0,
        startsWithQuote: own[0] === '"' || undefined,
      });
    }
    number += countOf(dialect.newline, own);
    start = meta.cursor;
  };
  const fastMode = dialect.gap === 2 || undefined;
  // Its own streams guess the line ending and hide the position, so this drives the parser below them.
  new papa.Parser({ delimiter, newline: dialect.newline, fastMode, step }).parse(text, 0, true);
  return { lines, rest: text.slice(start), restNumber: number };
}

/** Whether the text has nothing that gives a delimiter or a cell another meaning. */
export const isPlain = (text: string, { gap }: Dialect): boolean =>
  gap !== 2 && !text.includes('"') && !text.includes("'");

/**
 * `splitLines` for plain text of whole lines, where a cell that `plainWhole` can read comes as its number.
 * Codes and pixels have no other cells, and making a string of each would be most of the time to read them.
 */
export function splitPlainLines(
  written: string,
  dialect: Dialect,
  firstNumber: number,
  keepDelimited = false,
): Line<string | number>[] {
  const [delimiter, newline] = [dialect.delimiter.charCodeAt(0), dialect.newline.charCodeAt(0)];
  const lines: Line<string | number>[] = [];
  let cells: (string | number)[] = [];
  const isAligned = dialect.gap !== undefined;
  const text = isAligned
    ? written.replace(/[\t\r]/g, (gap) => (gap === dialect.newline ? gap : ' '))
    : written;
  for (let at = 0, start = 0, number = firstNumber; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code !== delimiter && code !== newline) continue;
    const whole = plainWhole(text, start, at);
    if (at > start || !isAligned) cells.push(whole >= 0 ? whole : text.slice(start, at));
    start = at + 1;
    if (code === delimiter) continue;
    if (!cells.every(isBlank) || (keepDelimited && cells.length > 1))
      lines.push({ cells, number, hasBadQuotes: false });
    cells = [];
    number++;
  }
  return lines;
}
