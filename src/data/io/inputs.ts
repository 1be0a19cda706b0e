/** The files that some paths stand for, and their bytes. */
import { stat } from 'node:fs/promises';
import { naming, STANDARD_STREAM } from '../../runtime/files.js';
import { keepChunks, openSource, type Source, sourceOf } from '../../runtime/source.js';
import type { Format } from '../formats/format.js';
import { chooseFormat } from '../formats/index.js';
import type { Partition } from './parts.js';

export const UNLIMITED = Number.POSITIVE_INFINITY;

export interface Input {
  /** For messages. A request's body has none. */
  path?: string;
  format: Format;
  partition?: Partition | undefined;
  /** Unlimited for what can be read only once and may be slow to come, such as a pipe. */
  bytes: number;
  /** How many of them have been read. */
  done?: number;
  open(): Promise<Source>;
}

/** Also finds a file that is missing before the work on the others, not after it. */
async function sizeOf(path: string): Promise<number> {
  if (path === STANDARD_STREAM) return UNLIMITED;
  const stats = await stat(path).catch((error) => {
    throw naming(path, error);
  });
  return stats.isFile() ? stats.size : UNLIMITED;
}

export async function inputOf(
  path: string,
  named: string | undefined,
  partition?: Partition,
): Promise<Input> {
  const { format, gzipped } = chooseFormat('read', path, named);
  return { path, format, partition, bytes: await sizeOf(path), open: () => openSource(path, gzipped) };
}

export const named = ({ path }: Input, error: unknown): unknown =>
  path === undefined ? error : naming(path, error);

/** Gives what `read` makes of an input's bytes. An error names the file. */
export async function* reading<Item>(
  input: Input,
  read: (source: Source) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  let source: Source | undefined;
  try {
    source = await input.open();
    for await (const item of read(source)) {
      input.done = source.position();
      yield item;
    }
    input.done = source.position();
  } catch (error) {
    throw named(input, error);
  } finally {
    await source?.close();
  }
}

/** The same input, for more than one pass. A pipe's bytes are held. */
export function repeatable(input: Input): Input {
  if (input.bytes !== UNLIMITED) return input;
  let kept: Promise<Uint8Array[]> | undefined;
  const keep = (source: Source) => keepChunks(source).finally(() => source.close());
  async function open(): Promise<Source> {
    kept ??= input.open().then(keep);
    return sourceOf(await kept);
  }
  return { ...input, open };
}
