import { stat } from 'node:fs/promises';
import { checkWhole, EforestError } from '../errors.js';
import { dtypeOf } from './dtype.js';
import { naming, STANDARD_STREAM } from './files.js';
import type { BatchSize } from './formats/format.js';
import { chooseFormat } from './formats/index.js';
import { type Matrix, rowCount, shownShape, stackRows } from './matrix.js';
import { checkRowShape, type Schema, shapesAgree } from './schema.js';
import { openSource, type Source } from './source.js';

export interface ReadOptions {
  /** Such as `npy` or `idx.gz`. By default the file's name tells. */
  format?: string | undefined;
  /** The model's schema, for rows that it is to encode. */
  schema?: Schema | undefined;
}

export interface ReadBatchesOptions extends ReadOptions {
  /** The most rows in a batch. By default, as many as fit in 16 MiB. */
  batchRows?: number | undefined;
  /** Called before each batch is given, with the files' bytes. Not called for standard input. */
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

const BATCH_BYTES = 2 ** 24;
const UNLIMITED = Number.POSITIVE_INFINITY;

async function* readFile(
  path: string,
  options: ReadOptions,
  size: BatchSize,
  onRead?: (bytes: number) => void,
): AsyncGenerator<Matrix> {
  const { handler: readFormat, gzipped } = chooseFormat('read', path, options.format);
  let source: Source | undefined;
  try {
    source = await openSource(path, gzipped);
    for await (const batch of readFormat(source, size)) {
      if (options.schema) checkRowShape(batch, options.schema.shape, 'row');
      onRead?.(source.position());
      yield batch;
    }
  } catch (error) {
    throw naming(path, error);
  } finally {
    await source?.close();
  }
}

/** Also finds a file that is missing before the work on the others, not after it. */
async function sizeOf(path: string): Promise<number> {
  if (path === STANDARD_STREAM) return UNLIMITED;
  const stats = await stat(path).catch((error) => {
    throw naming(path, error);
  });
  return stats.isFile() ? stats.size : UNLIMITED;
}

function listPaths(paths: string | readonly string[]): readonly string[] {
  const list = [paths].flat();
  if (list.length > 0 && list.every((path) => typeof path === 'string')) return list;
  throw new EforestError('BAD_OPTION', 'Expected a path, or a list of one or more paths.');
}

/** Reads files one batch at a time, so that memory does not grow with their length. */
export async function* readBatches(
  paths: string | readonly string[],
  options: ReadBatchesOptions = {},
): AsyncGenerator<Matrix> {
  const size =
    options.batchRows === undefined
      ? { rows: UNLIMITED, bytes: BATCH_BYTES }
      : { rows: checkWhole('batchRows', options.batchRows, 1, 2 ** 32), bytes: UNLIMITED };
  const files = listPaths(paths);
  const sizes = await Promise.all(files.map(sizeOf));
  const total = sizes.reduce((all, bytes) => all + bytes, 0);
  let before = 0;
  for (const [i, path] of files.entries()) {
    const onRead = (bytes: number): void => options.onProgress?.({ done: before + bytes, total });
    yield* readFile(path, options, size, Number.isFinite(total) ? onRead : undefined);
    before += sizes[i]!;
  }
}

/** Reads all rows of one or more files into shared memory. */
export async function read(paths: string | readonly string[], options: ReadOptions = {}): Promise<Matrix> {
  const describe = ({ data, shape }: Matrix): string => `${shownShape(shape.slice(1))} of ${dtypeOf(data)}`;
  const parts: Matrix[] = [];
  for (const path of listPaths(paths)) {
    for await (const part of readFile(path, options, { rows: UNLIMITED, bytes: UNLIMITED })) {
      if (parts.length === 1 && rowCount(parts[0]!) === 0) parts.pop();
      const first = parts[0] ?? part;
      if (part !== first && rowCount(part) === 0) continue;
      if (
        dtypeOf(part.data) !== dtypeOf(first.data) ||
        !shapesAgree(part.shape.slice(1), first.shape.slice(1))
      ) {
        const message = `Its rows are ${describe(part)}, but those of the files before it are ${describe(first)}.`;
        throw naming(path, new EforestError('BAD_SHAPE', message));
      }
      parts.push(part);
    }
  }
  return stackRows(parts);
}
