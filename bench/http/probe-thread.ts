/** The entry of a probe's thread. It leaves the library unloaded, and so starts quickly. */
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { send } from './client.js';
import type { Probe } from './probe.js';
import { during, openLoop } from './traffic.js';

const WARM_UP_CALLS = 10;

const { exchange, perSecond }: Probe = workerData;

async function ask(): Promise<number> {
  const { status, body, milliseconds } = await send(exchange);
  if (status === 200 && body.equals(exchange.right)) return milliseconds;
  throw new Error(`A probe of ${exchange.url} got a wrong reply, with status ${status}.`);
}

for (let call = 0; call < WARM_UP_CALLS; call++) await ask();
parentPort!.postMessage('ready');

const latencies: number[] = [];
await during([openLoop(perSecond, async () => latencies.push(await ask()))], () =>
  once(parentPort!, 'message'),
);
parentPort!.postMessage(latencies);
