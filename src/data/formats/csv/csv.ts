/** CSV and TSV, as people and programs save them. */
import { checkWhole, EforestError } from '../../../errors.js';
import type { Source } from '../../../runtime/source.js';
import { counted, grouped } from '../../../wording.js';
import { isBlank, type RawRows } from '../../cells/raw.js';
import { widthOf } from '../../rows/matrix.js';
import type { Cell } from '../../rows/table.js';
import type { CellOptions, Chunks, Format } from '../format.js';
import type { Sheet } from '../sheet.js';
import { checkRowLength, countOf, inChunks, MAX_ROW_LENGTH, textOf } from '../text.js';
import { checkDelimiter, findDelimiter } from './dialect.js';
import { findLayout, type Layout } from './header.js';
import { type Dialect, guardFormula, type Line, type Papa, splitLines } from './lines.js';

/** The layout is found from at least this much text, and this many lines. */
const HEAD_LENGTH = 2 ** 16;
const HEAD_LINES = 40;

const loadPapa = async (): Promise<Papa> => (await import('papaparse')).default;

const badQuotes = (line: number): EforestError =>
  new EforestError(
    'BAD_FORMAT',
    `Line ${grouped(line)}: a quoted cell is not closed, or goes on after its closing quote. Write a quote inside a cell as "".`,
  );

/** The first piece is long enough to show the layout, and the last one ends its line. */
async function* piecesOf(
  source: Source,
  { encoding, skipLines = 0 }: CellOptions,
): AsyncGenerator<{ text: string; newline: Dialect['newline'] }> {
  let head = '';
  let newline: Dialect['newline'] | undefined;
  let toSkip = checkWhole('--skip-lines', skipLines, 0, 2 ** 32);
  const endOfLine = (): Dialect['newline'] => (countOf('\r', head) > 2 * countOf('\n', head) ? '\r' : '\n');
  for await (const text of textOf(source, encoding)) {
    if (newline !== undefined) {
      yield { text, newline };
      continue;
    }
    head += text;
    const end = endOfLine();
    for (; toSkip > 0 && head.includes(end); toSkip--) head = head.slice(head.indexOf(end) + 1);
    if (head.length <= MAX_ROW_LENGTH && (head.length < HEAD_LENGTH || countOf(end, head) < HEAD_LINES))
      continue;
    newline = end;
    yield { text: head, newline };
  }
  if (newline !== undefined) yield { text: newline, newline };
  else if (toSkip === 0) yield { text: head + endOfLine(), newline: endOfLine() };
}

function checkLine(
  { cells, number, hasBadQuotes }: Line,
  { width, names }: Layout,
  options: CellOptions,
): void {
  if (hasBadQuotes) throw badQuotes(number);
  if (cells.length < width || (cells.length > width && !cells.slice(width).every(isBlank))) {
    throw new EforestError(
      'BAD_SHAPE',
      `Line ${grouped(number)}: expected ${counted(width, 'cell')} as in the ${names ? 'header' : 'first row'}, but got ${grouped(cells.length)}. ` +
        'Mend it, or give --delimiter or --skip-lines if the table is laid out otherwise.',
    );
  }
  if (width > 1 && options.header === undefined && names?.every((name, c) => name === cells[c]!.trim())) {
    throw new EforestError(
      'BAD_FORMAT',
      `Line ${grouped(number)} repeats the header. Remove it, or give --header to read it as a row.`,
    );
  }
}

async function* readDelimited(source: Source, options: CellOptions, usual: string): AsyncGenerator<RawRows> {
  const papa = await loadPapa();
  let delimiter = options.delimiter === undefined ? undefined : checkDelimiter(options.delimiter);
  let layout: Layout | undefined;
  let [rest, number, first] = ['', 1 + (options.skipLines ?? 0), 0];
  let isHead = true;
  for await (const { text: piece, newline } of piecesOf(source, options)) {
    let text = rest + piece;
    if (isHead) {
      isHead = false;
      if (text.slice(0, 4).includes('\0'))
        throw new EforestError(
          'BAD_FORMAT',
          'Line 1 has zero bytes. If the file is UTF-16, give --encoding utf-16le or utf-16be.',
        );
      // Excel's way to name the delimiter. Its line stays, empty, to keep the count.
      const [hint = '', named] = /^sep=([^"\r\n])(?=[\r\n])/i.exec(text) ?? [];
      text = text.slice(hint.length);
      delimiter ??= named;
    }
    delimiter ??= findDelimiter(
      papa,
      text.slice(0, Math.max(HEAD_LENGTH, (HEAD_LINES * text.length) / (countOf(newline, text) + 1))),
      newline,
      usual,
    );
    const split = splitLines(papa, text, { delimiter, newline }, number, options.codes);
    [rest, number] = [split.rest, split.restNumber];
    checkRowLength(rest.length, `Line ${grouped(number)}`, 'Is a quote left open?');
    if (split.lines.length === 0) continue;
    layout ??= findLayout(split.lines, options);
    const { firstRow, names, width } = layout;
    const header = names && split.lines.find((line) => line.number === firstRow - 1);
    if (header?.hasBadQuotes) throw badQuotes(header.number);
    const lines = split.lines.filter((line) => line.number >= firstRow);
    for (const line of lines) checkLine(line, layout, options);
    yield {
      names,
      width,
      delimiter,
      first,
      rows: lines.map(({ cells }) => cells),
      lines: lines.map((line) => line.number),
    };
    first += lines.length;
  }
  if (rest.trim() !== '') throw badQuotes(number);
}

async function* writeDelimited(sheets: AsyncIterable<Sheet>, delimiter: string): Chunks {
  // Other delimiters are quoted too, or a short file could seem to be split by them.
  const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[,;|\t]/.test(cell);
  // A row of missing cells must not look like an empty row.
  const ended = (line: string, width: number): string => `${line.length < width ? '""' : ''}${line}\n`;
  let papa: Papa | undefined;
  const lineOf = (cells: readonly Cell[]): string => {
    const guarded = cells.map((cell) => (typeof cell === 'string' ? guardFormula(cell) : cell));
    return ended(papa!.unparse([guarded], { delimiter, quotes }), cells.length);
  };
  for await (const { fields, rows, cells, bare } of sheets) {
    if (bare) {
      const width = widthOf(bare);
      const numbersAt = (row: number): string =>
        bare.data.subarray(row * width, (row + 1) * width).join(delimiter);
      yield* inChunks(rows, (row) => ended(numbersAt(row).replaceAll('NaN', ''), width));
      continue;
    }
    if (papa === undefined) {
      papa = await loadPapa();
      yield lineOf(fields.map(({ name }) => name));
    }
    yield* inChunks(rows, (row) => lineOf(cells(row)));
  }
}

const delimited = (name: string, pattern: RegExp, delimiter: string): Format => ({
  name,
  pattern,
  readCells: (source, options) => readDelimited(source, options, delimiter),
  writeSheets: (sheets) => writeDelimited(sheets, delimiter),
});

// The UCI repository names its tables .data and .test.
export const csv = delimited('csv', /\.(?:csv|txt|data|test)$/, ',');
export const tsv = delimited('tsv', /\.(?:tsv|tab)$/, '\t');
