/** Shared memory, which every worker sees without a copy. */
import { freemem } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { EforestError } from '../errors.js';
import { grouped, inBytes } from '../wording.js';
import { addon } from './addon.js';
import { type ArrayOf, bytesPer, type Dtype, dtypeOf, type TypedArray, viewAs } from './dtype.js';

const MAX_ELEMENTS = 2 ** 32;
const PIECE_BYTES = 2 ** 26;

// V8 does not count shared memory when it decides to collect garbage, so dead batches would pile
// up by the gigabyte. Each one therefore holds a plain buffer too, which V8 does count.
// Nothing touches that buffer, so it takes no real memory.
const counterweights = new WeakMap<ArrayBufferLike, Buffer>();

// A collection costs the main thread milliseconds, so a buffer counts only in part, and a large one less.
const counterweightBytes = (bytes: number): number =>
  Math.ceil(Math.min(bytes / 4, 2 ** 23) + Math.min(bytes / 16, PIECE_BYTES));

/** Shared memory that another thread made needs this too. */
export function countTowardsCollection(buffer: ArrayBufferLike): void {
  if (buffer.byteLength < 2 ** 14 || counterweights.has(buffer)) return;
  counterweights.set(buffer, Buffer.allocUnsafeSlow(counterweightBytes(buffer.byteLength)));
}

let collect: (() => void) | undefined = globalThis.gc;

/** For a thread that holds large shared buffers, and allocates too little for V8 to collect by itself. */
export function collectGarbage(): void {
  // The flag is the whole process's, so it is taken back, and another thread may do that too soon.
  while (collect === undefined) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('globalThis.gc') as typeof collect;
    setFlagsFromString('--no-expose-gc');
  }
  collect();
}

/** process.availableMemory() would count a container's cache of files as taken. */
const freeMemory = (): number =>
  Math.max(0, Math.min(freemem(), (process.constrainedMemory() || Infinity) - process.memoryUsage.rss()));

export function checkMemory(bytes: number, what: string, advice = ''): void {
  if (bytes < PIECE_BYTES || bytes <= freeMemory()) return;
  const free = inBytes(freeMemory());
  throw new EforestError(
    'OUT_OF_MEMORY',
    `${what} needs about ${inBytes(bytes)} of memory, but only ${free} is free. ${advice}`.trim(),
  );
}

/** Zeroed bytes, as a DataView because that can be longer than any typed array. */
export function allocateBytes(bytes: number): DataView {
  const buffer = new SharedArrayBuffer(bytes);
  countTowardsCollection(buffer);
  return new DataView(buffer);
}

/** Memory for nodes or bins, which the kernels read all over. */
export function allocateLarge(bytes: number): DataView {
  const memory = allocateBytes(bytes);
  addon().adviseHugePages({ memory });
  return memory;
}

export function allocate<D extends Dtype>(dtype: D, length: number): ArrayOf<D> {
  if (length > MAX_ELEMENTS) {
    throw new EforestError(
      'LIMIT',
      `One array holds at most ${grouped(MAX_ELEMENTS)} values, but this one needs ${grouped(length)}. ` +
        'Work through the rows in batches, or train on fewer of them.',
    );
  }
  const bytes = length * bytesPer(dtype);
  if (bytes >= PIECE_BYTES) checkMemory(bytes, `An array of ${grouped(length)} values`);
  return viewAs(dtype, allocateBytes(bytes).buffer, 0, length);
}

export function sliceBytes(view: ArrayBufferView, begin: number, end = view.byteLength): DataView {
  return new DataView(view.buffer, view.byteOffset + begin, end - begin);
}

/** A view's bytes in pieces small enough for one read, write or hash. */
export function* pieces(view: ArrayBufferView): Generator<Uint8Array> {
  for (let at = 0; at < view.byteLength; at += PIECE_BYTES) {
    yield new Uint8Array(view.buffer, view.byteOffset + at, Math.min(PIECE_BYTES, view.byteLength - at));
  }
}

/** Buffer.copy is a memmove. TypedArray.set on shared memory is several times slower. */
export function copyBytes(from: ArrayBufferView, to: ArrayBufferView, at = 0): void {
  let offset = to.byteOffset + at;
  for (const piece of pieces(from)) {
    Buffer.prototype.copy.call(piece, new Uint8Array(to.buffer, offset, piece.length));
    offset += piece.length;
  }
}

export function concatenate<D extends Dtype>(dtype: D, parts: readonly ArrayOf<D>[]): ArrayOf<D> {
  const whole = allocate(
    dtype,
    parts.reduce((length, part) => length + part.length, 0),
  );
  let at = 0;
  for (const part of parts) {
    copyBytes(part, whole, at);
    at += part.byteLength;
  }
  return whole;
}

/** The array itself if it lies in shared memory, else a copy that does. */
export function share<T extends TypedArray>(array: T): T {
  return array.buffer instanceof SharedArrayBuffer ? array : (concatenate(dtypeOf(array), [array]) as T);
}
