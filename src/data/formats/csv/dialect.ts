/** Finds the delimiter from a file's first lines. */
import { EforestError } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { widthsOf } from '../../infer/match.js';
import type { CellOptions } from '../format.js';
import { type Dialect, splitLines } from './lines.js';
import { looksSpaced, tryAligned, trySpaces } from './spaces.js';
import { shareOfValues, type Trial, type TryDialect, trialOf } from './trial.js';

/** Commas are common inside cells, so they lose a tie to tabs and semicolons. */
const DELIMITERS = ['\t', ';', ',', '|'];

/** What the option `delimiter` calls runs of spaces and tabs. */
const SPACES = 'spaces';

export function checkDelimiter(given: unknown): string {
  const delimiter = given === 'tab' || given === '\\t' ? '\t' : given;
  if (typeof delimiter === 'string' && (delimiter === SPACES || /^[^"\r\n\uFEFF]$/.test(delimiter)))
    return delimiter;
  throw new EforestError(
    'BAD_OPTION',
    `expected one character, "tab" or "spaces", but got ${shown(given)}.`,
    { option: 'delimiter' },
  );
}

/** The one that gives the most rows of one width, if any gives more than one column. */
function bestDelimited(head: string, tryDialect: TryDialect): Trial | undefined {
  return DELIMITERS.filter((delimiter) => head.includes(delimiter))
    .map((delimiter) => tryDialect({ delimiter }))
    .filter(({ lines, body, width, even }) => width > 1 && even.length > 0 && 4 * body.length >= lines.length)
    .sort((a, b) => b.even.length - a.even.length || shareOfValues(b) - shareOfValues(a))[0];
}

interface DialectClues extends Pick<CellOptions, 'schema' | 'areLabels'> {
  newline: Dialect['newline'];
  /** The delimiter that the options or the file name. */
  given: string | undefined;
  /** That of a file of one column. */
  usual: string;
}

export function findDialect(
  head: string,
  { newline, given, usual, schema, areLabels }: DialectClues,
): Dialect {
  const tryDialect: TryDialect = (cells) => {
    const dialect = { ...cells, newline };
    return trialOf(dialect, splitLines(head, dialect, 1).lines);
  };
  if (given === SPACES) return tryAligned(head, tryDialect)[0]!.dialect;
  if (given !== undefined) return { delimiter: given, newline };
  const best = bestDelimited(head, tryDialect);
  const mayBeSpaced = !areLabels && (best ? / {2}|\t\t/ : /[ \t]/).test(head);
  if (!mayBeSpaced) return best?.dialect ?? { delimiter: usual, newline };

  const [spaced, other] = [trySpaces(head, tryDialect), best ?? tryDialect({ delimiter: usual })];
  // Rows that fit a model either way are split as its training file was.
  const wasSpaced = schema?.kind === 'table' && schema.origin.delimiter === ' ';
  const widths = widthsOf(schema);
  const candidates = wasSpaced ? [...spaced, other] : best ? [best] : [other, ...spaced];
  const fitting = candidates.find(({ width }) => widths.includes(width));
  return (fitting ?? (looksSpaced(spaced[0]!, other, head) ? spaced[0]! : other)).dialect;
}
