/** JSON and JSON Lines: records, or arrays of cells. */

import { EforestError, located, messageOf } from '../../errors.js';
import type { Remedy } from '../../problems.js';
import { withHugeIntegersQuoted, withoutBareWords } from '../../runtime/json.js';
import { JsonMeter } from '../../runtime/parse-limits.js';
import { scanJsonArray, skipSpace, writeJsonArray } from '../bytes/json-numbers.js';
import { NumberScanner } from '../bytes/scanner.js';
import { ByteWriter } from '../bytes/writer.js';
import { ABSENT, type Block, DIGITS, emptyVectors, NUMBER, OTHER, TIME } from '../cells/block.js';
import { blockOfItems } from '../cells/items.js';
import { checkShape, product, widthOf } from '../rows/matrix.js';
import { opensReply, readReply } from './encode-reply.js';
import { type Encoded, type Format, type Piece, pieceOf } from './format.js';
import { jsonOf, type Sheet, timeTextOf } from './sheet.js';
import {
  bufferOf,
  checkRowBytes,
  countOf,
  LINE_FEED,
  MAX_ROW_LENGTH,
  NO_BYTES,
  sizesOf,
  textOf,
} from './text.js';

const [QUOTE, COMMA, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from(
  '",\\[]{}',
) as Uint8Array;

const AS_LINES: Remedy = { option: 'format', value: 'jsonl', effect: 'for one row on each line' };
const AS_ARRAY: Remedy = { option: 'format', value: 'json', effect: 'for one array of rows' };

function invalid(line: number, text: string, error: unknown, remedies: Remedy[]): EforestError {
  if (error instanceof EforestError) return located(error, { line });
  if (withoutBareWords(text) === text) {
    const cause = messageOf(error).slice(0, 200).replace(/\.$/, '');
    return new EforestError('BAD_FORMAT', `it is not valid JSON: ${cause}.`, { line, remedies });
  }
  return new EforestError(
    'BAD_FORMAT',
    'NaN and Infinity are not JSON, though Python writes them. Write null in their place: ' +
      'use None for json.dumps, or to_json(orient="records") in pandas.',
    { line },
  );
}

/** By default pandas writes one object, which has an object for each column. */
function noArray(text: string): EforestError {
  const reason = 'Expected a JSON array of rows.';
  return /^\s*\{\s*"[^"]*"\s*:\s*[{[]/.test(text) && !/\}\s*\n\{/.test(text)
    ? new EforestError(
        'BAD_FORMAT',
        `${reason} This is one object. From pandas, write it with to_json(orient="records").`,
      )
    : new EforestError('BAD_FORMAT', reason, { remedies: [AS_LINES] });
}

/** Where the item of an array that starts at `begin` meets a comma or a closing bracket, or -1. */
function endOfItem(bytes: Buffer, begin: number): number {
  for (let at = begin, depth = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte < OPEN_ARRAY!) {
      if (depth === 0 && byte === COMMA) return at;
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      depth++;
    } else if ((byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) && depth-- === 0) {
      return at;
    }
  }
  return -1;
}

/** Takes one value as it was parsed with its huge integers rounded, and with them quoted. */
function withBigints(rounded: unknown, quoted: unknown): unknown {
  if (typeof rounded === 'number' && typeof quoted === 'string') return BigInt(quoted);
  if (typeof rounded !== 'object' || rounded === null) return rounded;
  for (const [key, inner] of Object.entries(rounded))
    Object(rounded)[key] = withBigints(inner, Object(quoted)[key]);
  return rounded;
}

/** Sixteen digits that are no fraction. Text that only looks so costs a second parse. */
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16,}\s*(?:$|[,\]}])/;

function parseExactly(text: string): unknown {
  const item: unknown = JSON.parse(text);
  return LONG_INTEGER.test(text) ? withBigints(item, JSON.parse(withHugeIntegersQuoted(text))) : item;
}

interface JsonPiece extends Piece {
  firstLine: number;
  /** Set for the items of an array: the first one's number, and where each ends. */
  first?: number;
  ends?: number[];
}

interface Row {
  begin: number;
  end: number;
  line: number;
}

/** Rows of nothing but numbers, as codes and pixels are, need no objects. */
function scanRows(bytes: Buffer, rows: readonly Row[]): Block['vectors'] | undefined {
  if (bytes[rows[0]?.begin ?? -1] !== OPEN_ARRAY) return undefined;
  const [scanner, cells] = [new NumberScanner(bytes), new Float64Array(rows[0]!.end - rows[0]!.begin)];
  let vectors: Block['vectors'] | undefined;
  for (const [row, { begin, end }] of rows.entries()) {
    const shape = scanJsonArray(scanner, begin, cells);
    if (shape === undefined || scanner.end > end || skipSpace(bytes, scanner.end) < end) return undefined;
    if (product(shape) * rows.length > bytes.length) return undefined;
    vectors ??= emptyVectors(checkShape([1, product(shape)])[1]!, rows.length);
    if (product(shape) !== vectors.length) return undefined;
    for (let c = 0; c < vectors.length; c++) {
      vectors[c]!.values[row] = cells[c]!;
      vectors[c]!.forms[row] = Number.isNaN(cells[c]) ? ABSENT : NUMBER;
    }
  }
  return vectors;
}

async function parse({ chunks, firstLine, first, ends }: JsonPiece): Promise<Block> {
  const bytes = bufferOf(chunks[0]!);
  const rows: Row[] = [];
  for (let at = 0, line = firstLine, counted = 0; at < bytes.length; ) {
    const begin = skipSpace(bytes, at);
    if (begin === bytes.length) break;
    const end = ends ? ends[rows.length]! : (bytes.indexOf(LINE_FEED, begin) + 1 || bytes.length + 1) - 1;
    line += countOf(LINE_FEED, bytes.subarray(counted, begin));
    rows.push({ begin, end, line });
    [at, counted] = [end + 1, begin];
  }
  // In an array, a line names a row only where it holds no more and no less than that row.
  const hasLines = !ends || (rows.length > 1 && rows.every(({ line }, i) => line === rows[0]!.line + i));
  const place = { first, lines: hasLines ? rows.map(({ line }) => line) : undefined };
  const vectors = scanRows(bytes, rows);
  if (vectors) return { ...place, rows: rows.length, vectors };
  const items = rows.map(({ begin, end, line }) => {
    const text = bytes.toString('utf8', begin, end);
    try {
      new JsonMeter(ends ? 1 : 0).add(ends ? `[${text}` : text);
      return parseExactly(text);
    } catch (error) {
      throw invalid(line, text, error, !ends && line === 1 && text[0] === '[' ? [AS_ARRAY] : []);
    }
  });
  return blockOfItems(items, place);
}

/** Written by hand, since an object would put a name such as "2024" before the others. */
function encode(
  { names, rows, vectors, bare }: Sheet,
  before: (row: number) => string,
  after: string,
): Encoded {
  const out = new ByteWriter(8 * rows * (bare ? widthOf(bare) : 3 * names.length));
  const keys = names.map((name, c) => `${c > 0 ? ',' : ''}${JSON.stringify(name)}:`);
  const texts = vectors.map((): string[] => []);
  const row = bare && { data: bare.data, shape: bare.shape.slice(1) };
  for (let r = 0; r < rows; r++) {
    out.text(before(r));
    if (row) writeJsonArray(out, row, r * widthOf(bare));
    else out.byte(OPEN_OBJECT!);
    for (let c = 0; c < vectors.length; c++) {
      const vector = vectors[c]!;
      const form = vector.forms[r]!;
      const value = vector.values[r]!;
      out.text(keys[c]!);
      if (form === OTHER) texts[c]![value] ??= jsonOf(vector.others[value]);
      if (form >= DIGITS) out.fixed(value, form - DIGITS);
      else if (form === NUMBER && Number.isFinite(value)) out.number(value);
      else
        out.text(
          form === OTHER ? texts[c]![value]! : form === TIME ? `"${timeTextOf(vector, value)}"` : 'null',
        );
    }
    out.text(row ? after : `}${after}`);
  }
  return { bytes: out.bytes };
}

export const json: Format = {
  name: 'json',
  pattern: /\.json$/,
  parse,

  async *split(source, options): AsyncGenerator<JsonPiece | Piece> {
    const [parts, sizes] = [textOf(source, options.encoding), sizesOf(source)];
    let [rest, firstLine, first] = [NO_BYTES, 1, 0];
    let state: 'before' | 'inside' | 'after' = 'before';
    for await (const part of parts) {
      let bytes = Buffer.concat([rest, part.bytes]);
      const lineAt = (at: number): number => firstLine + countOf(LINE_FEED, bytes.subarray(0, at));
      const pass = (count: number): void => {
        firstLine = lineAt(count);
        bytes = bytes.subarray(count);
      };
      if (state === 'before') pass(skipSpace(bytes, 0));
      if (state === 'before' && bytes.length > 0) {
        const text = bytes[0] === OPEN_ARRAY ? undefined : bytes.toString();
        if (text !== undefined && options.codes && opensReply(text))
          return yield pieceOf(await readReply(text, parts, options));
        if (text !== undefined) throw noArray(text);
        pass(1);
        state = 'inside';
      }
      const ends: number[] = [];
      let at = 0;
      for (let end = endOfItem(bytes, 0); state === 'inside' && end >= 0; end = endOfItem(bytes, at)) {
        if (bytes[end] === CLOSE_OBJECT) throw invalid(lineAt(end), '', 'a bracket closes nothing', []);
        if (bytes[end] === CLOSE_ARRAY) state = 'after';
        const isEmptyArray = state === 'after' && first + ends.length === 0 && skipSpace(bytes, 0) === end;
        if (!isEmptyArray) ends.push(end);
        at = end + 1;
      }
      if (ends.length > 0) yield { ...sizes(bytes.subarray(0, at), ends.length), firstLine, first, ends };
      first += ends.length;
      pass(state === 'after' ? skipSpace(bytes, at) : at);
      if (state === 'after' && bytes.length > 0)
        throw invalid(firstLine, '', 'it goes on after its array', [AS_LINES]);
      rest = bytes;
      if (rest.length > MAX_ROW_LENGTH) new JsonMeter(1).add(`[${rest}`);
      checkRowBytes(rest, firstLine);
    }
    if (state === 'after') return;
    new JsonMeter(1).add(`[${rest}`);
    throw new EforestError('BAD_FORMAT', 'The file is empty or cut off: its JSON array does not end.');
  },

  tableWriter: {
    family: 'json',
    encode: (sheet, _, isFirst) => encode(sheet, (row) => (isFirst && row === 0 ? '[\n' : ',\n'), ''),
    async *join(rounds) {
      let isEmpty = true;
      for await (const round of rounds) {
        isEmpty &&= round[0]!.bytes.length === 0;
        yield round.map(({ bytes }) => bytes);
      }
      yield isEmpty ? '[]\n' : '\n]\n';
    },
  },
};

export const jsonl: Format = {
  name: 'jsonl',
  pattern: /\.(?:jsonl|ndjson)$/,
  parse,

  async *split(source, { encoding }): AsyncGenerator<JsonPiece> {
    const sizes = sizesOf(source);
    let [rest, firstLine] = [NO_BYTES, 1];
    for await (const part of textOf(source, encoding)) {
      const bytes = Buffer.concat([rest, part.bytes]);
      const end = part.lineFeeds > 0 ? bytes.lastIndexOf(LINE_FEED) + 1 : 0;
      if (end > 0) yield { ...sizes(bytes.subarray(0, end), part.lineFeeds), firstLine };
      rest = bytes.subarray(end);
      firstLine += part.lineFeeds;
      checkRowBytes(rest, firstLine);
    }
    if (rest.length > 0) yield { ...sizes(rest, 1), firstLine };
  },

  tableWriter: { family: 'json', encode: (sheet) => encode(sheet, () => '', '\n') },
};
