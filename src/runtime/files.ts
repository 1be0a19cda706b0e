/** Files that appear whole or not at all, and errors that name their file. */
import { randomBytes } from 'node:crypto';
import { rmSync, type Stats } from 'node:fs';
import {
  chmod,
  chown,
  type FileHandle,
  mkdir,
  open,
  readdir,
  realpath,
  rename,
  rm,
  stat,
} from 'node:fs/promises';
import { constants } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { EforestError, located } from '../errors.js';

/** `-` is standard input or output. */
export const STANDARD_STREAM = '-';

const unfinished = new Set<string>();
process.on('exit', () => {
  for (const path of unfinished) rmSync(path, { force: true, recursive: true });
});

/** The permissions that no file written here may have, since one that was read lacks them. */
let withheld = 0;

/** Whatever opens a user's file calls this. From then on, nothing that this process writes is more readable than that file. */
export function keepAsPrivateAs(stats: Stats): void {
  const { mode, gid } = stats;
  if (mode & 0o004 || !(stats.isFile() || stats.isDirectory())) return;
  // A group's right counts only for the group that new files get.
  withheld |= mode & 0o040 && gid === process.getegid?.() ? 0o007 : 0o077;
}

/** For files that a library opens, and for folders. One that is missing is left for its reader to report. */
export async function keepAsPrivateAsAll(paths: Iterable<string>): Promise<void> {
  await Promise.all(Array.from(paths, (path) => stat(path).then(keepAsPrivateAs, () => {})));
}

export async function withhold(path: string): Promise<void> {
  if (withheld !== 0) await chmod(path, (await stat(path)).mode & ~withheld);
}

/** Node has no words for a full quota. */
const reasonOf = (errno: number): string =>
  getSystemErrorMap().get(errno)?.[1] ??
  (errno === -constants.errno.EDQUOT ? 'disk quota exceeded' : `system error ${-errno}`);

/** Puts the file's name into one of our errors, and words for the system's and zlib's. */
export function naming(path: string, error: unknown): unknown {
  const file = path === STANDARD_STREAM ? 'standard input' : path;
  if (error instanceof EforestError) return located(error, { file });
  const details = { file, cause: error };
  const { code, errno, syscall, message } = error as NodeJS.ErrnoException;
  if (code === 'Z_BUF_ERROR') return new EforestError('BAD_FORMAT', 'The gzip data is cut off.', details);
  if (code === 'Z_DATA_ERROR')
    return new EforestError('BAD_FORMAT', `It is damaged or not gzipped (${message}).`, details);
  return syscall && errno ? new EforestError('FILE', `${reasonOf(errno)}.`, details) : error;
}

const scratchPrefix = (neighbour: string): string => `.${basename(neighbour).slice(0, 60)}.`;

const scratchPath = (neighbour: string): string =>
  join(dirname(neighbour), `${scratchPrefix(neighbour)}${randomBytes(4).toString('hex')}.tmp`);

const ABANDONED_MS = 3_600_000;

/** Removes the scratch files that killed writers of `path` left. A newer one may have a living writer. */
export async function removeAbandoned(path: string): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const prefix = scratchPrefix(target);
  for (const name of await readdir(dirname(target)).catch(() => [])) {
    if (!name.startsWith(prefix) || !/^[0-9a-f]{8}\.tmp$/.test(name.slice(prefix.length))) continue;
    const scratch = join(dirname(target), name);
    await stat(scratch)
      .then(({ mtimeMs }) => (Date.now() - mtimeMs > ABANDONED_MS ? rm(scratch) : undefined))
      .catch(() => {});
  }
}

/** Lends an empty file beside `neighbour`, and removes it afterwards unless it was renamed. */
export async function withScratchFile<T>(
  neighbour: string,
  use: (file: FileHandle, path: string) => Promise<T>,
  mode = 0o600,
): Promise<T> {
  const path = scratchPath(neighbour);
  const file = await open(path, 'wx+', mode);
  unfinished.add(path);
  try {
    return await use(file, path);
  } finally {
    // A network file system may report a full disk again on closing.
    await file.close().finally(() => rm(path, { force: true }));
    unfinished.delete(path);
  }
}

const SET_GROUP_ID = 0o2000;

/**
 * Renames a whole scratch file or folder. It was private until now, since a stream may open a private input late. It gets
 * the rights of what it replaces, or else those that the system gives to a new one.
 */
async function publish(scratch: string, target: string, old: Stats | undefined): Promise<void> {
  const own = await stat(scratch);
  const { mode, uid, gid } =
    old ?? (await withScratchFile(target, (empty) => empty.stat(), own.isFile() ? 0o666 : 0o777));
  // Only root may give a file away, but its owner may keep its group. Another group gets none of that one's rights.
  if (old) await chown(scratch, uid, gid).catch(() => chown(scratch, -1, gid).catch(() => {}));
  const keepsGroup = (await stat(scratch)).gid === gid;
  const wanted = (mode | (own.mode & SET_GROUP_ID)) & ~withheld & ~(keepsGroup || mode & 0o004 ? 0 : 0o070);
  // FAT and some network file systems give every file one mode, and refuse to set it.
  if ((wanted ^ own.mode) & 0o777) await chmod(scratch, wanted);
  await rename(scratch, target);
}

export async function writeWhole(path: string, fill: (file: FileHandle) => Promise<void>): Promise<void> {
  try {
    // A name that the system will not take is found here, and not by the rename at the end.
    const old = await stat(path).catch((error) =>
      error.code === 'ENOENT' ? undefined : Promise.reject(error),
    );
    if (old !== undefined && !old.isFile()) {
      throw new EforestError('FILE', 'It is not a regular file, so it is not replaced.', { file: path });
    }
    const target = old === undefined ? path : await realpath(path);
    await withScratchFile(target, async (file, scratch) => {
      await fill(file);
      await file.sync();
      await publish(scratch, target, old);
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
    await mkdir(scratch, 0o700);
    await fill(scratch);
    await publish(scratch, path, await stat(path).catch(() => undefined));
  } catch (error) {
    throw error instanceof EforestError ? error : naming(path, error);
  } finally {
    await rm(scratch, { force: true, recursive: true });
    unfinished.delete(scratch);
  }
}
