/** A page of decoded rows with their identifiers and scores, and the rule of one of them. */
import { button, type Child, element, group, hint } from '../dom.js';
import type { Cell, Column, Scores } from '../model.js';
import { counted, grouped, shownCell, shownScore } from '../words.js';
import type { Batch, DecodedRow } from './batch.js';
import { isUnusual } from './findings.js';

export interface TableState {
  selected: number;
  isByScore: boolean;
  select(row: DecodedRow): void;
  toggleOrder(): void;
}

const MOST_COLUMNS = 100;

const alignmentOf = ({ kind }: Column): string => (kind === 'number' || kind === 'integer' ? 'number' : '');

function cellElement(column: Column, cell: Cell, was?: Cell, guess?: Cell): HTMLElement {
  const className = alignmentOf(column);
  if (guess !== undefined)
    return element(
      'td',
      { className: `guess ${className}` },
      shownCell(guess),
      element('small', {}, ' filled in'),
    );
  const text = element('span', { className: cell === null ? 'missing' : '' }, shownCell(cell));
  return element(
    'td',
    { className },
    was === undefined ? text : element('mark', {}, text),
    was !== undefined && element('small', {}, ` was ${was ?? 'missing'}`),
  );
}

function scoreCells(scores: Scores | undefined, row: number): Child[] {
  if (scores === undefined) return [];
  const badge = isUnusual(scores, row) && element('b', { className: 'badge' }, 'unusual');
  return [
    ...Object.values(scores.ids ?? {}).map((values) => element('td', {}, shownCell(values[row] ?? null))),
    element('td', { className: 'number' }, badge, ` ${shownScore(scores.scores[row]!)}`),
  ];
}

const heading = (content: Child, className = '') => element('th', { scope: 'col', className }, content);

function scoreHeadings(scores: Scores | undefined, { isByScore, toggleOrder }: TableState): Child[] {
  if (scores === undefined) return [];
  const sort = heading(button('Score', toggleOrder, 'sort'), 'number');
  Object.assign(sort, { ariaSort: isByScore ? 'descending' : 'none', title: 'Sort by score' });
  return [...Object.keys(scores.ids ?? {}).map((name) => heading(name)), sort];
}

export function ruleOf({ row, rule }: DecodedRow): HTMLElement[] {
  if (rule === undefined) return [hint('This model is rotated, so its codes have no rules.')];
  const { conditions } = rule;
  const more = conditions.length - MOST_COLUMNS;
  const items = conditions.slice(0, MOST_COLUMNS).map(({ text }) => element('li', {}, text));
  if (more > 0) items.push(element('li', {}, `and ${grouped(more)} more`));
  return [
    element('h3', {}, `The rule of row ${grouped(row + 1)}`),
    hint(
      items.length > 0 ? 'Its code says all of this, and no more.' : 'Its code says nothing: any row fits.',
      conditions.some(({ text }) => /\bunseen\b/.test(text)) &&
        ' “Unseen” is any label that training did not have.',
    ),
    element('ul', { className: 'conditions' }, ...items),
  ];
}

export function decodedTable(columns: Column[], batch: Batch, rows: DecodedRow[], state: TableState) {
  const { scores, guesses } = batch;
  const shown = columns.slice(0, MOST_COLUMNS);
  const lineOf = (decoded: DecodedRow): HTMLElement => {
    const { row, cells, was } = decoded;
    const radio = element('input', {
      type: 'radio',
      name: 'row',
      checked: row === state.selected,
      ariaLabel: `Show the rule of row ${row + 1}`,
      onchange: () => state.select(decoded),
    });
    return element(
      'tr',
      { onclick: () => radio.checked || radio.click() },
      element('th', { scope: 'row' }, radio, grouped(row + 1)),
      ...scoreCells(scores, row),
      ...shown.map((column, c) => cellElement(column, cells[c] ?? null, was[c], guesses[row]!.get(c))),
    );
  };
  const names = shown.map((column) => heading(column.name, alignmentOf(column)));
  const table = element(
    'table',
    {},
    element('thead', {}, element('tr', {}, heading('Row'), ...scoreHeadings(scores, state), ...names)),
    element('tbody', {}, ...rows.map(lineOf)),
  );
  return group(
    '',
    element(
      'div',
      { className: 'scroller', tabIndex: 0, role: 'group', ariaLabel: 'Table of decoded rows' },
      table,
    ),
    columns.length > MOST_COLUMNS && hint(`The download has all ${counted(columns.length, 'column')}.`),
  );
}
