import { type FileHandle, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { EforestError } from '../errors.js';
import { type Batched, batchesOf } from './batches.js';
import { dtypeOf } from './dtype.js';
import { STANDARD_STREAM, withScratchFile, writeWhole } from './files.js';
import type { Writer } from './formats/format.js';
import { chooseFormat } from './formats/index.js';
import { type Matrix, type MatrixInput, rowCount, toMatrix } from './matrix.js';
import { checkRowShape } from './schema.js';

export interface WriteOptions {
  /** Such as `npy` or `csv.gz`. By default the file's name tells, and `-` gets CSV. */
  format?: string | undefined;
}

type Chunks = AsyncIterable<Uint8Array | string>;

/** Turns batches into a file's bytes, and afterwards knows the header that belongs before them. */
class Serialiser {
  readonly #writer: Writer;
  #first: Matrix | undefined;
  #rows = 0;

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  async *chunks(batches: AsyncIterable<MatrixInput>): Chunks {
    for await (const input of batches) {
      const batch = toMatrix(input);
      if (this.#rows === 0) this.#first = { data: batch.data.slice(0, 0), shape: batch.shape };
      if (rowCount(batch) === 0) continue;
      this.#check(batch);
      if (this.#rows === 0) yield this.header();
      yield* this.#writer.rows(batch, this.#rows === 0);
      this.#rows += rowCount(batch);
    }
  }

  header(): Uint8Array {
    const { data, shape } = this.#first ?? toMatrix([]);
    return this.#writer.header?.(dtypeOf(data), [this.#rows, ...shape.slice(1)]) ?? new Uint8Array(0);
  }

  #check(batch: Matrix): void {
    const [dtype, expected] = [dtypeOf(batch.data), dtypeOf(this.#first!.data)];
    checkRowShape(batch, this.#first!.shape.slice(1), 'row');
    if (dtype !== expected)
      throw new EforestError('BAD_SHAPE', `Expected ${expected} in every batch, but got ${dtype}.`);
  }
}

/** Writes rows or codes to a file, which appears whole or not at all. `-` is standard output. */
export async function write(
  path: string,
  rows: Batched<MatrixInput>,
  options: WriteOptions = {},
): Promise<void> {
  const { handler: writer, gzipped } = chooseFormat('writer', path, options.format);
  const serialiser = new Serialiser(writer);
  const chunks = serialiser.chunks(batchesOf(rows));

  const writePlain = async (file: FileHandle): Promise<void> => {
    await writeFile(file, chunks);
    await file.writev([serialiser.header()], 0);
  };
  const send = (bytes: Chunks, sink: (bytes: Chunks) => Promise<void>): Promise<void> =>
    gzipped ? pipeline(bytes, createGzip(), sink) : sink(bytes);
  // A stream cannot go back to finish a header, so formats that have one pass through a file.
  const stream = (neighbour: string, sink: (bytes: Chunks) => Promise<void>): Promise<void> =>
    writer.header === undefined
      ? send(chunks, sink)
      : withScratchFile(neighbour, async (file) => {
          await writePlain(file);
          await send(file.createReadStream({ start: 0 }), sink);
        });

  if (path === STANDARD_STREAM) {
    return stream(join(tmpdir(), 'eforest'), (bytes) => pipeline(bytes, process.stdout, { end: false }));
  }
  return writeWhole(path, (file) =>
    gzipped ? stream(path, (bytes) => writeFile(file, bytes)) : writePlain(file),
  );
}
