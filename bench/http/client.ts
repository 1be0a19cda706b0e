/** Clients that check every byte of every reply. A load runs them on threads of their own. */
import { Agent, request } from 'node:http';
import { keepCalling, now } from '../measure.js';

/** Plain data, so that it can go to another thread. */
export interface Call {
  url: string;
  headers: Record<string, string>;
  body: Uint8Array;
}

export interface Exchange extends Call {
  right: Uint8Array;
}

export interface Clients {
  exchanges: Exchange[];
  clients: number;
  seconds: number;
}

const TIMEOUT_SECONDS = 60;

// Idle connections are dropped before the server would drop them, so none is lost while being reused.
const agent = new Agent({ keepAlive: true, timeout: 1000 * TIMEOUT_SECONDS });

/** Gives the reply's status, once all of its body has come. */
export function send({ url, headers, body }: Call, onChunk: (chunk: Buffer) => void): Promise<number> {
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { agent, headers, method: 'POST' }, (incoming) => {
      incoming.on('data', onChunk).on('error', reject);
      incoming.on('end', () => resolve(incoming.statusCode!));
    });
    outgoing.on('timeout', () =>
      outgoing.destroy(new Error(`No reply from ${url} in ${TIMEOUT_SECONDS} s.`)),
    );
    outgoing.on('error', reject).end(body);
  });
}

/** Gives the milliseconds that the right reply took. */
async function ask(exchange: Exchange): Promise<number> {
  const { url, right } = exchange;
  const start = now();
  let [length, isSame] = [0, true];
  const status = await send(exchange, (chunk) => {
    isSame &&= chunk.equals(right.subarray(length, length + chunk.length));
    length += chunk.length;
  });
  if (status !== 200) throw new Error(`${url} answered with status ${status}.`);
  if (!isSame || length !== right.length) throw new Error(`${url} gave two replies to the same request.`);
  return 1000 * (now() - start);
}

/** Gives each request's milliseconds. */
export async function runClients({ exchanges, clients, seconds }: Clients): Promise<number[]> {
  const latencies: number[] = [];
  let sent = 0;
  await keepCalling(clients, seconds, async () =>
    latencies.push(await ask(exchanges[sent++ % exchanges.length]!)),
  );
  return latencies;
}
