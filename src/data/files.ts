/** Files that appear whole or not at all, and errors that name their file. */
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { chmod, type FileHandle, mkdir, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { EforestError } from '../errors.js';

/** `-` is standard input or output. */
export const STANDARD_STREAM = '-';

const unfinished = new Set<string>();
process.on('exit', () => {
  for (const path of unfinished) rmSync(path, { force: true, recursive: true });
});

/** Puts the file's name into one of our errors, and words for the system's and zlib's. */
export function naming(path: string, error: unknown): unknown {
  const name = path === STANDARD_STREAM ? 'standard input' : path;
  const cause = { cause: error };
  if (error instanceof EforestError) return new EforestError(error.code, `${name}: ${error.message}`, cause);
  const { code, errno, syscall, message } = error as NodeJS.ErrnoException;
  if (code === 'Z_BUF_ERROR')
    return new EforestError('BAD_FORMAT', `${name}: The gzip data is cut off.`, cause);
  if (code === 'Z_DATA_ERROR') {
    return new EforestError('BAD_FORMAT', `${name}: It is damaged or not gzipped (${message}).`, cause);
  }
  const reason = syscall && errno && getSystemErrorMap().get(errno)?.[1];
  return reason ? new EforestError('FILE', `${name}: ${reason}.`, cause) : error;
}

const scratchPath = (neighbour: string): string =>
  join(dirname(neighbour), `.${basename(neighbour).slice(0, 60)}.${randomBytes(4).toString('hex')}.tmp`);

/** Lends an empty file beside `neighbour`, and removes it afterwards unless it was renamed. */
export async function withScratchFile<T>(
  neighbour: string,
  use: (file: FileHandle, path: string) => Promise<T>,
): Promise<T> {
  const path = scratchPath(neighbour);
  const file = await open(path, 'wx+');
  unfinished.add(path);
  try {
    return await use(file, path);
  } finally {
    await file.close();
    await rm(path, { force: true });
    unfinished.delete(path);
  }
}

export async function writeWhole(path: string, fill: (file: FileHandle) => Promise<void>): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  try {
    if (old !== undefined && !old.isFile()) {
      throw new EforestError('FILE', `${path}: It is not a regular file, so it is not replaced.`);
    }
    const target = old === undefined ? path : await realpath(path);
    await withScratchFile(target, async (file, scratch) => {
      await fill(file);
      await file.sync();
      if (old !== undefined) await chmod(scratch, old.mode);
      await rename(scratch, target);
    });
  } catch (error) {
    // Our own errors come from the rows being written, and already name their source.
    throw error instanceof EforestError ? error : naming(path, error);
  }
}

/** The folder must be empty, if it exists. */
export async function writeFolderWhole(path: string, fill: (folder: string) => Promise<void>): Promise<void> {
  const scratch = scratchPath(path);
  unfinished.add(scratch);
  try {
    await mkdir(scratch);
    await fill(scratch);
    await rename(scratch, path);
  } catch (error) {
    throw error instanceof EforestError ? error : naming(path, error);
  } finally {
    await rm(scratch, { force: true, recursive: true });
    unfinished.delete(scratch);
  }
}
