/** One sheet of an Excel workbook, through read-excel-file. It is read whole. */
import { Readable } from 'node:stream';
import { EforestError } from '../../errors.js';
import { keepChunks } from '../../runtime/source.js';
import { grouped, shown } from '../../wording.js';
import { isBlank, vectorOf } from '../cells/block.js';
import { shownNames } from '../cells/options.js';
import { plainCell } from '../cells/readers.js';
import { clockTextOfSeconds, DATE_UNITS } from '../rows/times.js';
import { stretchesOf } from '../rows/work.js';
import { findFooter, MOST_FOOTER_LINES } from './csv/footer.js';
import { findLayout } from './csv/header.js';
import type { Line } from './csv/lines.js';
import { type Format, pieceOf } from './format.js';
import { unreadable } from './typed/header.js';

const MOST_BYTES = 2 ** 29;
/** The library makes room for every cell up to the last. So many would take more than MOST_BYTES, if they were there. */
const MOST_CELLS = 2 ** 25;
const HEAD_ROWS = 1000;
const BLOCK_CELLS = 2 ** 18;

const notExcel = unreadable('an Excel');
const tooLarge = (what: string): EforestError =>
  new EforestError('LIMIT', `A workbook may have at most ${what}. Save the sheet as CSV.`);

/** A ZIP's own sizes may lie, so it is unpacked once without being kept. */
async function checkSize(chunks: readonly Uint8Array[]): Promise<void> {
  const { Parse } = await import('unzipper-esm');
  let bytes = 0;
  for await (const entry of Readable.from(chunks).pipe(Parse({ forceStream: true }))) {
    let [rows, columns] = [0, 0];
    for await (const chunk of entry as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (Math.max(bytes, entry.vars.uncompressedSize) > MOST_BYTES) throw tooLarge('512 MiB once unpacked');
      for (const [, letters = '', row] of chunk.toString('latin1').matchAll(/ r="([A-Z]*)(\d+)"/g)) {
        rows = Math.max(rows, Number(row));
        columns = Math.max(
          columns,
          [...letters].reduce((place, letter) => 26 * place + letter.charCodeAt(0) - 64, 0),
        );
      }
      if (rows * columns > MOST_CELLS)
        throw tooLarge(`${grouped(MOST_CELLS)} cells in a sheet, empty ones included`);
    }
  }
}

async function readRows(chunks: readonly Uint8Array[], sheet: string | undefined): Promise<unknown[][]> {
  await checkSize(chunks);
  const { readSheet } = await import('read-excel-file/node');
  return readSheet(Readable.from(chunks), sheet ?? 1, { trim: false }).catch((error) => {
    if (error.name !== 'SheetNotFoundError' || sheet === undefined) throw error;
    throw new EforestError(
      'BAD_OPTION',
      `it names ${shown(sheet)}, but the sheets are ${shownNames(error.sheets)}.`,
      { option: 'sheet' },
    );
  });
}

/** Notes or a cover often come before the table. */
async function refuseNotes(chunks: readonly Uint8Array[]): Promise<void> {
  const { default: readSheets } = await import('read-excel-file/node');
  const sheets = await readSheets(Readable.from(chunks));
  const table = sheets.slice(1).find(({ data }) => data.length > 1 && data[0]!.length > 1)?.sheet;
  if (table === undefined) return;
  throw new EforestError(
    'BAD_FORMAT',
    `Its first sheet has at most one column, but ${shown(table)} has more.`,
    {
      remedies: [table, sheets[0]!.sheet].map((value) => ({ option: 'sheet', value })),
    },
  );
}

/** Excel counts a time of day from the day before its calendar starts. */
const DAY_ZERO = Date.UTC(1899, 11, 30);
const withClock = (cell: unknown): unknown =>
  cell instanceof Date && cell.getTime() < DAY_ZERO + 2 * DATE_UNITS.day
    ? clockTextOfSeconds((cell.getTime() - DAY_ZERO) / 1000)
    : cell;

interface Row {
  cells: unknown[];
  number: number;
}

/** Those that are not empty. A table may start in any column, so the empty ones before it are left out too. */
function rowsOf(sheet: readonly unknown[][], skipLines = 0): Row[] {
  const rows = sheet
    .map((cells, row) => ({ cells, number: row + 1 }))
    .filter(({ cells, number }) => number > skipLines && !cells.every(isBlank));
  let margin = 0;
  while (rows.length > 0 && rows.every(({ cells }) => isBlank(cells[margin]))) margin++;
  return rows.map(({ cells, number }) => ({ cells: cells.slice(margin).map(withClock), number }));
}

const lineOf = ({ cells, number }: Row): Line => ({
  cells: cells.map((cell) => String(plainCell(cell) ?? '')),
  number,
  hasBadQuotes: false,
});

export const xlsx: Format = {
  name: 'xlsx',
  pattern: /\.xls[xm]$/,

  async *split(source, options) {
    if (source.fillFrom && source.mostBytes > MOST_BYTES) throw tooLarge('512 MiB once unpacked');
    const chunks = await keepChunks(source);
    const all = rowsOf(await readRows(chunks, options.sheet).catch(notExcel), options.skipLines);
    if (options.sheet === undefined && all.every(({ cells }) => cells.slice(1).every(isBlank)))
      await refuseNotes(chunks).catch(notExcel);
    if (all.length === 0) return;
    const [head, dialect] = [all.slice(0, HEAD_ROWS).map(lineOf), { delimiter: ',', newline: '\n' } as const];
    const { firstRow, width, names } = findLayout(head, dialect, { ...options, delimiter: ',' });
    const isRow = ({ number }: Row): boolean => number >= firstRow;
    const tail = all.slice(-MOST_FOOTER_LINES).map(lineOf).filter(isRow);
    const footer = findFooter(tail, head.filter(isRow), '.', options) ?? Number.POSITIVE_INFINITY;
    const body = all.filter((row) => isRow(row) && row.number < footer);
    const long = body.find(({ cells }) => !cells.slice(width).every(isBlank));
    if (long)
      throw new EforestError('BAD_SHAPE', 'it has a cell to the right of the table.', { line: long.number });
    for (const { begin, end } of stretchesOf(body.length, BLOCK_CELLS / width)) {
      const rows = body.slice(begin, end);
      const vectors = Array.from({ length: width }, (_, c) =>
        vectorOf(rows.length, (row) => rows[row]!.cells[c]),
      );
      const lines = rows.map(({ number }) => number);
      yield pieceOf({ names, rows: rows.length, vectors, lines }, body.length);
    }
  },
};
