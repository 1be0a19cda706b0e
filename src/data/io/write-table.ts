/** Writes batches in a table format. Each worker makes its own stretch of rows, and encodes it. */
import { type Range, sizeOf } from '../../pool/ranges.js';
import { findTask } from '../../pool/task.js';
import { copyBytes, share } from '../../runtime/memory.js';
import { joinVectors, type Vector } from '../cells/block.js';
import { areRecords, blockOfItems } from '../cells/items.js';
import type { Chunks, Encoded, Format } from '../formats/format.js';
import { formatNamed } from '../formats/index.js';
import {
  alignedTo,
  type Layout,
  otherColumns,
  type Sheet,
  sheetOfMatrix,
  sheetOfRecords,
} from '../formats/sheet.js';
import { typeFor } from '../formats/typed/cells.js';
import { FINGERPRINT_KEY } from '../formats/typed/header.js';
import { type Kept, restore, WholeTable } from '../infer/whole-table.js';
import { defineItemTask, mapInOrder, staysHere } from '../rows/in-order.js';
import { type Matrix, rowCount, sliceRows, toMatrix, widthOf } from '../rows/matrix.js';
import { defineRowMaker, PendingRows, type RowMaker } from '../rows/pending.js';
import { type Column, recordFieldsOf, Table } from '../rows/table.js';
import { type FileWork, isInline } from '../rows/work.js';
import { type Stretch, stretchesOfBatch } from './text-job.js';
import type { WriteOptions } from './write.js';

/** A cell that has yet to be made takes about as long as this many that only have to be formatted. */
const PENDING_WEIGHT = 3;
/** Those of a row group or a record batch. */
const TYPED_CELLS = 2 ** 20;

type TableWriting = Pick<WriteOptions, 'codes' | 'fingerprint' | 'order'>;

const sliceOfRows = defineRowMaker(
  import.meta.url,
  'sliceOfRows',
  ({ columns, ...matrix }: Matrix & { columns: readonly Column[] | undefined }, { begin, end }) => {
    const slice = sliceRows(matrix, begin, end);
    return columns ? new Table(columns, slice.data as Float64Array) : slice;
  },
);

/** What a batch's sheets are made from. */
interface Job {
  format: string;
  codes: boolean;
  /** The id of a RowMaker, and its input. */
  maker?: string;
  input?: unknown;
  /** For a WholeTable, its cells as they were read. */
  before?: Float64Array | undefined;
}

interface Tile extends Stretch {
  /** For a WholeTable, the rows of each chunk that it takes. */
  kept?: Range[];
  /** One that is made already stays on the thread that has it. */
  sheet?: Sheet;
  isFirst?: boolean;
}

interface Cut {
  job: Job;
  tiles: Tile[];
  width: number;
}

async function sheetOf({ format, maker, input, before, codes }: Job, tile: Tile): Promise<Sheet> {
  if (tile.sheet) return tile.sheet;
  const { family } = formatNamed(format).tableWriter!;
  const { run: make } = (await findTask(maker!)) as RowMaker<unknown>;
  if (!tile.kept)
    return sheetOfMatrix(Object.assign(make(input, tile.rows), { ids: tile.ids }), codes, family !== 'typed');
  let end = tile.rows.begin;
  const sheets = tile.kept.map((kept, i) => {
    const begin = end;
    end += sizeOf(kept);
    const table = make(input, { begin, end }) as Table;
    const read = before!.subarray(begin * widthOf(table), end * widthOf(table));
    return restore({ ...kept, bytes: tile.chunks![i]! }, read, table, family);
  });
  if (sheets.length === 1) return sheets[0]!;
  const names = [...new Set(sheets.flatMap((sheet) => sheet.names))];
  const parts = sheets.map((sheet) => alignedTo(names, sheet).vectors);
  const vectors = names.map((_, c) => joinVectors(parts.map((part) => part[c]!)));
  return { ...sheets[0]!, names, rows: sizeOf(tile.rows), vectors };
}

function layoutOf(sheet: Sheet, isTyped: boolean, { order = () => 0, fingerprint }: TableWriting): Layout {
  const names = sheet.names.toSorted((a, b) => order(a) - order(b));
  const { vectors, delimiter, metadata, sparse } = alignedTo(names, sheet);
  const typeOf = (vector: Vector) =>
    delimiter && !vector.stored ? ({ name: 'text' } as const) : typeFor(vector, sparse);
  return {
    names,
    delimiter,
    metadata: { ...metadata, ...(fingerprint && { [FINGERPRINT_KEY]: fingerprint }) },
    spreads: vectors.map(({ spread }) => spread),
    types: isTyped ? vectors.map(typeOf) : [],
  };
}

/** Bytes that fit their room need not be copied again by the thread that writes them. It then gives their count. */
const encodeTile = defineItemTask(
  import.meta.url,
  'encodeTile',
  async (job: Job & { layout: Layout }, tile: Tile, room) => {
    const sheet = await sheetOf(job, tile);
    const { family, encode } = formatNamed(job.format).tableWriter!;
    // Records that are given back as JSON may each have their own fields.
    const aligned = tile.kept && family === 'json' ? sheet : alignedTo(job.layout.names, sheet);
    const encoded = await encode(aligned, job.layout, tile.isFirst === true);
    if (room.length === 0 || encoded.bytes.length > room.length) return encoded;
    copyBytes(encoded.bytes, room);
    return encoded.bytes.length;
  },
);

/** Text takes one `Kept` at a time, which keeps its quotes. A typed format takes enough for a row group. */
function* tilesOfKept(all: readonly Kept[], leastRows: number, fileCells: number): Generator<Tile> {
  for (let [next, end] = [0, 0]; next < all.length; ) {
    const [begin, kept] = [end, [] as Kept[]];
    do {
      kept.push(all[next++]!);
      end += sizeOf(kept.at(-1)!);
    } while (next < all.length && end - begin < leastRows);
    const chunks = kept.map(({ bytes }) => bytes);
    yield {
      rows: { begin, end },
      kept: kept.map(({ begin, end }) => ({ begin, end })),
      chunks,
      mostRows: end - begin,
      fileCells,
    };
  }
}

/** Gives at least one. An empty batch counts only where there are no rows at all, for the sake of its header. */
async function* cutsOf(
  batches: AsyncIterable<unknown>,
  job: Job,
  isTyped: boolean,
  work: FileWork,
): AsyncGenerator<Cut> {
  let fileCells = 0;
  let fields: string[] | undefined;
  const reachable = <Data extends Matrix['data']>(data: Data): Data =>
    isInline(work, fileCells) ? data : share(data);

  function cut(batch: unknown): Cut {
    if (areRecords(batch)) {
      const sheet = sheetOfRecords(blockOfItems(batch));
      return {
        job,
        tiles: [{ rows: { begin: 0, end: sheet.rows }, mostRows: sheet.rows, sheet }],
        width: sheet.names.length,
      };
    }
    const pending = batch instanceof PendingRows ? batch : undefined;
    const matrix =
      pending?.maker.run(pending.input, { begin: 0, end: 0 }) ??
      (batch instanceof Table ? batch : toMatrix(batch));
    const [rows, width] = [pending?.count ?? rowCount(matrix), widthOf(matrix)];
    const columns = matrix instanceof Table ? matrix.columns : undefined;
    const names = recordFieldsOf(columns ?? []).map(({ name }) => name);
    if (rows > 0) fields ??= names;
    if (rows > 0 && new Set([...names, ...fields!]).size > names.length) throw otherColumns(fields!, names);
    fileCells += rows * width * (pending ? PENDING_WEIGHT : 1);
    const own = pending
      ? { ...job, maker: pending.maker.id, input: pending.input }
      : {
          ...job,
          maker: sliceOfRows.id,
          input: { data: reachable(matrix.data), shape: matrix.shape, columns },
        };
    if (matrix instanceof WholeTable) {
      const tiles = [...tilesOfKept(matrix.given.kept, isTyped ? TYPED_CELLS / width : 0, fileCells)];
      return { job: { ...own, before: reachable(matrix.given.data) }, tiles, width };
    }
    const { ids } = pending ?? matrix;
    return {
      job: own,
      tiles: stretchesOfBatch({ rows, width, ids, fileCells }, work, isTyped ? TYPED_CELLS : undefined),
      width,
    };
  }

  let [empty, hasRows]: [Cut?, boolean?] = [];
  for await (const batch of batches) {
    const next = cut(batch);
    if (next.tiles.at(-1)!.rows.end === 0) {
      empty ??= next;
      continue;
    }
    hasRows = true;
    yield next;
  }
  if (!hasRows) yield empty ?? cut([]);
}

async function* inTurn(rounds: AsyncIterable<Encoded[]>): Chunks {
  for await (const round of rounds) yield round.map(({ bytes }) => bytes);
}

export async function* writeTable(
  format: Format,
  batches: AsyncIterable<unknown>,
  options: TableWriting,
  work: FileWork,
): Chunks {
  const { family, join = inTurn } = format.tableWriter!;
  const isTyped = family === 'typed';
  const cuts = cutsOf(batches, { format: format.name, codes: options.codes === true }, isTyped, work);

  async function* encodeFrom(first: Cut, layout: Layout): AsyncGenerator<Encoded[]> {
    for (let cut: Cut | undefined = first; cut; cut = (await cuts.next()).value) {
      const mapping = { ...work, width: cut.width, lendsRoom: !isTyped && work.pool.workers > 1 };
      for await (const round of mapInOrder(encodeTile, { ...cut.job, layout }, cut.tiles, mapping))
        yield round.map(({ result, room }) =>
          typeof result === 'number' ? { bytes: room.subarray(0, result) } : result,
        );
    }
  }

  // The first tile settles the layout. This loop turns once, and closes the batches if writing fails.
  for await (const first of cuts) {
    const tile = first.tiles[0]!;
    const sheet = await sheetOf(first.job, tile);
    Object.assign(tile, { isFirst: true }, staysHere(tile, work) && { sheet });
    const layout = layoutOf(sheet, isTyped, options);
    yield* join(encodeFrom(first, layout), layout);
  }
}
