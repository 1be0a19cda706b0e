/** The totals and notes that a spreadsheet's table often ends with. */
import { EforestError, warningOf } from '../../../errors.js';
import { counted, shown } from '../../../wording.js';
import { splitAmount } from '../../cells/amounts.js';
import { isBlank } from '../../cells/block.js';
import { isWord } from '../../cells/forms.js';
import { parseNumber } from '../../cells/numbers.js';
import { warn } from '../../cells/options.js';
import type { DecimalMark } from '../../rows/table.js';
import type { SplitOptions } from '../format.js';
import type { Dialect, Line } from './lines.js';

/** A sum may be that of the cells before they were rounded. */
const ROUNDING = 0.01;
/** Without a word to say so, a sum of fewer terms could be chance. */
const LEAST_UNNAMED_TERMS = 4;
export const MOST_FOOTER_LINES = 30;

const TOTAL_WORD = '(?:grand )?(?:total|sum)s?';
const SUMMARY_WORD = '(?:(?:grand )?total|sum|average|mean|median|min(?:imum)?|max(?:imum)?|count)s?';
const TOTAL = new RegExp(`^${TOTAL_WORD}:?$`, 'i');
const SUMMARY = new RegExp(`^${SUMMARY_WORD}:?$`, 'i');
const SUMMARY_OR_BLANK_START = new RegExp(
  String.raw`^\W*(?:${TOTAL_WORD}|${SUMMARY_WORD})\b|^(?:"")?[,;|\t]`,
  'i',
);
const FOOTNOTE = /^(?:(?:source|note|footnote)s? ?:|(?:exported|generated|printed|copyright|[*†©#]+):? )/i;

const openingOf = ({ cells }: Line): string => cells.find((cell) => !isBlank(cell))?.trim() ?? '';
const isAlone = ({ cells }: Line): boolean => cells.filter((cell) => !isBlank(cell)).length === 1;
const above = (line: Line, head: readonly Line[]): Line[] =>
  head.filter(({ number }) => number < line.number);

/** A quick look at a line that is not yet split into cells. It errs towards yes. */
export const mayBeFooter = (text: string, { delimiter, gap }: Dialect, width: number): boolean =>
  SUMMARY_OR_BLANK_START.test(text) ||
  (width > 1 && !gap && !text.replace(/^\s*"[^"]*"/, '').includes(delimiter));

/** `head` has the file's first rows. Where more follow, a sum is only known to be no less than theirs. */
function sumsRows(line: Line, head: readonly Line[], mark: DecimalMark, isNamed: boolean): boolean {
  const rows = above(line, head);
  const most = rows.length < head.length ? 1 + ROUNDING : Number.POSITIVE_INFINITY;
  const numberOf = (cell = ''): number => parseNumber(splitAmount(cell.trim())?.number ?? cell.trim(), mark);
  const sumsColumn = (cell: string, c: number): boolean => {
    const terms = rows.map(({ cells }) => numberOf(cells[c])).filter(Boolean);
    const ratio = numberOf(cell) / terms.reduce((sum, term) => sum + term, 0);
    // Terms that cancel can sum to a usual value.
    const standsOut =
      terms.length >= LEAST_UNNAMED_TERMS && terms.every((term) => Math.abs(term) < Math.abs(numberOf(cell)));
    return (isNamed ? terms.length > 1 : standsOut) && ratio >= 1 - ROUNDING && ratio <= most;
  };
  return isNamed
    ? line.cells.some(sumsColumn)
    : line.cells.every((cell, c) => isBlank(cell) || sumsColumn(cell, c));
}

function isTotal(line: Line, head: readonly Line[], mark: DecimalMark): boolean {
  const isNamed = TOTAL.test(openingOf(line));
  const lacksName = isBlank(line.cells[0]) && above(line, head).every(({ cells }) => !isBlank(cells[0]));
  return (isNamed || lacksName) && sumsRows(line, head, mark, isNamed);
}

/** Where rows start so too, as with a column of hashtags, the line is one of them. */
function isFootnote(line: Line, head: readonly Line[]): boolean {
  if (!isAlone(line) || !FOOTNOTE.test(openingOf(line))) return false;
  const rows = above(line, head).filter((row) => !isAlone(row));
  return rows.length > 0 && !rows.some((row) => FOOTNOTE.test(openingOf(row)));
}

const mayFollow = (line: Line): boolean =>
  (isAlone(line) && isWord(openingOf(line))) || SUMMARY.test(openingOf(line));

/**
 * The line on which the footer starts, if `tail`, the file's last rows, has one.
 * It starts with a total or a footnote, and below that has only other summaries and lone texts.
 */
export function findFooter(
  tail: readonly Line[],
  head: readonly Line[],
  mark: DecimalMark,
  options: SplitOptions,
): number | undefined {
  if (options.codes) return undefined;
  const written = tail.filter(({ cells }) => !cells.every(isBlank));
  const lastRow = written.findLastIndex((line) => !mayFollow(line));
  const lines = written.slice(Math.max(lastRow, 0));
  const first = lines.find((line) => isTotal(line, head, mark) || isFootnote(line, head));
  const unsure = lines.find((line) => TOTAL.test(openingOf(line)) && !(first && line.number >= first.number));
  if (unsure) {
    const reason = `it starts with ${shown(openingOf(unsure))}, but sums no column, so it is read as a row.`;
    warn(options, warningOf('TOTAL_ROW', reason, { line: unsure.number }));
  }
  if (first === undefined) return undefined;
  const isNote = isFootnote(first, head);
  const cause = isNote ? 'it is a note below the table' : 'it sums the other rows';
  const more = lines.length - 1 - lines.indexOf(first);
  const rest = more > 0 ? ` with the ${counted(more, 'line')} below it` : '';
  const place = { line: first.number };
  if (options.keepsAll)
    throw new EforestError('BAD_FORMAT', `${cause}, and has no holes to fill. Remove it${rest}.`, place);
  warn(options, warningOf(isNote ? 'FOOTNOTE' : 'TOTAL_ROW', `${cause}, so it is left out${rest}.`, place));
  return first.number;
}
