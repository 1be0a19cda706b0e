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

/** `head` has the file's first rows. Where more follow, a sum is only known to be no less than theirs. */
function sumsRows(last: Line, head: readonly Line[], mark: DecimalMark): boolean {
  const rows = head.filter(({ number }) => number < last.number);
  const most = rows.length < head.length ? 1 + ROUNDING : Number.POSITIVE_INFINITY;
  const numberOf = (cell = ''): number => parseNumber(splitAmount(cell.trim())?.number ?? cell.trim(), mark);
  return last.cells.some((cell, c) => {
    const terms = rows.map(({ cells }) => numberOf(cells[c])).filter(Boolean);
    const ratio = numberOf(cell) / terms.reduce((sum, term) => sum + term, 0);
    return terms.length > 1 && ratio >= 1 - ROUNDING && ratio <= most;
  });
}

/** Whether a file's last line is to be left out. */
export function isTotal(
  last: Line,
  head: readonly Line[],
  mark: DecimalMark,
  options: SplitOptions,
): boolean {
  const opening = last.cells.find((cell) => !isBlank(cell))?.trim() ?? '';
  if (options.codes || !/^(?:grand )?(?:total|sum)s?:?$/i.test(opening)) return false;
  const [isSum, place] = [sumsRows(last, head, mark), { line: last.number }];
  if (isSum && options.keepsAll)
    throw new EforestError(
      'BAD_FORMAT',
      'it sums the other rows, and has no holes to fill. Remove it.',
      place,
    );
  const fate = isSum ? 'sums the other rows, so it is left out' : 'is read as a row, since it sums no column';
  warn(options, warningOf('TOTAL_ROW', `it starts with ${shown(opening)} and ${fate}.`, place));
  return isSum;
}
