/** What stands out in a batch: the unusual rows with the columns to blame, and the cells that were filled in. */
import { button, type Child, element, hint } from '../dom.js';
import type { Column, Scores } from '../model.js';
import { counted, grouped, shownCell, shownScore } from '../words.js';
import type { Batch } from './batch.js';

/** As where the command counts the share of unusual rows. */
const UNUSUAL_PERCENTILE = 99;
const MOST_LISTED = 12;
const MOST_FILLED_ROWS = 3;

type GoTo = (row: number) => void;

export const isUnusual = ({ percentiles }: Scores, row: number): boolean =>
  percentiles[row]! > UNUSUAL_PERCENTILE;

export const rowsByScore = ({ scores }: Scores): number[] =>
  [...scores.keys()].sort((a, b) => scores[b]! - scores[a]!);

/** A button that leads to the row, its identifiers, and a list. */
function finding(row: number, goTo: GoTo, scores: Scores | undefined, list: Child[][], ...remarks: string[]) {
  const ids = Object.entries(scores?.ids ?? {}).map(
    ([name, values]) => `${name} ${shownCell(values[row] ?? null)}`,
  );
  return element(
    'li',
    {},
    button(`Row ${grouped(row + 1)}`, () => goTo(row)),
    hint([...ids, ...remarks].join(' · ')),
    element('ul', {}, ...list.map((item) => element('li', {}, ...item))),
  );
}

const bold = (text: string) => element('b', {}, text);

const rankInWords = (percentile: number): string =>
  percentile >= 100
    ? 'higher than any training row'
    : `higher than ${Math.floor(percentile * 10) / 10}% of the training rows`;

function unusualItem(scores: Scores, row: number, goTo: GoTo): HTMLElement {
  const reasons = scores.blame[row]!.map(({ column, seen, expected }) => [
    bold(column),
    ` is ${shownCell(seen)}, where ${shownCell(expected)} is usual`,
  ]);
  const rank = `Scores ${shownScore(scores.scores[row]!)}, ${rankInWords(scores.percentiles[row]!)}`;
  return finding(row, goTo, scores, reasons, rank);
}

export function unusualRows({ scores, count }: Batch, goTo: GoTo): Child[] {
  if (scores === undefined)
    return [hint('This model cannot score rows: it was imported, or was trained with a sample of 0.')];
  const rows = rowsByScore(scores).filter((row) => isUnusual(scores, row));
  const measure = `higher than ${UNUSUAL_PERCENTILE}% of the training rows`;
  if (rows.length === 0) return [hint(`None: no row scores ${measure}.`)];
  return [
    hint(
      `${grouped(rows.length)} of ${counted(count, 'row')} scored ${measure}. About ${100 - UNUSUAL_PERCENTILE} in 100 ordinary rows will, by chance.`,
      rows.length > MOST_LISTED &&
        ` These are the first ${MOST_LISTED}. Sort the table by score to see them all.`,
    ),
    element(
      'ol',
      { className: 'findings' },
      ...rows.slice(0, MOST_LISTED).map((row) => unusualItem(scores, row, goTo)),
    ),
  ];
}

export function filledCells({ guesses, scores }: Batch, columns: Column[], goTo: GoTo): Child[] {
  const rows = [...guesses.keys()].filter((row) => guesses[row]!.size > 0);
  if (rows.length === 0)
    return [hint('The first rows have no empty cell. The download fills any further down.')];
  const holes = guesses.reduce((count, { size }) => count + size, 0);
  const itemOf = (row: number): HTMLElement => {
    const cells = [...guesses[row]!].map(([c, guess]) => [`${columns[c]!.name}: `, bold(shownCell(guess))]);
    const rest = cells.splice(MOST_LISTED);
    if (rest.length > 0) cells.push([`and ${grouped(rest.length)} more`]);
    return finding(row, goTo, scores, cells);
  };
  return [
    hint(
      `Guesses for ${counted(holes, 'empty cell')}, from the other cells of the row.`,
      rows.length > MOST_FILLED_ROWS &&
        ` These are the first ${MOST_FILLED_ROWS} of ${counted(rows.length, 'row')}. The table has the rest.`,
    ),
    element('ol', { className: 'findings' }, ...rows.slice(0, MOST_FILLED_ROWS).map(itemOf)),
  ];
}
