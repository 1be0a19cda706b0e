/** The rows that score highest, with the columns to blame. */
import { button, element, group, hint } from '../dom.js';
import type { Scores } from '../model.js';
import { grouped, shownCell } from '../words.js';

const MOST_ROWS = 3;

const rankInWords = (percentile: number): string =>
  percentile >= 100
    ? 'More unusual than any sampled training row'
    : `More unusual than ${Math.floor(percentile * 10) / 10}% of the training rows`;

export function unusualRows(
  { scores, percentiles, blame, ids }: Scores,
  goTo: (row: number) => void,
): HTMLElement {
  const worst = [...scores.keys()].sort((a, b) => scores[b]! - scores[a]!).slice(0, MOST_ROWS);
  const itemOf = (row: number): HTMLElement => {
    const names = Object.entries(ids ?? {}).map(
      ([name, values]) => `${name} ${shownCell(values[row] ?? null)}`,
    );
    const reasons = blame[row]!.map(({ column, seen, expected }) =>
      element(
        'li',
        {},
        element('b', {}, column),
        ` is ${shownCell(seen)}, where ${shownCell(expected)} is usual`,
      ),
    );
    return element(
      'li',
      {},
      group(
        'title',
        button(`Row ${grouped(row + 1)}`, () => goTo(row)),
        element('span', {}, `score ${scores[row]!.toFixed(1)}`),
      ),
      hint([...names, rankInWords(percentiles[row]!)].join(' · ')),
      element('ul', {}, ...reasons),
    );
  };
  return element('ol', { className: 'unusual' }, ...worst.map(itemOf));
}
