/** The row of sums that a spreadsheet's table often ends with. */
import { EforestError, warningOf } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { splitAmount } from '../../cells/amounts.js';
import { isBlank } from '../../cells/block.js';
import { parseNumber } from '../../cells/numbers.js';
import { warn } from '../../cells/options.js';
import type { DecimalMark } from '../../rows/table.js';
import type { SplitOptions } from '../format.js';
import type { Line } from './lines.js';

/** A sum may be that of the cells before they were rounded. */
const ROUNDING = 0.01;
/** Without a word to say so, a sum of fewer terms could be chance. */
const LEAST_UNNAMED_TERMS = 4;

/** `head` has the file's first rows. Where more follow, a sum is only known to be no less than theirs. */
function sumsRows(last: Line, head: readonly Line[], mark: DecimalMark, isNamed: boolean): boolean {
  const rows = head.filter(({ number }) => number < last.number);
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
    ? last.cells.some(sumsColumn)
    : last.cells.every((cell, c) => isBlank(cell) || sumsColumn(cell, c));
}

/** Whether a file's last line is to be left out. It must start with a word for a sum, or be alone in starting with none. */
export function isTotal(
  last: Line,
  head: readonly Line[],
  mark: DecimalMark,
  options: SplitOptions,
): boolean {
  const opening = last.cells.find((cell) => !isBlank(cell))?.trim();
  if (options.codes || opening === undefined) return false;
  const isNamed = /^(?:grand )?(?:total|sum)s?:?$/i.test(opening);
  const lacksName =
    isBlank(last.cells[0]) && head.every(({ cells, number }) => number >= last.number || !isBlank(cells[0]));
  const isSum = (isNamed || lacksName) && sumsRows(last, head, mark, isNamed);
  if (!isNamed && !isSum) return false;
  const place = { line: last.number };
  if (isSum && options.keepsAll)
    throw new EforestError(
      'BAD_FORMAT',
      'it sums the other rows, and has no holes to fill. Remove it.',
      place,
    );
  const reason = isSum
    ? 'it sums the other rows, so it is left out.'
    : `it starts with ${shown(opening)}, but sums no column, so it is read as a row.`;
  warn(options, warningOf('TOTAL_ROW', reason, place));
  return isSum;
}
