/** The library's functions that need no forest. Their options are checked here, where a user's call comes in. */
import type { RowsInput } from '../data/infer/conform.js';
import * as io from '../data/io/io.js';
import type { WriteOptions } from '../data/io/write.js';
import { type Batched, batchesOf } from '../data/rows/batches.js';
import type { Matrix } from '../data/rows/matrix.js';
import type { Table } from '../data/rows/table.js';
import { EforestError } from '../errors.js';
import { Pool, type PoolOptions } from '../pool/pool.js';
import { watchFingerprint } from './open/codes.js';
import { checkOptions } from './options.js';

type Paths = string | readonly string[];

/** Reads all rows of one or more files into shared memory. Files of a table format give a Table. */
export async function read(paths: Paths, options: io.ReadOptions = {}): Promise<Matrix | Table> {
  checkOptions('read', options);
  const [reading, found] = await watchFingerprint(paths, options);
  return Object.assign(await io.read(paths, reading), found);
}

/** Reads files one batch at a time, so that memory does not grow with their length. */
export async function* readBatches(
  paths: Paths,
  options: io.ReadBatchesOptions = {},
): AsyncGenerator<Matrix | Table> {
  checkOptions('readBatches', options);
  const [reading, found] = await watchFingerprint(paths, options);
  for await (const batch of io.readBatches(paths, reading)) yield Object.assign(batch, found);
}

/** Writes rows or codes to a file or a folder, which appears whole or not at all. `-` is standard output. */
export async function write(
  path: string,
  rows: Batched<RowsInput>,
  options: WriteOptions = {},
): Promise<void> {
  checkOptions('write', options);
  const writing = { ...options };
  // A file's layout is settled only once its first batch has come.
  async function* batches(): AsyncGenerator<RowsInput> {
    for await (const batch of batchesOf(rows)) {
      const own = (batch as Matrix | undefined)?.fingerprint;
      writing.fingerprint ??= own;
      if (own !== undefined && own !== writing.fingerprint)
        throw new EforestError('WRONG_MODEL', 'One file cannot hold the codes of more than one model.');
      yield batch;
    }
  }
  return io.write(path, batches(), writing);
}

export function createPool(options: PoolOptions = {}): Pool {
  checkOptions('createPool', options);
  return new Pool(options);
}
