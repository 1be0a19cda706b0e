/** Pasted rows: decoded, with their rules, their scores and their empty cells filled in. */
import { Client, Csv, Refusal } from '../api.js';
import { createControls, sizeStat, stat } from '../controls.js';
import { card, element, group, hint, setChildren, type View } from '../dom.js';
import { copyButton, downloadButton } from '../files.js';
import { Live, rememberingLast } from '../live.js';
import { columnsOf, type Model } from '../model.js';
import { noticeList } from '../notices.js';
import { grouped } from '../words.js';
import { type Batch, type DecodedRow, decodeRows, readBatch, withTriedRemedies } from './batch.js';
import { filledCells, unusualRows } from './findings.js';
import { createPages } from './pages.js';
import { refusalNotice, warningNotice } from './remedies.js';
import { rowsInput } from './rows-input.js';
import { type Source, wholeCsv } from './source.js';

function changesStat(rows: DecodedRow[]): HTMLElement {
  const cells = rows.flatMap(({ was }) => was);
  const changed = cells.filter((cell) => cell !== undefined).length;
  return stat('Cells changed', `${grouped(changed)} of ${grouped(cells.length)}`, 'In the rows shown below.');
}

export function tableView(model: Model): View {
  const columns = columnsOf(model);
  const view = group('view');
  const notices = noticeList();
  const stats = element('dl', { className: 'stats result' });
  const [filled, unusual] = [group('result stack'), group('result stack')];
  let source: Source;
  let shownBatch: Batch | undefined;

  function showBatch(batch: Batch, read: Source): void {
    shownBatch = batch;
    notices.inert = false;
    results.hidden = false;
    filledCard.hidden = batch.guesses.every(({ size }) => size === 0) && !(batch.isCut && model.fills);
    scoresButtons.hidden = batch.scores === undefined;
    setChildren(notices, ...batch.warnings.map((warning) => warningNotice(warning, read, input.editor)));
    setChildren(filled, ...filledCells(batch, columns, pages.visit));
    setChildren(unusual, ...unusualRows(batch, pages.visit));
  }

  function showInstead(refusal?: HTMLElement): void {
    shownBatch = undefined;
    notices.inert = false;
    results.hidden = true;
    setChildren(notices, refusal);
    refusal?.scrollIntoView({ block: 'nearest' });
  }

  const batchOf = rememberingLast(readBatch);
  const live = new Live(view, async (signal) => {
    const [read, choice, client] = [source, controls.choice(), new Client(model, signal)];
    if (!/\S/.test(read.head)) return showInstead;
    try {
      const batch = await batchOf(read, client);
      const rows = await decodeRows(client, batch, pages.rowsToShow(batch), choice);
      return () => {
        if (batch !== shownBatch) showBatch(batch, read);
        setChildren(stats, sizeStat(model, choice.kept, 'row'), changesStat(rows));
        pages.show(batch, rows);
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const problem = await withTriedRemedies(error.problem, read, client);
      return () => showInstead(refusalNotice(problem, read, input.editor));
    }
  });

  // The server's own CSV keeps formulas as text, and the page passes it on unread.
  const csvOf = (route: string, body = wholeCsv(source)) => new Client(model).askForCsv(route, body);
  const decodedFile = async () =>
    csvOf('decode', new Csv(await csvOf('encode'), { value: controls.choice().value }));
  const download = (what: string, make: () => Promise<Blob>) =>
    downloadButton(`Download ${what}`, `${model.name}-${what.replace(' ', '-')}.csv`, make, live);
  const downloadOrCopy = (what: string, make: () => Promise<Blob>, className = 'bar') =>
    group(className, download(what, make), copyButton(`Copy ${what}`, make, live));

  const controls = createControls(model, live.refresh);
  const pages = createPages(model, live.refresh);
  const scoresButtons = downloadOrCopy('scores', () => csvOf('score'));
  const filledButtons = downloadOrCopy('filled rows', () => csvOf('fill'), 'bar actions');
  const filledCard = card('Filled in', filledButtons, filled);
  const results = group(
    'view',
    filledCard,
    card('Decoded from their codes', controls.element, stats, ...pages.elements),
    card('Unusual rows', unusual),
    group(
      'bar foot',
      hint('Downloads have every row, with no tree lost.'),
      download('codes', () => csvOf('encode')),
      downloadOrCopy('rows', decodedFile),
      scoresButtons,
    ),
  );
  results.hidden = true;

  function take(given: Source): void {
    source = given;
    // Their controls would remove a line of the new text by its number in the old.
    notices.inert = true;
    pages.rewind();
  }

  const input = rowsInput(model, take, live.complain);
  setChildren(view, card('Your rows', ...input.elements, notices), results, live.banner);
  input.start();
  return { element: view, open: input.open };
}
