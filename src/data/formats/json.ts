/** JSON and JSON Lines: records, or arrays of cells. */
import { EforestError, messageOf } from '../../errors.js';
import { grouped } from '../../wording.js';
import { isHugeInteger } from '../cells/numbers.js';
import { type RawRows, rawOfItems } from '../cells/raw.js';
import { sliceRows, toNested } from '../rows/matrix.js';
import type { Format } from './format.js';
import type { Sheet } from './sheet.js';
import { checkRowLength, countOf, inChunks, textOf } from './text.js';

type Library = typeof import('@streamparser/json');

/** Unlike JSON.parse it takes text in pieces, and can keep the digits of an integer past 2⁵³. */
function parserOf({ Tokenizer, TokenParser }: Library, path: '$' | '$.*', onValue: (value: unknown) => void) {
  class ExactTokenizer extends Tokenizer {
    protected override parseNumber(text: string): number {
      return (isHugeInteger(text) ? text : Number(text)) as number;
    }
  }
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ paths: [path], keepStack: false });
  tokenizer.onToken = (token) => parser.write(token);
  parser.onValue = ({ value }) => onValue(value);
  return { write: (text: string) => tokenizer.write(text), isEnded: () => parser.isEnded };
}

const invalid = (line: number, error: unknown, advice: string): EforestError =>
  new EforestError(
    'BAD_FORMAT',
    `Line ${grouped(line)} is not valid JSON: ${messageOf(error).slice(0, 200).replace(/\.$/, '')}. ${advice}`.trim(),
  );

/** Written by hand, since an object would put a name such as "2024" before the others. */
function rowWriter({ fields, cells, bare }: Sheet): (row: number) => string {
  if (bare) return (row) => JSON.stringify(toNested(sliceRows(bare, row, row + 1))[0]);
  const keys = fields.map(({ name }) => `${JSON.stringify(name)}:`);
  return (row) =>
    `{${cells(row)
      .map((cell, c) => keys[c] + JSON.stringify(cell))
      .join(',')}}`;
}

export const json: Format = {
  name: 'json',
  pattern: /\.json$/,

  async *readCells(source, { encoding }): AsyncGenerator<RawRows> {
    let items: unknown[] = [];
    let lines: number[] = [];
    let [line, first, sinceItem] = [1, 0, 0];
    let hasBegun = false;
    const parser = parserOf(await import('@streamparser/json'), '$.*', (item) => {
      items.push(item);
      lines.push(line);
    });

    for await (const text of textOf(source, encoding)) {
      if (!hasBegun && /^\s*[^\s[]/.test(text)) {
        throw new EforestError(
          'BAD_FORMAT',
          'Expected a JSON array of rows. For one row on each line, give --input-format jsonl.',
        );
      }
      hasBegun ||= text.trim() !== '';
      for (const part of text.split(/(?<=\n)/)) {
        try {
          parser.write(part);
        } catch (error) {
          throw invalid(
            line,
            error,
            parser.isEnded() ? 'For one row on each line, give --input-format jsonl.' : '',
          );
        }
        line += countOf('\n', part);
      }
      sinceItem = items.length > 0 ? 0 : sinceItem + text.length;
      checkRowLength(sinceItem, `Line ${grouped(line)}`);
      if (items.length === 0) continue;
      // A line names a row only where it holds no more and no less than that row.
      const hasLines = lines.length > 1 && lines.every((number, i) => number === lines[0]! + i);
      yield rawOfItems(items, { first, lines: hasLines ? lines : undefined });
      first += items.length;
      [items, lines] = [[], []];
    }
    if (!parser.isEnded())
      throw new EforestError('BAD_FORMAT', 'The file is empty or cut off: its JSON array does not end.');
  },

  async *writeSheets(sheets) {
    let written = 0;
    for await (const sheet of sheets) {
      const textOfRow = rowWriter(sheet);
      yield* inChunks(sheet.rows, (row) => `${written++ === 0 ? '[' : ','}\n${textOfRow(row)}`);
    }
    yield written === 0 ? '[]\n' : '\n]\n';
  },
};

/** Sixteen digits that are no fraction. Text that only looks so costs a second parse. */
const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,\]}]/;

export const jsonl: Format = {
  name: 'jsonl',
  pattern: /\.(?:jsonl|ndjson)$/,

  async *readCells(source, { encoding }): AsyncGenerator<RawRows> {
    const library = await import('@streamparser/json');
    let [rest, line, first] = ['', 0, 0];
    const parse = (text: string): unknown => {
      try {
        let item: unknown = JSON.parse(text);
        if (LONG_INTEGER.test(text)) {
          parserOf(library, '$', (exact) => {
            item = exact;
          }).write(`${text}\n`);
        }
        return item;
      } catch (error) {
        throw invalid(
          line,
          error,
          line === 1 && text.trimStart()[0] === '[' ? 'For one array of rows, give --input-format json.' : '',
        );
      }
    };
    const rowsOf = (texts: readonly string[]): RawRows => {
      const items: unknown[] = [];
      const lines: number[] = [];
      for (const text of texts) {
        line++;
        if (text.trim() === '') continue;
        items.push(parse(text));
        lines.push(line);
      }
      first += items.length;
      return rawOfItems(items, { first: first - items.length, lines });
    };
    for await (const text of textOf(source, encoding)) {
      const texts = text.split('\n');
      texts[0] = rest + texts[0];
      rest = texts.pop()!;
      yield rowsOf(texts);
      checkRowLength(rest.length, `Line ${grouped(line + 1)}`);
    }
    yield rowsOf([rest]);
  },

  async *writeSheets(sheets) {
    for await (const sheet of sheets) {
      const textOfRow = rowWriter(sheet);
      yield* inChunks(sheet.rows, (row) => `${textOfRow(row)}\n`);
    }
  },
};
