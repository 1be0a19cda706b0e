/** A page of decoded rows, and the rule of one of them. */
import { element, group, hint } from '../dom.js';
import type { Cell, Column, Rule } from '../model.js';
import { counted, grouped, shownCell } from '../words.js';

export interface DecodedRow {
  /** Counted from 0. */
  row: number;
  cells: Cell[];
  /** For each cell, the pasted text where that differs. */
  was: (string | undefined)[];
  rule: Rule;
}

const MOST_COLUMNS = 100;

const alignmentOf = ({ kind }: Column): string => (kind === 'number' || kind === 'integer' ? 'number' : '');

function cellElement(column: Column, cell: Cell, was: string | undefined): HTMLElement {
  const text = element('span', { className: cell === null ? 'missing' : '' }, shownCell(cell));
  const content =
    was === undefined
      ? [text]
      : [element('mark', {}, text), element('small', {}, ` was ${was || 'missing'}`)];
  return element('td', { className: alignmentOf(column) }, ...content);
}

export function ruleOf({ row, rule: { conditions } }: DecodedRow): HTMLElement[] {
  const more = conditions.length - MOST_COLUMNS;
  const items = conditions.slice(0, MOST_COLUMNS).map(({ text }) => element('li', {}, text));
  if (more > 0) items.push(element('li', {}, `and ${grouped(more)} more`));
  return [
    element('h3', {}, `The rule of row ${grouped(row + 1)}`),
    hint(
      items.length > 0 ? 'Its code says all of this, and no more.' : 'Its code says nothing: any row fits.',
    ),
    element('ul', { className: 'conditions' }, ...items),
  ];
}

export function decodedTable(
  columns: Column[],
  rows: DecodedRow[],
  selected: number,
  select: (row: DecodedRow) => void,
): HTMLElement {
  const shown = columns.slice(0, MOST_COLUMNS);
  const lineOf = (decoded: DecodedRow): HTMLElement => {
    const { row, cells, was } = decoded;
    const radio = element('input', {
      type: 'radio',
      name: 'row',
      checked: row === selected,
      ariaLabel: `Show the rule of row ${row + 1}`,
      onchange: () => select(decoded),
    });
    return element(
      'tr',
      { onclick: () => radio.checked || radio.click() },
      element('th', { scope: 'row' }, radio, grouped(row + 1)),
      ...shown.map((column, c) => cellElement(column, cells[c] ?? null, was[c])),
    );
  };
  const names = shown.map((column) =>
    element('th', { scope: 'col', className: alignmentOf(column) }, column.name),
  );
  const table = element(
    'table',
    {},
    element('thead', {}, element('tr', {}, element('th', { scope: 'col' }, 'Row'), ...names)),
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
