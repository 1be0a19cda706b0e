import type { Dtype } from '../../runtime/dtype.js';
import type { Source } from '../../runtime/source.js';
import type { Block } from '../cells/block.js';
import type { ColumnOptions } from '../cells/options.js';
import type { Item } from '../rows/in-order.js';
import type { Matrix } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import type { FileWork } from '../rows/work.js';
import type { Layout, Sheet } from './sheet.js';

/** How large a batch may be. It holds at least one row. */
export interface BatchSize {
  rows: number;
  bytes: number;
}

export const rowsIn = ({ rows, bytes }: BatchSize, rowBytes: number): number =>
  Math.max(1, Math.min(rows, Math.floor(bytes / Math.max(rowBytes, 1))));

export interface Writer {
  /** Bytes that go before the rows and depend on their count. Their length must not. */
  header(dtype: Dtype, shape: readonly number[]): Uint8Array;
  rows(batch: Matrix): Iterable<Uint8Array>;
}

export interface FoundLayout {
  header: boolean;
  /** Lines above the table that were passed over, apart from empty ones. */
  titleLines: number;
}

/** What the reader of a table format can be told. */
export interface CellOptions {
  /** The model's schema, for rows that it is to encode. */
  schema?: Schema | undefined;
  /** Reads a file of codes, as a matrix. */
  codes?: boolean | undefined;
  /** @internal That of the model which is to decode. A file of codes that names another is refused. */
  fingerprint?: string | undefined;
  /** @internal Hears that a file of codes names its model. */
  onFingerprint?: ((fingerprint: string) => void) | undefined;
  /** @internal A compressed batch that unpacks to more, or a stream of more cells, is refused. */
  mostBytes?: number | undefined;
  /** Which of a workbook's sheets to read. By default the first. */
  sheet?: string | undefined;
  /** A label of the WHATWG Encoding Standard. By default UTF-8. */
  encoding?: string | undefined;
  /** These three are for CSV and TSV, and are found from the first rows by default. */
  delimiter?: string | undefined;
  header?: boolean | undefined;
  /** Lines to pass over at the top. */
  skipLines?: number | undefined;
  /** @internal The file holds a label for each row, and no option could settle a doubt about its header. */
  areLabels?: boolean | undefined;
  /** @internal Hears how a delimited file was found to start. */
  onLayout?: ((layout: FoundLayout) => void) | undefined;
}

export type SplitOptions = CellOptions & ColumnOptions;

/** Whole rows of a file, still as bytes, with all that any thread needs to parse them. */
export interface Piece extends Item {
  chunks: readonly Uint8Array[];
  /** About how many rows its file is known to have by now. */
  fileRows: number;
  /** In place of bytes, for rows that the calling thread has parsed already. They stay there. */
  block?: Block;
}

export const pieceOf = (block: Block, fileRows = block.rows): Piece => ({
  chunks: [],
  mostRows: block.rows,
  fileRows,
  block,
});

/** A list is for one write. Its bytes may be written over once the next chunk is asked for. */
export type Chunks = AsyncIterable<Uint8Array | Uint8Array[] | string>;

export interface Encoded {
  bytes: Uint8Array;
}

interface TableWriter {
  /** Cells that are given back to their own family stay as they were written. */
  family: 'delimited' | 'json' | 'typed';
  /** Runs on any thread. `isFirst` says that no rows come before the sheet's. */
  encode(sheet: Sheet, layout: Layout, isFirst: boolean): Encoded | Promise<Encoded>;
  /** Is given at least one part. Without it, the parts follow each other. */
  join?(rounds: AsyncIterable<Encoded[]>, layout: Layout): Chunks;
}

/** An array format has `read` and `writer`. A table format has `split`, and mostly `parse` and `tableWriter`. */
export interface Format {
  name: string;
  /** Matches a file's name in lower case, without `.gz`. */
  pattern: RegExp;
  /** Gives at least one batch, which is empty if the file has no rows. */
  read?(source: Source, size: BatchSize): AsyncIterable<Matrix>;
  writer?: Writer;
  /** Cuts a file between its rows. */
  split?(source: Source, options: SplitOptions, work: FileWork): AsyncGenerator<Piece>;
  /** Takes a piece of its own `split`. */
  parse?(piece: Piece): Promise<Block>;
  tableWriter?: TableWriter;
}
