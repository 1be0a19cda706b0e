import type { Dtype } from '../dtype.js';
import type { Matrix } from '../matrix.js';
import type { Source } from '../source.js';

/** How large a batch may be. It holds at least one row. */
export interface BatchSize {
  rows: number;
  bytes: number;
}

export interface Writer {
  /** Bytes that go before the rows and depend on their count. Their length must not. */
  header?(dtype: Dtype, shape: readonly number[]): Uint8Array;
  rows(batch: Matrix, isFirst: boolean): Iterable<Uint8Array | string>;
}

export interface Format {
  name: string;
  /** Matches a file's name in lower case, without `.gz`. */
  pattern: RegExp;
  /** Gives at least one batch, which is empty if the file has no rows. */
  read?(source: Source, size: BatchSize): AsyncIterable<Matrix>;
  writer?: Writer;
}
