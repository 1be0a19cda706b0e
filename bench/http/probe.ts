/** Times a request from a thread of its own, so that the load generator's pauses are not charged to the server. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Exchange } from './exchange.js';

export interface Probe {
  exchange: Exchange;
  perSecond: number;
}

/** Gives the result of `work`, and the milliseconds of each request that was sent meanwhile. */
export async function probed<Result>(probe: Probe, work: () => Promise<Result>): Promise<[Result, number[]]> {
  const thread = new Worker(new URL('probe-thread.js', import.meta.url), { workerData: probe });
  try {
    await once(thread, 'message');
    const [result, [latencies]] = await Promise.all([
      work().finally(() => thread.postMessage('stop')),
      once(thread, 'message'),
    ]);
    return [result, latencies];
  } finally {
    await thread.terminate();
  }
}
