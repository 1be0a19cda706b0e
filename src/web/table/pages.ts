/** Which rows of a batch the table shows, in which order, and whose rule. */
import { button, element, group, hint, setChildren } from '../dom.js';
import { columnsOf, type Model } from '../model.js';
import { TabStore } from '../tab-store.js';
import { grouped } from '../words.js';
import type { Batch, DecodedRow } from './batch.js';
import { decodedTable, ruleOf } from './decoded-table.js';
import { rowsByScore } from './findings.js';

const PAGE_ROWS = 10;

export function createPages(model: Model, onChange: () => void) {
  const columns = columnsOf(model);
  const store = new TabStore<boolean>(model, 'by score');
  const table = group('result');
  const rule = element('div', { className: 'rule result', ariaLive: 'polite' });
  const position = hint();
  let isByScore = store.read() ?? false;
  /** Without one, the first row is. */
  let selected: number | undefined;
  /** Selects the control that is to have the focus once the table is made anew. */
  let wantsFocus: string | undefined;
  let neighbours: Record<'previous' | 'next', number | undefined>;

  function orderOf({ scores, count }: Batch): number[] {
    return isByScore && scores ? rowsByScore(scores) : Array.from({ length: count }, (_, row) => row);
  }

  function rowsToShow(batch: Batch): number[] {
    const order = orderOf(batch);
    const at = selected === undefined ? 0 : Math.max(order.indexOf(selected), 0);
    const start = at - (at % PAGE_ROWS);
    return order.slice(start, start + PAGE_ROWS);
  }

  function goTo(row: number | undefined, focus?: string): void {
    [selected, wantsFocus] = [row, focus];
    onChange();
  }

  function select(row: DecodedRow): void {
    selected = row.row;
    setChildren(rule, ...ruleOf(row));
  }

  function toggleOrder(): void {
    isByScore = !isByScore;
    store.write(isByScore);
    goTo(undefined, '.sort');
  }

  function show(batch: Batch, rows: DecodedRow[]): void {
    const order = orderOf(batch);
    const start = order.indexOf(rows[0]!.row);
    const current = rows.find(({ row }) => row === selected) ?? rows[0]!;
    const scrolled = table.querySelector('.scroller')?.scrollLeft ?? 0;
    const state = { selected: current.row, isByScore, select, toggleOrder };
    setChildren(table, decodedTable(columns, batch, rows, state));
    setChildren(rule, ...ruleOf(current));
    table.querySelector('.scroller')!.scrollLeft = scrolled;
    if (wantsFocus) table.querySelector<HTMLElement>(wantsFocus)?.focus();
    wantsFocus = undefined;

    neighbours = { previous: order[start - PAGE_ROWS], next: order[start + PAGE_ROWS] };
    previous.ariaDisabled = `${neighbours.previous === undefined}`;
    next.ariaDisabled = `${neighbours.next === undefined}`;
    pager.hidden = batch.count <= PAGE_ROWS;
    const span = `${grouped(start + 1)} to ${grouped(start + rows.length)} of ${grouped(batch.count)}`;
    position.textContent = isByScore ? `${span}, by score` : `Rows ${span}`;
  }

  const turn = (way: keyof typeof neighbours) => () => neighbours[way] === undefined || goTo(neighbours[way]);
  const [previous, next] = [button('Previous', turn('previous')), button('Next', turn('next'))];
  const pager = group('bar foot', position, previous, next);
  return {
    elements: [table, pager, rule],
    rowsToShow,
    show,
    visit: (row: number) => goTo(row, ':checked'),
    rewind: () => goTo(undefined),
  };
}
