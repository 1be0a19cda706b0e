/** Where the cells of a file are read or written. */
import type { Executor } from '../../pool/executor.js';
import { defaultPool } from '../../pool/pool.js';
import type { Range } from '../../pool/ranges.js';

export interface FileOptions {
  /** Where long files are parsed and formatted. By default, on one pool that the whole process shares. */
  pool?: Executor | undefined;
  signal?: AbortSignal | undefined;
  /** @internal Files of fewer cells stay on the calling thread. */
  leastPoolCells?: number | undefined;
}

export interface FileWork extends FileOptions {
  pool: Executor;
}

/** Fewer cells take less time than threads take to start. */
const LEAST_POOL_CELLS = 2 ** 18;

export const workOf = ({ pool, signal, leastPoolCells }: FileOptions): FileWork => ({
  pool: pool ?? defaultPool(),
  signal,
  leastPoolCells,
});

/**
 * Whether a file that has had this many cells so far stays on the calling thread. With one worker it
 * always does, so that reading and writing overlap with that worker's own work.
 */
export const isInline = ({ pool, leastPoolCells = LEAST_POOL_CELLS }: FileWork, cells: number): boolean =>
  pool.workers === 1 || cells < leastPoolCells;

export const callingThread: Executor = {
  workers: 1,
  async run(task, input, tiles, { signal } = {}) {
    const results = [];
    for (const tile of tiles) {
      signal?.throwIfAborted();
      results.push(await task.run(input, tile));
    }
    return results;
  },
};

/** All but the last have `step` items. */
export const stretchesOf = (count: number, step = 1): Range[] =>
  Array.from({ length: Math.ceil(count / step) }, (_, i) => ({
    begin: i * step,
    end: Math.min((i + 1) * step, count),
  }));
