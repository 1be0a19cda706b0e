/** Finds a delimited file's layout in its first lines, and cuts it into pieces. */
import { checkWhole, EforestError } from '../../../errors.js';
import type { Source } from '../../../runtime/source.js';
import type { DecimalMark } from '../../rows/table.js';
import type { SplitOptions } from '../format.js';
import {
  checkRowBytes,
  checkRowLength,
  countOf,
  LINE_FEED,
  MAX_ROW_LENGTH,
  NO_BYTES,
  OTHER_ENCODING,
  sizesOf,
  type TextPart,
  textOf,
} from '../text.js';
import { endOfRows } from './boundaries.js';
import { checkDelimiter, findDialect } from './dialect.js';
import { findFooter, MOST_FOOTER_LINES, mayBeFooter } from './footer.js';
import { findLayout } from './header.js';
import { type Dialect, type Line, splitLines } from './lines.js';
import { badQuotes, type DelimitedPiece, type Form } from './parse.js';

/** The layout is found from at least this much text, and this many lines. */
const HEAD_LENGTH = 2 ** 16;
const HEAD_LINES = 40;

const OPEN_QUOTE = 'Is a quote left open?';

/** Each column costs a little in each piece, so a piece of a wide file is longer. */
const WIDE = { columns: 256, bytesPerColumn: 2 ** 10, mostBytes: 2 ** 23 };

/** Enough text to show the layout, after the lines to skip. A file's last line is ended. */
async function readOpening(
  blocks: AsyncIterator<TextPart>,
  skipLines: number,
): Promise<{ text: string; newline: Dialect['newline']; isAll: boolean }> {
  let [text, toSkip] = ['', skipLines];
  const endOfLine = (): Dialect['newline'] => (countOf('\r', text) > 2 * countOf('\n', text) ? '\r' : '\n');
  for (let block = await blocks.next(); !block.done; block = await blocks.next()) {
    text += block.value.bytes.toString();
    const newline = endOfLine();
    for (; toSkip > 0 && text.includes(newline); toSkip--) text = text.slice(text.indexOf(newline) + 1);
    if (text.length > MAX_ROW_LENGTH || (text.length >= HEAD_LENGTH && countOf(newline, text) >= HEAD_LINES))
      return { text, newline, isAll: false };
  }
  return { text: toSkip === 0 ? text + endOfLine() : '', newline: endOfLine(), isAll: true };
}

function markOf(lines: readonly Line[], { delimiter }: Dialect, { decimal }: SplitOptions): DecimalMark {
  if (delimiter === ',' || delimiter === '.') return delimiter === ',' ? '.' : ',';
  const cells = lines.flatMap((line) => line.cells);
  const count = (form: RegExp): number => cells.filter((cell) => form.test(cell)).length;
  return decimal ?? (count(/^\s*-?\d+,\d+\s*$/) > count(/^\s*-?\d+\.\d+\s*$/) ? ',' : '.');
}

/** Reads until there are rows, and gives all the text so far. Gives nothing if there are none. */
async function readHead(
  blocks: AsyncIterator<TextPart>,
  options: SplitOptions,
  usual: string,
): Promise<{ form: Form; text: string; rows: Line[] } | undefined> {
  const { header, codes, keepsAll, skipLines = 0 } = options;
  const given = options.delimiter === undefined ? undefined : checkDelimiter(options.delimiter);
  let { text, newline, isAll } = await readOpening(blocks, checkWhole('skipLines', skipLines, 0, 2 ** 32));
  if (text.slice(0, 4).includes('\0'))
    throw new EforestError('BAD_FORMAT', 'it has zero bytes, which are not text.', {
      line: 1,
      remedies: [OTHER_ENCODING],
    });
  // Excel's way to name the delimiter. Its line stays, empty, to keep the count.
  const [hint = '', named] = /^sep=([^"\r\n])(?=[\r\n])/i.exec(text) ?? [];
  text = text.slice(hint.length);
  let length = Math.max(HEAD_LENGTH, (HEAD_LINES * text.length) / (countOf(newline, text) + 1));
  const dialect = findDialect(text.slice(0, length), { ...options, newline, given: given ?? named, usual });

  for (; ; length *= 2) {
    const { lines, restNumber } = splitLines(text.slice(0, length), dialect, 1 + skipLines, codes);
    if (lines.length > 0) {
      const layout = findLayout(lines, dialect, options);
      const rows = lines.filter(({ number }) => number >= layout.firstRow);
      const mark = markOf(lines, dialect, options);
      return {
        text,
        rows,
        form: { dialect, layout, mark, header, keepsDelimited: codes || keepsAll, isVerbatim: keepsAll },
      };
    }
    checkRowLength(Math.min(length, text.length), restNumber, OPEN_QUOTE);
    if (isAll && length >= text.length) {
      if (restNumber <= skipLines + countOf(newline, text)) throw badQuotes(restNumber);
      return undefined;
    }
    while (!isAll && text.length < 2 * length) {
      const block = await blocks.next();
      isAll = block.done === true;
      text += block.done ? newline : block.value.bytes.toString();
    }
  }
}

/** What an empty row is made of. */
const BLANKS = Buffer.from('\r\n\t ,;|');

/** Lines above the last wait only while they are few and short. */
const MOST_FOOTER_BYTES = 2 ** 16;

/** Only the end of the file tells whether lines that may be a footer are the last, so such lines wait. */
function endBeforeFooter(bytes: Buffer, { dialect, layout }: Form): number {
  const end = endOfRows(bytes, dialect);
  const endOfText = (before: number): number =>
    bytes.subarray(0, before).findLastIndex((byte) => !BLANKS.includes(byte)) + 1;
  const limit = endOfText(end) - MOST_FOOTER_BYTES;
  let footer = end;
  for (let lines = 0; lines < MOST_FOOTER_LINES && footer > 0; lines++) {
    const last = endOfText(footer);
    const start = bytes.subarray(0, last).lastIndexOf(dialect.newline) + 1;
    if (lines > 0 && start < limit) break;
    if (!mayBeFooter(bytes.toString('utf8', start, last), dialect, layout.width)) break;
    footer = start;
  }
  return footer < end ? endOfRows(bytes.subarray(0, footer), dialect) : end;
}

function startOfLine(bytes: Buffer, newline: number, linesAbove: number): number {
  let start = 0;
  for (let line = 0; line < linesAbove; line++) start = bytes.indexOf(newline, start) + 1;
  return start;
}

/** A piece is the rows that end in one part of the text. */
export async function* splitDelimited(
  source: Source,
  options: SplitOptions,
  usual: string,
): AsyncGenerator<DelimitedPiece> {
  const blocks = textOf(source, options.encoding);
  const head = await readHead(blocks, options, usual);
  if (head === undefined) return;
  const { form } = head;
  const { width } = form.layout;
  const newline = form.dialect.newline.charCodeAt(0);
  const leastBytes = width > WIDE.columns ? Math.min(width * WIDE.bytesPerColumn, WIDE.mostBytes) : 0;
  const sizes = sizesOf(source);
  let waiting = [NO_BYTES];
  let [firstLine, waitingLines] = [1 + (options.skipLines ?? 0), 0];
  function* cut(
    part: Buffer,
    least = 0,
    newlines = countOf(newline, part),
    endOf = (bytes: Buffer) => endBeforeFooter(bytes, form),
  ): Generator<DelimitedPiece> {
    waiting.push(part);
    waitingLines += newlines;
    if (waiting.reduce((all, { length }) => all + length, 0) < least) return;
    const bytes = Buffer.concat(waiting);
    const end = endOf(bytes);
    const lines = waitingLines - countOf(newline, bytes.subarray(end));
    // Each cell of a row takes at least the byte that ends it.
    const mostRows = Math.min(lines, Math.floor(end / Math.max(width, 1)));
    if (end > 0) yield { ...sizes(bytes.subarray(0, end), mostRows), form, firstLine };
    waiting = [bytes.subarray(end)];
    firstLine += lines;
    waitingLines -= lines;
    checkRowBytes(waiting[0]!, firstLine, OPEN_QUOTE);
  }
  yield* cut(Buffer.from(head.text));
  for await (const { bytes, lineFeeds } of blocks)
    yield* cut(bytes, leastBytes, newline === LINE_FEED ? lineFeeds : undefined);
  if (waiting.some(({ length }) => length > 0)) yield* cut(Buffer.of(newline));
  const rest = waiting[0]!;
  const { lines } = splitLines(`${rest}`, form.dialect, firstLine);
  const tail = lines.filter(({ number }) => number >= form.layout.firstRow);
  const end = endOfRows(rest, form.dialect);
  const footer = end === rest.length ? findFooter(tail, head.rows, form.mark, options) : undefined;
  yield* cut(NO_BYTES, 0, 0, () =>
    footer === undefined ? end : startOfLine(rest, newline, footer - firstLine),
  );
  if (end < rest.length) throw badQuotes(firstLine);
}
