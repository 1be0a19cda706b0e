/** The bytes of a file, of standard input or of a request, for the formats to read. */
import { fstatSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { keepAsPrivateAs, STANDARD_STREAM } from './files.js';
import { copyBytes, pieces } from './memory.js';

const CHUNK_BYTES = 2 ** 20;
/** Deflate cannot shrink anything further than this. */
const MAX_GZIP_RATIO = 1032;

export interface Source {
  /** The bytes in order. Each is given once, here or by `fill`. */
  readonly chunks: AsyncIterable<Uint8Array>;
  /** An upper bound on the source's length, where one is known. */
  readonly mostBytes: number;
  /** Reads the next bytes, and returns their count, which is short only at the end. */
  fill(target: ArrayBufferView): Promise<number>;
  /** Reads at a position. Only plain files can. */
  readonly fillFrom?: ((target: ArrayBufferView, position: number) => Promise<number>) | undefined;
  /** How many of the file's own bytes have been read. */
  position(): number;
  close(): Promise<void>;
}

/** @internal Left out of the declarations, which must compile without Node's types. */
export async function readAt(file: FileHandle, target: ArrayBufferView, position: number): Promise<number> {
  let done = 0;
  for (let piece of pieces(target)) {
    while (piece.length > 0) {
      const { bytesRead } = await file.read(piece, 0, piece.length, position + done);
      if (bytesRead === 0) return done;
      done += bytesRead;
      piece = piece.subarray(bytesRead);
    }
  }
  return done;
}

function sequential(
  stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Pick<Source, 'chunks' | 'fill'> {
  const iterator = (async function* () {
    yield* stream;
  })();
  let unread: Uint8Array = new Uint8Array(0);
  return {
    chunks: {
      async *[Symbol.asyncIterator]() {
        if (unread.length > 0) yield unread;
        yield* iterator;
      },
    },
    async fill(target) {
      let done = 0;
      while (done < target.byteLength) {
        if (unread.length === 0) {
          const next = await iterator.next();
          if (next.done) break;
          unread = next.value;
        }
        const taken = unread.subarray(0, target.byteLength - done);
        copyBytes(taken, target, done);
        unread = unread.subarray(taken.length);
        done += taken.length;
      }
      return done;
    },
  };
}

export function sourceOf(bytes: Uint8Array | readonly Uint8Array[]): Source {
  const chunks = bytes instanceof Uint8Array ? [bytes] : bytes;
  const mostBytes = chunks.reduce((all, chunk) => all + chunk.length, 0);
  return { ...sequential(chunks), mostBytes, position: () => 0, close: async () => {} };
}

/** For what must be read twice or out of order, and is no plain file. */
export async function keepChunks(source: Source): Promise<Uint8Array[]> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of source.chunks) chunks.push(chunk);
  return chunks;
}

export async function openSource(path: string, gzipped: boolean): Promise<Source> {
  const file = path === STANDARD_STREAM ? undefined : await open(path);
  const stats = await file?.stat();
  keepAsPrivateAs(stats ?? fstatSync(0));
  const size = stats?.isFile() ? stats.size : Number.POSITIVE_INFINITY;
  const raw = file?.createReadStream({ highWaterMark: CHUNK_BYTES, autoClose: false }) ?? process.stdin;
  let readAtRandom = 0;
  const fillFrom = async (target: ArrayBufferView, position: number): Promise<number> => {
    const count = await readAt(file!, target, position);
    readAtRandom += count;
    return count;
  };
  // Errors reach the reader through the last stream.
  const stream = gzipped ? pipeline(raw, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : raw;
  return {
    ...sequential(stream),
    mostBytes: gzipped ? size * MAX_GZIP_RATIO : size,
    fillFrom: stats?.isFile() && !gzipped ? fillFrom : undefined,
    position: () => readAtRandom || raw.bytesRead,
    async close() {
      raw.destroy();
      await file?.close();
    },
  };
}
