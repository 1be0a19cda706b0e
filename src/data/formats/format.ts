import type { Dtype } from '../../runtime/dtype.js';
import type { Source } from '../../runtime/source.js';
import type { RawRows } from '../cells/raw.js';
import type { Matrix } from '../rows/matrix.js';
import type { Schema } from '../rows/schema.js';
import type { Sheet } from './sheet.js';

/** How large a batch may be. It holds at least one row. */
export interface BatchSize {
  rows: number;
  bytes: number;
}

export interface Writer {
  /** Bytes that go before the rows and depend on their count. Their length must not. */
  header(dtype: Dtype, shape: readonly number[]): Uint8Array;
  rows(batch: Matrix, isFirst: boolean): Iterable<Uint8Array | string>;
}

/** What the reader of a table format can be told. */
export interface CellOptions {
  /** The model's schema, for rows that it is to encode. */
  schema?: Schema | undefined;
  /** Reads a file of codes, as a matrix. */
  codes?: boolean | undefined;
  /** A label of the WHATWG Encoding Standard. By default UTF-8. */
  encoding?: string | undefined;
  /** These three are for CSV and TSV, and are found from the first rows by default. */
  delimiter?: string | undefined;
  header?: boolean | undefined;
  /** Lines to pass over at the top. */
  skipLines?: number | undefined;
}

export type Chunks = AsyncIterable<Uint8Array | string>;

/** An array format has `read` and `writer`. A table format has `readCells` and `writeSheets`. */
export interface Format {
  name: string;
  /** Matches a file's name in lower case, without `.gz`. */
  pattern: RegExp;
  /** Gives at least one batch, which is empty if the file has no rows. */
  read?(source: Source, size: BatchSize): AsyncIterable<Matrix>;
  writer?: Writer;
  readCells?(source: Source, options: CellOptions): AsyncIterable<RawRows>;
  /** All sheets have the same fields. */
  writeSheets?(sheets: AsyncIterable<Sheet>): Chunks;
}
