/**
 * Parquet through hyparquet. A file may be one long row group, so reading takes two steps on the pool. The first decodes
 * a group's columns apart, and cuts each into slices. The second takes one slice of every column as a piece.
 */
import { deserialize, serialize } from 'node:v8';
import type { AsyncBuffer, ColumnChunk, FileMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import { checkMemory } from '../../../runtime/memory.js';
import { keepChunks, type Source } from '../../../runtime/source.js';
import { type Block, emptyVector, sliceVector, type Vector } from '../../cells/block.js';
import { defineItemTask, type Item, mapInOrder } from '../../rows/in-order.js';
import { MAX_COLUMNS } from '../../rows/matrix.js';
import type { StoredType } from '../../rows/stored.js';
import { type FileWork, isInline, stretchesOf } from '../../rows/work.js';
import { columnsOfSchema } from '../arrow/types.js';
import { type Format, type Piece, pieceOf, type SplitOptions } from '../format.js';
import { headerOf, type TypedColumn, unreadable } from '../typed/header.js';
import { type ColumnPlan, decodeColumn } from './decode.js';
import { ARROW_SCHEMA, storedTypeOf } from './types.js';
import { encodeGroup, joinGroups } from './write.js';

const PIECE = { cells: 2 ** 17, leastRows: 256 };
const notParquet = unreadable('a Parquet');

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

/** Neighbouring columns of one row group. Its chunks are their bytes. */
interface Span extends Item {
  plans: ColumnPlan[];
  rows: number;
  /** Whether it ends its group. */
  isLast: boolean;
}

/** The vectors of a span's columns for one piece. They are serialised if they must cross threads. */
type Slice = Vector[] | Uint8Array;

const decodeSpan = defineItemTask(
  import.meta.url,
  'decodeSpan',
  async ({ pieceRows, isHere }: { pieceRows: number; isHere: boolean }, { plans, chunks, rows }: Span) => {
    const vectors: Vector[] = [];
    for (const [c, plan] of plans.entries()) {
      const vector = await decodeColumn(plan, chunks![c]!, rows).catch(notParquet);
      vectors.push(Object.assign(vector, { stored: plan.stored }));
    }
    return Array.from(stretchesOf(rows, pieceRows), (stretch): Slice => {
      const slice = vectors.map((vector) => sliceVector(vector, stretch));
      return isHere ? slice : serialize(slice);
    });
  },
);

/** Its chunks are the slices of one span after another. */
interface SlicedPiece extends Piece, Pick<Block, 'names' | 'first' | 'metadata'> {
  /** Null for each column that was decoded, and else its type. */
  skipped: (StoredType | undefined | null)[];
}

function blockOf(
  { names, first, metadata, skipped, mostRows: rows }: SlicedPiece,
  slices: readonly Slice[],
): Block {
  const decoded = slices.flatMap((slice) => (Array.isArray(slice) ? slice : deserialize(slice))).values();
  const vectors = skipped.map(
    (type): Vector => (type === null ? decoded.next().value : emptyVector(rows, type)),
  );
  return { names, first, metadata, rows, vectors };
}

async function notedColumns(note: string | undefined): Promise<TypedColumn[]> {
  const arrow = note && (await import('@uwdata/flechette'));
  return arrow
    ? columnsOfSchema(arrow, arrow.tableFromIPC(new Uint8Array(Buffer.from(note, 'base64'))).schema)
    : [];
}

const elementsIn = ({ element, children }: SchemaTree): SchemaElement[] => [
  element,
  ...children.flatMap(elementsIn),
];

/** Each item of a list counts. */
function cellsPerRow({ row_groups: [group] }: FileMetaData): number {
  const values = (group?.columns ?? []).reduce(
    (all, { meta_data }) => all + Number(meta_data?.num_values),
    0,
  );
  return Math.min(Math.ceil(values / Number(group?.num_rows)) || 1, MAX_COLUMNS);
}

/** `note` is the schema that pyarrow leaves in the metadata. */
async function columnsOf(root: SchemaTree, note: string | undefined) {
  const noted = new Map((await notedColumns(note)).map(({ name, stored }) => [name, stored]));
  return root.children.map((tree) => {
    const { name } = tree.element;
    const [hint, type] = [noted.get(name), storedTypeOf(tree, noted.get(name))];
    // As in pyarrow, only a category of text is one again.
    const isTaken = hint?.name === 'category' ? type?.name === 'text' : hint?.name === type?.name;
    return { name, type: type!, stored: type && isTaken ? hint : type, elements: elementsIn(tree) };
  });
}

const startOf = ({ meta_data: meta }: ColumnChunk): number =>
  Number(meta!.dictionary_page_offset || meta!.data_page_offset);
const endOf = (chunk: ColumnChunk): number => startOf(chunk) + Number(chunk.meta_data!.total_compressed_size);

async function* spansOf(
  file: AsyncBuffer,
  index: FileMetaData,
  columns: readonly Omit<ColumnPlan, 'chunks' | 'offset'>[],
  fileCells: number,
): AsyncGenerator<Span> {
  for (const group of index.row_groups.filter(({ num_rows }) => num_rows > 0)) {
    const rows = Number(group.num_rows);
    checkMemory(9 * rows * cellsPerRow(index), 'A row group');
    const byName = new Map<string, ColumnChunk[]>(columns.map(({ name }) => [name, []]));
    for (const chunk of group.columns) byName.get(chunk.meta_data!.path_in_schema[0]!)?.push(chunk);
    for (const { begin, end } of stretchesOf(columns.length, PIECE.cells / rows)) {
      const plans = columns.slice(begin, end).map((column) => {
        const chunks = byName.get(column.name)!;
        return { ...column, chunks, offset: Math.min(...chunks.map(startOf)) };
      });
      const bytesOf = async ({ offset, chunks }: ColumnPlan) =>
        new Uint8Array(await file.slice(offset, Math.max(...chunks.map(endOf))));
      const chunks = await Promise.all(plans.map(bytesOf));
      yield { plans, chunks, rows, mostRows: rows * plans.length, fileCells, isLast: end === columns.length };
    }
  }
}

async function* splitFile(source: Source, options: SplitOptions, work: FileWork): AsyncGenerator<Piece> {
  const { parquetMetadataAsync, parquetSchema } = await import('hyparquet');
  const file = await fileOf(source);
  const index = await parquetMetadataAsync(file);
  const { [ARROW_SCHEMA]: note, ...metadata } = Object.fromEntries(
    (index.key_value_metadata ?? []).map(({ key, value = '' }) => [key, value]),
  );
  const columns = await columnsOf(parquetSchema(index), note);
  const { header, uses } = headerOf(columns, metadata, options);
  yield pieceOf(header);

  const used = columns.flatMap((column, c) => (uses[c] ? [{ ...column, isExact: uses[c] === 'exact' }] : []));
  const skipped = columns.map(({ stored }, c) => (uses[c] ? null : stored));
  const fileRows = index.row_groups.reduce((all, group) => all + Number(group.num_rows), 0);
  const fileCells = fileRows * cellsPerRow(index);
  const pieceRows = Math.max(PIECE.cells / cellsPerRow(index), PIECE.leastRows);
  const [job, spans] = [
    { pieceRows, isHere: isInline(work, fileCells) },
    spansOf(file, index, used, fileCells),
  ];
  const common = { names: header.names, metadata, fileRows, fileCells, skipped };
  let [ofGroup, first] = [[] as Slice[][], 0];
  for await (const round of mapInOrder(decodeSpan, job, spans, { ...work, width: 1 })) {
    for (const { item, result } of round) {
      ofGroup.push(result);
      if (!item.isLast) continue;
      for (const { begin, end } of stretchesOf(item.rows, pieceRows)) {
        const chunks = ofGroup.map((span) => span.shift() as Uint8Array);
        const piece = { ...common, first: first + begin, mostRows: end - begin, chunks };
        yield job.isHere ? pieceOf(blockOf(piece, chunks), fileRows) : piece;
      }
      [ofGroup, first] = [[], first + item.rows];
    }
  }
}

export const parquet: Format = {
  name: 'parquet',
  pattern: /\.(?:parquet|pq)$/,
  async *split(source, options, work) {
    try {
      yield* splitFile(source, options, work);
    } catch (error) {
      work.signal?.throwIfAborted();
      notParquet(error);
    }
  },
  parse: async (piece: SlicedPiece) => blockOf(piece, piece.chunks),
  tableWriter: { family: 'typed', encode: encodeGroup, join: joinGroups },
};
