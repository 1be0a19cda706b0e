import { type FileHandle, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip, gzipSync } from 'node:zlib';
import { EforestError, type OnWarning, warningOf } from '../../errors.js';
import { type Dtype, dtypeOf } from '../../runtime/dtype.js';
import { STANDARD_STREAM, withScratchFile, writeWhole } from '../../runtime/files.js';
import { areRecords, blockOfItems } from '../cells/items.js';
import { shownNames, warn } from '../cells/options.js';
import type { Chunks, Writer } from '../formats/format.js';
import { chooseFormat } from '../formats/index.js';
import { imageWriter } from '../images/write.js';
import { checkNumeric, type RowsInput } from '../infer/conform.js';
import { guessTable } from '../infer/guess.js';
import { type Batched, batchesOf, untilAborted } from '../rows/batches.js';
import { type Matrix, rowCount, toMatrix } from '../rows/matrix.js';
import { made, type PendingRows } from '../rows/pending.js';
import { checkRowShape } from '../rows/schema.js';
import { Table } from '../rows/table.js';
import { callingThread, type FileOptions, workOf } from '../rows/work.js';
import { writeTable } from './write-table.js';

export interface WriteOptions extends FileOptions {
  /** Such as `npy` or `csv.gz`. By default the file's name tells, and `-` gets CSV. */
  format?: string | undefined;
  /** Where a matrix needs names for its columns, they are tree0, tree1 and so on. */
  codes?: boolean | undefined;
  /** That of the model which made the codes. Parquet and Arrow keep it. */
  fingerprint?: string | undefined;
  onWarning?: OnWarning | undefined;
  /** @internal Columns and identifiers are written in the order of these numbers. */
  order?: ((name: string) => number) | undefined;
}

function toArray(input: RowsInput): Matrix {
  const rows = areRecords(input) ? guessTable(blockOfItems(input), {}) : input;
  if (rows instanceof Table)
    checkNumeric(rows, 'UNKNOWN_FORMAT', 'this format holds only numbers. Write CSV, JSON or Parquet.');
  return toMatrix(rows);
}

function warnOfIds({ ids }: Matrix, options: WriteOptions): void {
  if (!ids?.length) return;
  const reason = `An array has no place for ${shownNames(ids.map(({ name }) => name))}, so only their order tells its rows apart. Parquet, Arrow and CSV keep identifiers.`;
  warn(options, warningOf('IDS_LEFT_OUT', reason));
}

/** Once all its chunks are taken, it knows the header that belongs before them. */
function arrayOutput(writer: Writer, batches: AsyncIterable<RowsInput>, options: WriteOptions) {
  let [dtype, rows, rowShape]: [Dtype, number, number[]] = ['float64', 0, []];
  const header = (): Uint8Array => writer.header(dtype, [rows, ...rowShape]);
  async function* chunks(): Chunks {
    for await (const input of batches) {
      const batch = toArray(input);
      if (rows === 0) [dtype, rowShape] = [dtypeOf(batch.data), batch.shape.slice(1)];
      if (rowCount(batch) === 0) continue;
      checkRowShape(batch, rowShape, 'row');
      if (dtypeOf(batch.data) !== dtype)
        throw new EforestError(
          'BAD_SHAPE',
          `Expected ${dtype} in every batch, but got ${dtypeOf(batch.data)}.`,
        );
      if (rows === 0) {
        warnOfIds(batch, options);
        yield header();
      }
      yield* writer.rows(batch);
      rows += rowCount(batch);
    }
  }
  return { chunks: chunks(), header };
}

interface Output {
  chunks: Chunks;
  gzipped: boolean;
  /** The first bytes as they should be, once all chunks are taken. */
  header?: (() => Uint8Array) | undefined;
}

function outputOf(path: string, rows: Batched<RowsInput | PendingRows>, options: WriteOptions): Output {
  const { format, gzipped } = chooseFormat('write', path, options.format);
  const batches = batchesOf(rows);
  if (format.tableWriter) return { gzipped, chunks: writeTable(format, batches, options, workOf(options)) };
  return { gzipped, ...arrayOutput(format.writer!, made(batches), options) };
}

/** A stream may keep a chunk after it has asked for the next. */
async function* copiesOf(chunks: Chunks): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Array.isArray(chunk) ? Buffer.concat(chunk) : Buffer.from(chunk);
}

async function writeChunks(file: FileHandle, chunks: Chunks): Promise<void> {
  for await (const chunk of chunks) {
    if (!Array.isArray(chunk)) {
      await writeFile(file, chunk);
      continue;
    }
    const { bytesWritten } = await file.writev(chunk);
    // A disk that fills up cuts the write short, and only the next one tells why.
    if (bytesWritten < chunk.reduce((all, { length }) => all + length, 0))
      await writeFile(file, Buffer.concat(chunk).subarray(bytesWritten));
  }
}

/** Waits for each write, since the chunk's memory may be used again. */
export async function writeToStandardOutput(chunks: Chunks): Promise<void> {
  const write = (part: Uint8Array | string): Promise<void> =>
    new Promise((done, fail) => process.stdout.write(part, (error) => (error ? fail(error) : done())));
  const failure = (): void => {}; // It reaches the caller through the callback.
  process.stdout.on('error', failure);
  try {
    for await (const chunk of chunks) for (const part of [chunk].flat()) await write(part);
  } finally {
    setImmediate(() => process.stdout.off('error', failure));
  }
}

async function writeOutput(path: string, { chunks, gzipped, header }: Output): Promise<void> {
  const writePlain = async (file: FileHandle): Promise<void> => {
    await writeChunks(file, chunks);
    if (header) await file.writev([header()], 0);
  };
  const send = (bytes: Chunks, sink: (bytes: Chunks) => Promise<void>): Promise<void> =>
    gzipped ? pipeline(copiesOf(bytes), createGzip(), sink) : sink(bytes);
  // A stream cannot go back to finish a header, so formats that have one pass through a file.
  const stream = (neighbour: string, sink: (bytes: Chunks) => Promise<void>): Promise<void> =>
    header === undefined
      ? send(chunks, sink)
      : withScratchFile(neighbour, async (file) => {
          await writePlain(file);
          await send(file.createReadStream({ start: 0 }), sink);
        });

  if (path === STANDARD_STREAM) {
    return stream(join(tmpdir(), 'eforest'), writeToStandardOutput);
  }
  return writeWhole(path, (file) =>
    gzipped ? stream(path, (bytes) => writeChunks(file, bytes)) : writePlain(file),
  );
}

/** The same as `write`, for rows that may have yet to be made. */
export async function writeBatches(
  path: string,
  rows: Batched<RowsInput | PendingRows>,
  options: WriteOptions = {},
): Promise<void> {
  const batches = untilAborted(batchesOf(rows), options.signal);
  await (imageWriter(path, options)?.(made(batches)) ?? writeOutput(path, outputOf(path, batches, options)));
}

/** Writes rows or codes to a file or a folder, which appears whole or not at all. `-` is standard output. */
export const write: (path: string, rows: Batched<RowsInput>, options?: WriteOptions) => Promise<void> =
  writeBatches;

/**
 * The bytes that `write` would put in a file of this format, made on the calling thread.
 * @internal Left out of the declarations, which must compile without Node's types.
 */
export async function writeToBuffer(
  format: string,
  rows: Batched<RowsInput>,
  options: WriteOptions = {},
): Promise<Buffer> {
  const { chunks, gzipped, header } = outputOf('', rows, { ...options, format, pool: callingThread });
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks)
    parts.push(...[typeof chunk === 'string' ? Buffer.from(chunk) : chunk].flat());
  // The finished header takes the place of the first chunk, which is the unfinished one.
  if (header) parts[0] = header();
  const bytes = Buffer.concat(parts);
  return gzipped ? gzipSync(bytes) : bytes;
}
