/** The same load for a server and for the library: so many clients, each with one call under way. */
import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { EforestError } from '../../src/index.js';
import { type Contender, type Job, keepCalling, secondsOf } from '../measure.js';
import { once } from '../suite.js';
import { type Metered, usageDuring, usageOf } from '../usage/threads.js';
import type { Clients, Exchange } from './client.js';
import type { Server } from './server.js';

export interface Load {
  /** In each call. */
  rows: number;
  clients: number;
  /** About how long one run is to last. */
  seconds: number;
}

/** One request at work and one on its way, for each worker. */
export const CLIENTS_PER_WORKER = 2;
/** One thread of clients could not keep a large server busy. */
const CLIENT_THREADS = Math.ceil(availableParallelism() / 4);

const clientThreads = once(
  () =>
    new Piscina<Clients, number[]>({
      filename: new URL('client.js', import.meta.url).href,
      name: 'runClients',
      minThreads: CLIENT_THREADS,
      maxThreads: CLIENT_THREADS,
      // A thread that slept in Atomics.wait would not see its idle connections close.
      atomics: 'disabled',
    }),
);

async function sendFrom({ clients, seconds }: Load, exchanges: Exchange[]): Promise<number[]> {
  const threads = Math.min(CLIENT_THREADS, clients);
  const runs = Array.from({ length: threads }, (_, thread) =>
    clientThreads().run({ exchanges, seconds, clients: Math.ceil((clients - thread) / threads) }),
  );
  try {
    return (await Promise.all(runs)).flat();
  } catch (error) {
    throw new EforestError('INTERNAL', `A timed request failed: ${(error as Error).message}`);
  }
}

/** Its usage is the server's. `latencies` gathers the milliseconds of each request after the warming up. */
export function serverLoad(
  { child }: Server,
  load: Load,
  exchanges: Exchange[],
): Metered & { latencies: number[][] } {
  const latencies: number[][] = [];
  return {
    latencies,
    warmUp: () => sendFrom({ ...load, seconds: 2 * load.seconds }, exchanges),
    async run() {
      const sending = () => secondsOf(() => sendFrom(load, exchanges));
      const [used, [seconds, times]] = await usageDuring(sending, () => usageOf(child.pid!));
      latencies.push(times);
      return { ...used, seconds, units: times.length * load.rows };
    },
  };
}

export const libraryLoad = ({ rows, clients, seconds }: Load, { work, check }: Job): Contender => ({
  async run() {
    let [calls, last]: [number, unknown] = [0, undefined];
    const call = async (): Promise<void> => {
      last = await work();
      calls++;
    };
    const [took] = await secondsOf(() => keepCalling(clients, seconds, call));
    await check(last);
    return { seconds: took, units: calls * rows };
  },
});
