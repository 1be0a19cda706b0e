/** Writes batches in a table format. Each worker makes its own stretch of rows, and encodes it. */
import { type Range, sizeOf } from '../../pool/ranges.js';
import { findTask } from '../../pool/task.js';
import { copyBytes, share } from '../../runtime/memory.js';
import { joinVectors } from '../cells/block.js';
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
import { defineItemTask, mapInOrder } from '../rows/in-order.js';
import { type Matrix, rowCount, sliceRows, toMatrix, widthOf } from '../rows/matrix.js';
import { defineRowMaker, PendingRows, type RowMaker } from '../rows/pending.js';
import { type Column, recordFieldsOf, Table } from '../rows/table.js';
import { type FileWork, isInline } from '../rows/work.js';
import { idsOf, type Stretch, stretchesOfBatch, textTileCells } from './text-job.js';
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
interface Source {
  /** The id of a RowMaker, and its input. */
  maker?: string;
  input?: unknown;
  /** For a WholeTable, its cells as they were read. */
  before?: Float64Array | undefined;
  ranks?: Map<string, number> | undefined;
}

interface Job extends Source, Omit<TableWriting, 'order'> {
  format: string;
  layout: Layout | undefined;
}

interface Tile extends Stretch {
  /** For a WholeTable, the rows of each chunk that it takes. */
  kept?: Range[];
  /** Records stay on the thread that has them. */
  sheet?: Sheet;
}

async function sheetOf({ format, maker, input, before, codes }: Job, tile: Tile): Promise<Sheet> {
  if (tile.sheet) return tile.sheet;
  const { family } = formatNamed(format).tableWriter!;
  const rowMaker = (await findTask(maker!)) as RowMaker<unknown>;
  if (!tile.kept)
    return sheetOfMatrix(
      Object.assign(rowMaker.run(input, tile.rows), { ids: idsOf(tile) }),
      codes === true,
      family !== 'typed',
    );
  let end = tile.rows.begin;
  const sheets = tile.kept.map((kept, i) => {
    const begin = end;
    end += sizeOf(kept);
    const table = rowMaker.run(input, { begin, end }) as Table;
    const read = before!.subarray(begin * widthOf(table), end * widthOf(table));
    return restore({ ...kept, bytes: tile.chunks[i]! }, read, table, family);
  });
  if (sheets.length === 1) return sheets[0]!;
  const names = [...new Set(sheets.flatMap((sheet) => sheet.names))];
  const parts = sheets.map((sheet) => alignedTo(names, sheet).vectors);
  const vectors = names.map((_, c) => joinVectors(parts.map((part) => part[c]!)));
  return { ...sheets[0]!, names, rows: sizeOf(tile.rows), vectors };
}

function layoutOf(sheet: Sheet, { format, ranks, fingerprint }: Job): Layout {
  const names = sheet.names.toSorted((a, b) => (ranks?.get(a) ?? 0) - (ranks?.get(b) ?? 0));
  const { vectors, delimiter, metadata, sparse } = alignedTo(names, sheet);
  const isTyped = formatNamed(format).tableWriter!.family === 'typed';
  return {
    names,
    delimiter,
    metadata: { ...metadata, ...(fingerprint && { [FINGERPRINT_KEY]: fingerprint }) },
    spreads: vectors.map(({ spread }) => spread),
    types: isTyped
      ? vectors.map((vector) => (delimiter && !vector.stored ? { name: 'text' } : typeFor(vector, sparse)))
      : [],
  };
}

const encodeTile = defineItemTask(import.meta.url, 'encodeTile', async (job: Job, tile: Tile, room) => {
  const sheet = await sheetOf(job, tile);
  const { family, encode } = formatNamed(job.format).tableWriter!;
  const layout = job.layout ?? layoutOf(sheet, job);
  // Records that are given back as JSON may each have their own fields.
  const aligned = tile.kept && family === 'json' ? sheet : alignedTo(layout.names, sheet);
  const encoded = await encode(aligned, layout, job.layout === undefined);
  // Bytes that fit their room need not be copied again by the thread that writes them.
  const { length } = encoded.bytes;
  const fits = length > 0 && length <= room.byteLength;
  if (fits) copyBytes(encoded.bytes, room);
  return { encoded: fits ? undefined : encoded, length, layout: job.layout ? undefined : layout };
});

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

class BatchCutter {
  #cells = 0;
  #columns: string[] | undefined;

  constructor(
    readonly isTyped: boolean,
    readonly order: TableWriting['order'],
    readonly work: FileWork,
  ) {}

  cut(batch: unknown): {
    source: Source;
    tiles: Iterator<Tile> & Iterable<Tile>;
    rows: number;
    width: number;
  } {
    if (areRecords(batch)) {
      const sheet = sheetOfRecords(blockOfItems(batch));
      const tile = {
        rows: { begin: 0, end: sheet.rows },
        chunks: [],
        mostRows: sheet.rows,
        fileCells: undefined,
        sheet,
      };
      return {
        source: { ranks: this.#ranksOf(sheet.names) },
        tiles: [tile].values(),
        rows: sheet.rows,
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
    if (rows > 0) this.#columns ??= names;
    if (rows > 0 && new Set([...names, ...this.#columns!]).size > names.length)
      throw otherColumns(this.#columns!, names);
    this.#cells += rows * width * (pending ? PENDING_WEIGHT : 1);
    const reachable = <Data extends Matrix['data']>(data: Data): Data =>
      isInline(this.work, this.#cells) ? data : share(data);
    const source = pending
      ? { maker: pending.maker.id, input: pending.input }
      : { maker: sliceOfRows.id, input: { data: reachable(matrix.data), shape: matrix.shape, columns } };
    if (matrix instanceof WholeTable) {
      const tiles = tilesOfKept(matrix.given.kept, this.isTyped ? TYPED_CELLS / width : 0, this.#cells);
      return { source: { ...source, before: reachable(matrix.given.data) }, tiles, rows, width };
    }
    const whole = { rows, width, ids: (pending ?? matrix).ids, fileCells: this.#cells };
    const tiles = stretchesOfBatch(whole, this.isTyped ? TYPED_CELLS : textTileCells(whole, this.work));
    const ranks = this.#ranksOf([...names, ...(whole.ids ?? []).map(({ name }) => name)]);
    return { source: { ...source, ranks }, tiles, rows, width };
  }

  #ranksOf(names: readonly string[]): Source['ranks'] {
    return this.order && new Map(names.map((name) => [name, this.order!(name)]));
  }
}

export function writeTable(
  format: Format,
  batches: AsyncIterable<unknown>,
  { codes, fingerprint, order }: TableWriting,
  work: FileWork,
): Chunks {
  const { family, join } = format.tableWriter!;
  const cutter = new BatchCutter(family === 'typed', order, work);
  const lendsRoom = family !== 'typed' && work.pool.workers > 1;
  let layout: Layout | undefined;

  async function* encode({
    source,
    tiles,
    width,
  }: ReturnType<BatchCutter['cut']>): AsyncGenerator<Encoded[]> {
    const jobOf = (): Job => ({ ...source, format: format.name, codes, fingerprint, layout });
    // The first tile goes alone, since it settles the layout.
    for (const some of layout ? [tiles] : [[tiles.next().value as Tile], tiles]) {
      for await (const round of mapInOrder(encodeTile, jobOf, some, { ...work, width, lendsRoom })) {
        layout ??= round[0]!.result.layout;
        yield round.map(
          ({ result, room }) =>
            result.encoded ?? { bytes: new Uint8Array(room.buffer, room.byteOffset, result.length) },
        );
      }
    }
  }

  /** An empty batch counts only where there are no rows at all, for the sake of its header. */
  async function* encodeAll(): AsyncGenerator<Encoded[]> {
    let empty: ReturnType<BatchCutter['cut']> | undefined;
    for await (const batch of batches) {
      const cut = cutter.cut(batch);
      fingerprint ??= (batch as Matrix).fingerprint;
      if (cut.rows > 0) yield* encode(cut);
      else empty ??= cut;
    }
    if (layout === undefined) yield* encode(empty ?? cutter.cut([]));
  }
  return join(encodeAll(), () => layout!);
}
