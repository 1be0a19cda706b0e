/** Parquet through hyparquet, one row group at a time. */
import type { AsyncBuffer, ColumnData, SchemaElement } from 'hyparquet';
import type { ParquetWriter } from 'hyparquet-writer';
import { EforestError, messageOf } from '../../errors.js';
import { keepChunks, type Source } from '../../runtime/source.js';
import { shown } from '../../wording.js';
import type { RawRows } from '../cells/raw.js';
import { keyOf } from '../cells/words.js';
import { checkShape } from '../rows/matrix.js';
import { type Cell, DATE_UNITS } from '../rows/table.js';
import type { Chunks, Format } from './format.js';
import type { Field, Sheet } from './sheet.js';

const PIECE_CELLS = 2 ** 16;
const GROUP_CELLS = 2 ** 21;

/** The index lies at the end, so what is no plain file is held whole. */
async function fileOf(source: Source): Promise<AsyncBuffer> {
  const { fillFrom, mostBytes } = source;
  if (fillFrom === undefined) {
    const bytes = Buffer.concat(await keepChunks(source));
    return {
      byteLength: bytes.length,
      slice: (start, end) => new Uint8Array(bytes.subarray(start, end)).buffer,
    };
  }
  return {
    byteLength: mostBytes,
    async slice(start, end = mostBytes) {
      if (start < 0 || end > mostBytes) throw new Error('its index points outside the file');
      const bytes = new Uint8Array(end - start);
      await fillFrom(bytes, start);
      return bytes.buffer;
    },
  };
}

function unreadable(error: unknown): never {
  if (error instanceof EforestError || (error as NodeJS.ErrnoException).syscall) throw error;
  throw new EforestError(
    'BAD_FORMAT',
    `This is not a Parquet file, or it is damaged: ${messageOf(error).slice(0, 200)}.`,
  );
}

async function* readParquet(source: Source): AsyncGenerator<RawRows> {
  const [{ parquetMetadataAsync, parquetRead, parquetSchema }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const file = await fileOf(source);
  const metadata = await parquetMetadataAsync(file).catch(unreadable);
  const stored = parquetSchema(metadata).children.map(({ element }) => element.name);
  const [names, width] = [stored.map((name) => name.trim()), stored.length];
  checkShape([1, width]);
  if (new Set(names.map(keyOf)).size < width)
    throw new EforestError('BAD_FORMAT', 'Two columns have the same name, letter case aside. Rename one.');
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  const parsers = { stringFromBytes: (bytes: Uint8Array) => bytes && decoder.decode(bytes) };
  const step = Math.ceil(PIECE_CELLS / width);

  yield { names, width, rows: [], first: 0 };
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    const pages = new Map(stored.map((name): [string, ColumnData[]] => [name, []]));
    const onChunk = (page: ColumnData): void => void pages.get(page.columnName)!.push(page);
    await parquetRead({ file, metadata, compressors, parsers, rowStart, rowEnd, onChunk }).catch(unreadable);
    for (let first = rowStart; first < rowEnd; first += step) {
      const end = Math.min(first + step, rowEnd);
      const rows = Array.from({ length: end - first }, () => new Array<unknown>(width));
      for (const [c, name] of stored.entries()) {
        let count = 0;
        for (const page of pages.get(name)!) {
          const last = Math.min(end, page.rowStart + page.columnData.length);
          for (let row = Math.max(first, page.rowStart); row < last; row++, count++)
            rows[row - first]![c] = page.columnData[row - page.rowStart];
        }
        if (count !== rows.length) unreadable(`the column ${shown(name)} lacks rows`);
      }
      yield { names, width, rows, first };
    }
    rowStart = rowEnd;
  }
}

/** How a field is stored. `store` gives undefined for a cell that the type cannot hold. */
interface Storage {
  element: Pick<SchemaElement, 'type' | 'converted_type'>;
  store(cell: Exclude<Cell, null>): unknown;
}

const timeOf = (cell: Cell): number => Date.parse(cell as string);

const STORAGE = {
  number: { element: { type: 'DOUBLE' }, store: (cell) => (typeof cell === 'number' ? cell : undefined) },
  integer: {
    element: { type: 'INT64' },
    store: (cell) =>
      Number.isInteger(cell) && Math.abs(cell as number) < 2 ** 63 ? BigInt(cell) : undefined,
  },
  boolean: { element: { type: 'BOOLEAN' }, store: (cell) => (typeof cell === 'boolean' ? cell : undefined) },
  category: { element: { type: 'BYTE_ARRAY', converted_type: 'UTF8' }, store: String },
  day: {
    element: { type: 'INT32', converted_type: 'DATE' },
    store: (cell) => (timeOf(cell) % DATE_UNITS.day === 0 ? timeOf(cell) / DATE_UNITS.day : undefined),
  },
  time: {
    element: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
    store: (cell) => BigInt(timeOf(cell)),
  },
} satisfies Record<string, Storage>;

/** The first of the field's possible types that holds all its first cells. */
function storageOf(field: Field, cells: readonly Cell[], isRecord: boolean): Storage {
  const { number, integer, boolean, category, day, time } = STORAGE;
  const present = cells.filter((cell) => cell !== null);
  let choices: Storage[];
  if (field.kind === 'date') choices = field.unit === 'day' ? [day, time] : [time];
  else if (field.kind !== undefined) choices = [STORAGE[field.kind], number];
  // Whole numbers in the first records say nothing of the later ones.
  else choices = present.length === 0 ? [] : isRecord ? [number, boolean] : [integer, number, boolean];
  return choices.find(({ store }) => present.every((cell) => store(cell) !== undefined)) ?? category;
}

async function* writeParquet(sheets: AsyncIterable<Sheet>): Chunks {
  const library = await import('hyparquet-writer');
  const writer = new library.ByteWriter();
  // Its offset runs on, as it does in the library's own writer of files.
  const drain = (): Uint8Array => {
    const bytes = writer.getBytes().slice();
    writer.index = 0;
    return bytes;
  };
  let file: ParquetWriter | undefined;
  let storages: Storage[] = [];
  for await (const { fields, rows, cells } of sheets) {
    const step = Math.ceil(GROUP_CELLS / Math.max(fields.length, 1));
    for (let first = 0; first < Math.max(rows, 1); first += step) {
      const group = Array.from({ length: Math.min(step, rows - first) }, (_, row) => cells(first + row));
      const columnAt = (c: number): Cell[] => group.map((row) => row[c]!);
      if (file === undefined) {
        const isRecord = fields.every(({ kind }) => kind === undefined);
        storages = fields.map((field, c) => storageOf(field, columnAt(c), isRecord));
        const elements = fields.map(({ name }, c) => ({
          name,
          repetition_type: 'OPTIONAL' as const,
          ...storages[c]!.element,
        }));
        file = new library.ParquetWriter({
          writer,
          schema: [{ name: 'root', num_children: fields.length }, ...elements],
        });
      }
      const columnData = fields.map(({ name }, c) => ({
        name,
        data: columnAt(c).map((cell) => {
          const value = cell === null ? null : storages[c]!.store(cell);
          if (value !== undefined) return value;
          throw new EforestError(
            'BAD_VALUE',
            `Column ${shown(name)}: a Parquet column has one type, and ${shown(cell)} is not of the type of the first rows.`,
          );
        }),
      }));
      await file.write({ columnData, rowGroupSize: step });
      yield drain();
    }
  }
  await (file ?? new library.ParquetWriter({ writer, schema: [{ name: 'root', num_children: 0 }] })).finish();
  yield drain();
}

export const parquet: Format = {
  name: 'parquet',
  pattern: /\.(?:parquet|pq)$/,
  readCells: readParquet,
  writeSheets: writeParquet,
};
