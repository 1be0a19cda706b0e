/** A process of its own for each count of workers, so that none meets another's garbage. */
import { createPool, read, train } from '../../src/index.js';
import { takeRows } from '../data.js';
import { quiet } from '../jobs.js';
import { startAllThreads } from '../usage/warm-pool.js';

export interface Probe {
  path: string;
  workers: number;
  trees: number;
  batchRows: number;
}

/** Resident bytes: with the data read and the workers started, and at the peak of each operation. */
export type Residence = Record<'idle' | 'train' | 'encode' | 'decode', number>;

const SAMPLE_MS = 2;

const resident = process.memoryUsage.rss;

/** Sampled, because the kernel's own peak starts from that of the parent process. */
async function withPeak<Result>(work: Promise<Result>): Promise<[Result, number]> {
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, resident());
  }, SAMPLE_MS);
  const result = await work.finally(() => clearInterval(timer));
  return [result, Math.max(peak, resident())];
}

const { path, workers, trees, batchRows }: Probe = JSON.parse(process.argv[2]!);
const rows = await read(path);
const pool = createPool({ workers });
await startAllThreads(pool);
const idle = resident();
const [forest, training] = await withPeak(train(rows, { ...quiet, pool, trees }));
const [codes, encode] = await withPeak(forest.encode(takeRows(rows, batchRows), quiet));
const [, decode] = await withPeak(forest.decode(codes, quiet));
console.log(JSON.stringify({ idle, train: training, encode, decode } satisfies Residence));
