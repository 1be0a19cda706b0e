/** How fast the machine reads memory, and how much of it a row needs. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { mean, sum } from 'simple-statistics';
import { Forest } from '../../src/forest/forest.js';
import { counted, grouped } from '../../src/wording.js';
import type { Pace } from '../measure.js';
import type { Section } from '../report/report.js';
import { scaled } from '../statistics.js';
import type { Reading } from './bandwidth-thread.js';

/** Well beyond any cache: all threads together read `bytes`, or more where each would get too little. */
const SIZES = { bytes: 2 ** 29, leastBytesEach: 2 ** 25 };
const ROUNDS = 5;
const BATCH_ROWS = [1, 64, 1000, 10_000, 100_000];
const CACHE_LINE = 64;
/** The levels of a tree whose nodes share a cache line. */
const LEVELS_PER_LINE = 3;

/** The bytes a second of all threads together, in each round. */
async function readMemory(threads: number, seconds: number): Promise<number[]> {
  const workerData: Reading = {
    bytes: Math.max(Math.ceil(SIZES.bytes / threads), SIZES.leastBytesEach),
    rounds: ROUNDS,
    roundSeconds: seconds / ROUNDS,
    unready: new Int32Array(new SharedArrayBuffer(4)).fill(threads),
  };
  const read = async (): Promise<number[]> =>
    (await once(new Worker(new URL('bandwidth-thread.js', import.meta.url), { workerData }), 'message'))[0];
  const rates = await Promise.all(Array.from({ length: threads }, read));
  return rates[0]!.map((_, round) => sum(rates.map((ofThread) => ofThread[round]!)));
}

/** Coding reads only the trees, and none of the predictors that are most of a model. */
export const sizesOf = (forest: Forest) => ({
  ...forest.info,
  treeBytes: Forest.preparedOf(forest).model.trees.nodes.byteLength,
});

/**
 * The bytes that encoding or decoding one row moves: the row, its code, and its share of a pass over the trees.
 * Few rows need less than a whole pass, since each reads only the cache lines on its own paths.
 */
export function bytesMoved(sizes: ReturnType<typeof sizesOf>, rowsInPass: number): number {
  const { rowBytes, codeBytes, treeBytes, trees, leaves } = sizes;
  const pathBytes = trees * CACHE_LINE * Math.ceil(Math.log2(mean(leaves)) / LEVELS_PER_LINE);
  return rowBytes + codeBytes + Math.min(treeBytes / rowsInPass, pathBytes);
}

export async function measureBandwidth(forest: Forest, workers: number, { seconds }: Pace): Promise<Section> {
  const rates = new Map<number, number[]>();
  for (const threads of new Set([1, workers])) rates.set(threads, await readMemory(threads, seconds / 2));
  return {
    title: 'Memory bandwidth',
    notes: [
      'Each thread reads memory of its own from end to end, which is the fastest way. Trees are read at ' +
        'scattered places, so they get less.',
      "A row's bytes are worked out from the model's sizes, not measured: the row, its code, and its share of " +
        "one pass over the trees. Where workers part the rows, a pass has only one worker's rows.",
    ],
    tables: [
      {
        title: 'Reading',
        columns: [{ title: 'threads' }, { title: 'together', unit: 'GB/s', compared: true }],
        rows: [...rates].map(([threads, rate]) => [grouped(threads), scaled(rate, 1e-9)]),
      },
      {
        title: 'Encoding or decoding',
        columns: [
          { title: 'rows in a pass' },
          { title: 'a row moves', unit: 'kB' },
          { title: `rows a second that the bandwidth of ${counted(workers, 'thread')} allows` },
        ],
        rows: BATCH_ROWS.map((rows) => {
          const bytes = bytesMoved(sizesOf(forest), rows);
          return [grouped(rows), { value: bytes / 1000 }, scaled(rates.get(workers)!, 1 / bytes)];
        }),
      },
    ],
  };
}
