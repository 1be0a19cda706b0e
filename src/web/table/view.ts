/** Pasted rows: decoded, with their rules and scores. */
import { post } from '../api.js';
import { createControls, sizeStat, stat } from '../controls.js';
import { button, card, element, group, hint, setChildren } from '../dom.js';
import { downloadButton } from '../files.js';
import { live, rememberingLast } from '../live.js';
import { columnsOf, type Model } from '../model.js';
import { Notices } from '../notices.js';
import { counted, grouped } from '../words.js';
import { type Batch, decodeRows, readBatch } from './batch.js';
import { type DecodedRow, decodedTable, ruleOf } from './decoded-table.js';
import { rowsInput, type Source } from './rows-input.js';
import { unusualRows } from './unusual.js';

const PAGE_ROWS = 10;

function changesStat({ pasted }: Batch, rows: DecodedRow[]): HTMLElement {
  if (pasted === undefined) return stat('Cells changed', 'Not known', 'Paste plain CSV to see them marked.');
  const cells = rows.flatMap(({ was }) => was);
  const changed = cells.filter((text) => text !== undefined).length;
  return stat('Cells changed', `${grouped(changed)} of ${grouped(cells.length)}`, 'In the rows shown below.');
}

export function tableView(model: Model): HTMLElement {
  const view = group('view');
  const [notices, downloadNotices] = [new Notices(), new Notices()];
  const stats = element('dl', { className: 'stats' });
  const [table, unusual] = [group(''), group('')];
  const rule = element('div', { className: 'rule', ariaLive: 'polite' });
  const position = hint();
  let source: Source;
  let shownBatch: Batch | undefined;
  let selected = 0;
  let wantsFocus = false;

  const pageStart = (): number => selected - (selected % PAGE_ROWS);

  function goTo(row: number): void {
    if (row < 0 || row >= (shownBatch?.count ?? 0)) return;
    selected = row;
    refresh();
  }

  function select(row: DecodedRow): void {
    selected = row.row;
    setChildren(rule, ...ruleOf(row));
  }

  function showScores({ scores }: Batch): void {
    const visit = (row: number): void => {
      wantsFocus = true;
      goTo(row);
    };
    setChildren(unusual, typeof scores === 'string' ? hint(scores) : unusualRows(scores, visit));
    scoresButton.hidden = typeof scores === 'string';
  }

  function showPage(batch: Batch, rows: DecodedRow[], kept: number): void {
    const [first, last] = [rows[0]!.row, rows.at(-1)!.row];
    const current = rows[selected - first] ?? rows[0]!;
    const scrolled = table.querySelector('.scroller')?.scrollLeft ?? 0;
    if (batch !== shownBatch) showScores(batch);
    shownBatch = batch;
    results.hidden = false;
    setChildren(stats, sizeStat(model, kept, 'row'), changesStat(batch, rows));
    setChildren(table, decodedTable(columnsOf(model), rows, current.row, select));
    setChildren(rule, ...ruleOf(current));
    table.querySelector('.scroller')!.scrollLeft = scrolled;
    if (wantsFocus) table.querySelector<HTMLElement>(':checked')!.focus();
    wantsFocus = false;
    pager.hidden = batch.count <= PAGE_ROWS;
    position.textContent = `Rows ${grouped(first + 1)} to ${grouped(last + 1)} of ${grouped(batch.count)}`;
    previous.ariaDisabled = `${first === 0}`;
    next.ariaDisabled = `${last === batch.count - 1}`;
    const message = `The page looks at the first ${counted(batch.count, 'row')}. The downloads have them all.`;
    notices.warn([...batch.warnings, ...(batch.isCut ? [{ code: 'CUT', message }] : [])]);
  }

  function showNothing(): void {
    results.hidden = true;
    notices.warn([]);
  }

  const batchOf = rememberingLast((given: Source) => readBatch(model, given));
  const refresh = live(
    view,
    async () => {
      if (!/\S/.test(source.head)) return showNothing;
      const [choice, start] = [controls.choice(), pageStart()];
      const batch = await batchOf(source);
      if (batch.count === 0) throw new Error('There are no rows below the header.');
      const numbers = Array.from({ length: Math.min(PAGE_ROWS, batch.count - start) }, (_, i) => start + i);
      const rows = await decodeRows(model, batch, numbers, choice);
      return () => showPage(batch, rows, choice.kept);
    },
    (error) => {
      results.hidden = true;
      notices.fail(error);
    },
  );

  // The server's own CSV keeps formulas as text, and the page passes it on unread.
  const csvOf = async (route: string, body: Blob) => (await post(model, route, body, 'text/csv')).blob();
  const codesFile = () => csvOf('encode', source.whole);
  const rowsFile = async () => csvOf(`decode?value=${controls.choice().value}`, await codesFile());
  const download = (what: string, make: () => Promise<Blob>) =>
    downloadButton(
      `Download ${what}`,
      `${model.name}-${what}.csv`,
      () => {
        downloadNotices.warn([]);
        return make();
      },
      downloadNotices.fail,
    );

  const controls = createControls(model, refresh);
  const previous = button('Previous', () => goTo(pageStart() - PAGE_ROWS));
  const next = button('Next', () => goTo(pageStart() + PAGE_ROWS));
  const pager = group('bar foot', position, previous, next);
  const scoresButton = download('scores', () => csvOf('score', source.whole));
  const results = group(
    'view',
    card('Decoded from their codes', controls.element, stats, table, pager, rule),
    card('Most unusual rows', unusual),
    group(
      'bar foot',
      hint('Downloads have every row, with no tree lost.'),
      download('codes', codesFile),
      download('rows', rowsFile),
      scoresButton,
    ),
    downloadNotices.element,
  );
  results.hidden = true;

  function take(given: Source): void {
    source = given;
    selected = 0;
    refresh();
  }

  const input = rowsInput(model, take, notices.fail);
  setChildren(view, card('Your rows', ...input.elements, notices.element), results);
  input.sample();
  return view;
}
