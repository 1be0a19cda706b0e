/** Rows to measure on. All lie in shared memory, as those from `read` do. */
import { existsSync, rmSync } from 'node:fs';
import { mkdtemp, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { seededRandom } from '../src/data/rows/drawings.js';
import { type Matrix, rowCount, sliceRows, stackRows } from '../src/data/rows/matrix.js';
import { type Forest, read, Table } from '../src/index.js';
import { allocate } from '../src/runtime/memory.js';
import { Skipped } from './suite.js';

export const TALL_COLUMNS = 20;
const SPARSE_SHARE = 0.02;
const HOLE_SHARE = 0.2;

export const bytesOf = (view: ArrayBufferView): Buffer =>
  Buffer.from(view.buffer, view.byteOffset, view.byteLength);

/** A table stays a table, but loses its identifiers. */
const shapedLike = (model: Matrix, rows: Matrix): Matrix =>
  model instanceof Table
    ? new Table(model.columns, rows.data as Float64Array, undefined, model.origin)
    : rows;

/** `count` rows from `first` on. Where there are too few, they repeat. */
export function takeRows(matrix: Matrix, count: number, first = 0): Matrix {
  const copies = Math.max(1, Math.ceil((first + count) / rowCount(matrix)));
  return shapedLike(
    matrix,
    sliceRows(stackRows(new Array<Matrix>(copies).fill(matrix)), first, first + count),
  );
}

export const firstRows = (rows: Matrix, most: number): Matrix =>
  takeRows(rows, Math.min(most, rowCount(rows)));

/** Only floats can be missing, so whole numbers become floats that hold them. */
export function withHoles(matrix: Matrix, seed: number): Matrix {
  const { data, shape } = matrix;
  const fitsFloat32 = data instanceof Float32Array || data.BYTES_PER_ELEMENT < 4;
  const [holed, random] = [allocate(fitsFloat32 ? 'float32' : 'float64', data.length), seededRandom(seed)];
  for (let at = 0; at < data.length; at++) holed[at] = random() < HOLE_SHARE ? Number.NaN : Number(data[at]);
  return shapedLike(matrix, { data: holed, shape });
}

function fillFloats(shape: number[], valueAt: (at: number) => number): Matrix {
  const data = allocate(
    'float32',
    shape.reduce((all, size) => all * size),
  );
  for (let at = 0; at < data.length; at++) data[at] = valueAt(at);
  return { data, shape };
}

/** Pixels from 0 to 1, as most float images are. */
export const asFloatPixels = ({ data, shape }: Matrix): Matrix =>
  fillFloats(shape, (at) => Number(data[at]) / 255);

/** Pixels of 16 bits, whose low byte is a sensor's noise. */
export function asWidePixels({ data, shape }: Matrix): Matrix {
  const [pixels, random] = [allocate('uint16', data.length), seededRandom(1)];
  for (let at = 0; at < pixels.length; at++) pixels[at] = 256 * (Number(data[at]) + random());
  return { data: pixels, shape };
}

/** Independent columns, each bell-shaped. */
export function tallTable(rows: number, columns: number, seed: number): Matrix {
  const random = seededRandom(seed);
  return fillFloats([rows, columns], () => 2 * (random() + random() + random()) - 3);
}

export function sparseTable(rows: number, columns: number, seed: number): Matrix {
  const random = seededRandom(seed);
  return fillFloats([rows, columns], () => (random() < SPARSE_SHARE ? 1 - random() : 0));
}

export const FASHION_MEND =
  "Install Debian's dataset-fashion-mnist, or name its folder with --fashion-mnist.";

export const MNIST_MEND = 'Name the folder of its files with --mnist.';

export interface Labelled {
  rows: Matrix;
  labels: Matrix;
}

/** One part of a data set in MNIST's four files. `mend` says how to get it. */
export async function readImages(folder: string, part: 'train' | 't10k', mend: string): Promise<Labelled> {
  const readFile = (name: string): Promise<Matrix> => {
    const path = join(folder, name);
    if (!existsSync(path)) throw new Skipped(`${path} is missing. ${mend}`);
    return read(path);
  };
  return {
    rows: await readFile(`${part}-images-idx3-ubyte.gz`),
    labels: await readFile(`${part}-labels-idx1-ubyte.gz`),
  };
}

/** Lends a folder for the files that child processes read. */
export async function withFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'eforest-bench-'));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  // An interrupted run leaves through process.exit, which skips `finally`.
  process.once('exit', remove);
  try {
    return await use(folder);
  } finally {
    process.off('exit', remove);
    remove();
  }
}

export const fileBytesOf = (forest: Forest): Promise<number> =>
  withFolder(async (folder) => {
    await forest.save(join(folder, 'model'));
    return (await stat(join(folder, 'model'))).size;
  });
