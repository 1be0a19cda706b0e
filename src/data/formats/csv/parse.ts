/** Turns a piece of delimited text into a block, with no string for a number or for a label that comes again. */
import { EforestError } from '../../../errors.js';
import { counted, grouped } from '../../../wording.js';
import { isDigit, NumberScanner, ZERO } from '../../bytes/scanner.js';
import { DistinctTexts } from '../../bytes/texts.js';
import {
  ABSENT,
  type Block,
  cellAt,
  DIGITS,
  emptyVectors,
  isBlank,
  NUMBER,
  OTHER,
  TIME,
  type Vector,
} from '../../cells/block.js';
import { scanIsoTime } from '../../cells/dates.js';
import type { DecimalMark } from '../../rows/table.js';
import type { CellOptions, Piece } from '../format.js';
import { bufferOf } from '../text.js';
import type { Layout } from './header.js';
import { type Dialect, type Line, RETURN, SPACE, Tokenizer } from './lines.js';

/** What holds for all of a file's rows. */
export interface Form extends Pick<CellOptions, 'header'> {
  dialect: Dialect;
  layout: Layout;
  /** The one that most of its numbers have. A column with the other is still read, but as text. */
  mark: DecimalMark;
  /** Whether a line of only delimiters is a row of missing cells. */
  keepsDelimited: boolean | undefined;
  /** Whether each cell must give back its very text. */
  isVerbatim: boolean | undefined;
}

export interface DelimitedPiece extends Piece {
  form: Form;
  firstLine: number;
}

/** Shorter numbers with an exponent, such as 1E5, may be codes. */
const LEAST_LONG_NUMBER = 7;

export const badQuotes = (line: number): EforestError =>
  new EforestError(
    'BAD_FORMAT',
    'a quoted cell is not closed, or goes on after its closing quote. Write a quote inside a cell as "".',
    { line },
  );

function checkLine(
  { cells, number, hasBadQuotes }: Line,
  { layout: { width, names, written }, header }: Form,
): void {
  if (hasBadQuotes) throw badQuotes(number);
  if (cells.length < width || (cells.length > width && !cells.slice(width).every(isBlank))) {
    throw new EforestError(
      'BAD_SHAPE',
      `expected ${counted(width, 'cell')} as in the ${names ? 'header' : 'other rows'}, but got ${grouped(cells.length)}.`,
      {
        line: number,
        remedies: [
          { option: 'delimiter', effect: 'if the cells are separated otherwise' },
          { option: 'skipLines', effect: 'if the table starts further down' },
        ],
      },
    );
  }
  if (width > 1 && header === undefined && written?.every((name, c) => name === cells[c]!.trim())) {
    throw new EforestError('BAD_FORMAT', 'it repeats the header, so remove it.', {
      line: number,
      remedies: [
        {
          option: 'header',
          value: true,
          and: { option: 'badCells', value: 'missing' },
          effect: 'to read it as a row',
        },
      ],
    });
  }
}

class PieceParser {
  /** Whether some number or time does not give back its text. */
  isLossy = false;
  readonly #vectors: Vector[];
  readonly #form: Form;
  readonly #tokenizer: Tokenizer;
  readonly #scanner: NumberScanner;
  readonly #numberNames: number[];
  readonly #texts: DistinctTexts[] = [];
  /** Those of all vectors, one after another. */
  readonly #values: Float64Array;
  readonly #forms: Uint8Array;
  /** Each vector has room for one row more, which an empty line may need. */
  readonly #stride: number;

  constructor({ chunks, form, firstLine, mostRows }: DelimitedPiece) {
    this.#form = form;
    this.#tokenizer = new Tokenizer(bufferOf(chunks[0]!), form.dialect, firstLine);
    this.#scanner = new NumberScanner(this.#tokenizer.bytes, form.mark.charCodeAt(0));
    this.#numberNames = (form.layout.written ?? []).map(Number.parseFloat);
    this.#stride = mostRows + 1;
    this.#vectors = emptyVectors(form.layout.width + 1, this.#stride);
    this.#values = new Float64Array(this.#vectors[0]!.values.buffer);
    this.#forms = new Uint8Array(this.#vectors[0]!.forms.buffer);
  }

  parse(): Block {
    const [tokenizer, { layout, dialect, mark, keepsDelimited }] = [this.#tokenizer, this.#form];
    const lines: number[] = [];
    for (let at = 0; at < tokenizer.bytes.length; ) {
      const number = tokenizer.line;
      const next = number < layout.firstRow ? -1 : this.#scanRow(at, lines.length);
      if (next >= 0 && !this.#mayBeNoRow(lines.length)) {
        lines.push(number);
        tokenizer.line++;
        at = next;
        continue;
      }
      // All that is unusual about a row is judged by its text.
      tokenizer.line = number;
      const row = tokenizer.row(at, keepsDelimited);
      if (row === undefined || (row.line?.hasBadQuotes && layout.names && number === layout.firstRow - 1))
        throw badQuotes(number);
      if (row.line && number >= layout.firstRow) {
        checkLine(row.line, this.#form);
        lines.push(number);
      }
      at = row.next;
    }
    const [rows, vectors] = [lines.length, this.#vectors.slice(0, layout.width)];
    for (const vector of vectors) {
      vector.values = vector.values.subarray(0, rows);
      vector.forms = vector.forms.subarray(0, rows);
      vector.mark = mark;
    }
    return { names: layout.names, rows, vectors, lines, delimiter: dialect.delimiter };
  }

  /** Gives where the next row starts, or -1 if this one has a fault or cells to spare. */
  #scanRow(begin: number, row: number): number {
    const { bytes, delimiter, delimiterLength, newline } = this.#tokenizer;
    const vectors = this.#vectors;
    const scanner = this.#scanner;
    const values = this.#values;
    const forms = this.#forms;
    const stride = this.#stride;
    const { width } = this.#form.layout;
    const quickDelimiter = delimiterLength === 1 ? delimiter : -1;
    for (let c = 0, at = begin, cell = row; c <= width; c++, cell += stride) {
      // Most cells of an image are one digit.
      if (bytes[at + 1] === quickDelimiter && isDigit(bytes[at]!)) {
        values[cell] = bytes[at]! - ZERO;
        forms[cell] = DIGITS;
        at += 2;
        continue;
      }
      const value = scanner.scan(at);
      let { end } = scanner;
      if (
        !Number.isNaN(value) &&
        scanner.decimals >= 0 &&
        (bytes[end] === quickDelimiter || bytes[end] === newline)
      ) {
        values[cell] = value;
        forms[cell] = DIGITS + scanner.decimals;
        if (scanner.decimals > 0) vectors[c]!.hasMarks = true;
      } else {
        end = this.#scanCell(at, c, cell, value);
        if (end < 0) return -1;
      }
      // One delimiter may end each line.
      if (bytes[end] === newline)
        return c === width - 1 || (c === width && forms[cell] === ABSENT) ? end + 1 : -1;
      at = end + delimiterLength;
    }
    return -1;
  }

  /** `scanned` is the number that it starts with, if any. Gives where it ends, or -1. */
  #scanCell(begin: number, c: number, cell: number, scanned: number): number {
    const tokenizer = this.#tokenizer;
    const scanner = this.#scanner;
    const { bytes } = tokenizer;
    const end = tokenizer.endOfCell(begin);
    if (end < 0 || tokenizer.hasBadQuotes) return -1;
    const last = end > begin && bytes[end - 1] === RETURN ? end - 1 : end;
    const { isVerbatim } = this.#form;
    const isQuoted = tokenizer.opening >= 0 && !isVerbatim;
    let first = isQuoted ? tokenizer.opening + 1 : begin;
    const beyond = isQuoted ? tokenizer.closing : last;
    while (bytes[first] === SPACE && first < beyond && !isVerbatim) first++;
    let form = ABSENT;
    let value = first === begin ? scanned : scanner.scan(first);
    const isNumber = !Number.isNaN(value) && scanner.end === beyond;
    if (isNumber && scanner.decimals >= 0) {
      form = DIGITS + scanner.decimals;
    } else if (
      isNumber &&
      !isVerbatim &&
      beyond - first >= LEAST_LONG_NUMBER &&
      Number.isFinite(value) &&
      !scanner.mayBeHuge(first, value)
    ) {
      form = NUMBER;
    } else if (last > begin) {
      value = isVerbatim ? Number.NaN : scanIsoTime(bytes, first, beyond);
      form = Number.isNaN(value) ? OTHER : TIME;
    }
    if (form === OTHER) value = this.#placeOf(c, begin, last);
    if (form === NUMBER || form > DIGITS) this.#vectors[c]!.hasMarks = true;
    this.isLossy ||= form === NUMBER || form === TIME;
    this.#values[cell] = value;
    this.#forms[cell] = form;
    return end;
  }

  #placeOf(c: number, begin: number, end: number): number {
    const vector = this.#vectors[c]!;
    const tokenizer = this.#tokenizer;
    this.#texts[c] ??= new DistinctTexts(tokenizer.bytes);
    const place = this.#texts[c].numberOf(begin, end);
    if (place < vector.others.length) return place;
    const text = tokenizer.text(begin, end);
    vector.others.push(text);
    if (this.#form.isVerbatim && text.length !== end - begin) {
      vector.written ??= [];
      vector.written[place] = tokenizer.bytes.toString('utf8', begin, end);
    }
    return place;
  }

  /** Whether it could be an empty line, or the header again. */
  #mayBeNoRow(row: number): boolean {
    const { width, written } = this.#form.layout;
    for (let c = 0; c < width; c++) {
      const vector = this.#vectors[c]!;
      const cell = vector.forms[row] === OTHER ? (cellAt(vector, row) as string).trim() : '';
      if (
        vector.forms[row]! > OTHER
          ? vector.values[row] !== this.#numberNames[c]
          : cell !== '' && cell !== written?.[c]
      )
        return false;
    }
    return true;
  }
}

export async function parseDelimited(piece: DelimitedPiece): Promise<Block> {
  const parser = new PieceParser(piece);
  const block = parser.parse();
  let verbatim: Block | undefined;
  const asWritten = (column: number): Vector => {
    verbatim ??= new PieceParser({ ...piece, form: { ...piece.form, isVerbatim: true } }).parse();
    return verbatim.vectors[column]!;
  };
  return parser.isLossy ? { ...block, asWritten } : block;
}
