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

/**
 * Each thread must start, and compile the parser anew, which a small file does not repay. A few workers
 * win back less, since the calling thread keeps up with them for longer.
 */
const leastCellsFor = (workers: number): number => 2 ** 18 * Math.max(1, 16 / workers);

export const workOf = ({ pool, signal, leastPoolCells }: FileOptions): FileWork => ({
  pool: pool ?? defaultPool(),
  signal,
  leastPoolCells,
});

/**
 * Whether a file that is known to have this many cells stays on the calling thread. With one worker it
 * always does, so that reading and writing overlap with that worker's own work.
 */
export const isInline = ({ pool, leastPoolCells }: FileWork, cells: number): boolean =>
  pool.workers === 1 || cells < (leastPoolCells ?? leastCellsFor(pool.workers));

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
export const stretchesOf = (count: number, step: number): Range[] =>
  Array.from({ length: Math.ceil(count / step) }, (_, i) => ({
    begin: i * step,
    end: Math.min((i + 1) * step, count),
  }));
