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

/** Each thread must load and compile a parser or a writer anew, which takes as long as this many cells. */
const WARM_UP_CELLS = 2 ** 18;
const LEAST_TILES = 4;

/** A few workers win back less of that, since the calling thread keeps up with them for longer. */
const leastCellsFor = (workers: number): number => WARM_UP_CELLS * Math.max(1, 16 / workers);

/** @internal */
export const workOf = ({ pool, signal, leastPoolCells }: FileOptions): FileWork => ({
  pool: pool ?? defaultPool(),
  signal,
  leastPoolCells,
});

/**
 * Whether a file that is known to have this many cells stays on the calling thread. With one worker it
 * always does, so that reading and writing overlap with that worker's own work.
 * @internal
 */
export const isInline = ({ pool, leastPoolCells }: FileWork, cells: number): boolean =>
  pool.workers === 1 || cells < (leastPoolCells ?? leastCellsFor(pool.workers));

/**
 * The most tiles for a job on such a file. Where it would not repay every worker's warm-up, a few take it all.
 * @internal
 */
export function mostTiles({ pool, leastPoolCells }: FileWork, cells: number): number {
  const repaid = Math.max(Math.ceil(cells / (leastPoolCells ?? WARM_UP_CELLS)), LEAST_TILES);
  return repaid < pool.workers ? repaid : Number.POSITIVE_INFINITY;
}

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

/** All but the last have `step` items, rounded up. No items are one empty stretch, so that a header is never lost. */
export function* stretchesOf(count: number, step: number): Generator<Range> {
  const size = Math.ceil(step);
  for (let begin = 0; begin < Math.max(count, 1); begin += size)
    yield { begin, end: Math.min(begin + size, count) };
}
