/** One of the threads that read memory together. It posts its bytes a second in each round. */
import { parentPort, workerData } from 'node:worker_threads';
import { now } from '../measure.js';

export interface Reading {
  bytes: number;
  rounds: number;
  roundSeconds: number;
  /** How many threads have yet to fill their memory. */
  unready: Int32Array;
}

const { bytes, rounds, roundSeconds, unready }: Reading = workerData;
// Pages that were never written are all one page, which lies in the cache.
const memory = Buffer.alloc(bytes, 1);

Atomics.sub(unready, 0, 1);
Atomics.notify(unready, 0);
for (let left = Atomics.load(unready, 0); left > 0; left = Atomics.load(unready, 0))
  Atomics.wait(unready, 0, left);

function readRound(): number {
  const start = now();
  let passes = 0;
  // The search for an absent byte is the C library's memchr, which reads as fast as memory gives.
  for (; now() - start < roundSeconds; passes++) memory.indexOf(0);
  return (passes * bytes) / (now() - start);
}

parentPort!.postMessage(Array.from({ length: rounds }, readRound));
