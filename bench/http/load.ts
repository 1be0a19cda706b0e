/** The same load for the server and for the library: so many calls, so many of them at once. */
import autocannon from 'autocannon';
import { rowCount } from '../../src/data/matrix.js';
import type { Pool } from '../../src/index.js';
import { CODING_JOBS, type Coding, ensure, type RoundTrip } from '../jobs.js';
import { type Contender, now, type Timing } from '../measure.js';
import { FORMATS, type FormatName } from './formats.js';

export interface Load {
  coding: Coding;
  batch: RoundTrip;
  connections: number;
  /** About how long one run is to last. */
  seconds: number;
}

const TIMEOUT_SECONDS = 60;
/** autocannon notices that it is done only when it takes a sample. */
const SAMPLE_MS = 10;

/**
 * A run is a count of calls, not a span of time, so that none is cut off and left to burden the next run.
 * Each run sizes the next.
 */
function paced({ batch, connections, seconds }: Load, send: (calls: number) => Promise<number>): Contender {
  let callsEach = 1;
  return {
    async run(): Promise<Timing> {
      const calls = callsEach * connections;
      const took = await send(calls);
      callsEach = Math.max(2, Math.round((callsEach * seconds) / took));
      return { seconds: took, units: calls * rowCount(batch.rows) };
    },
  };
}

export function libraryLoad(load: Load, pool: Pool): Contender {
  const job = CODING_JOBS[load.coding](load.batch, pool);
  return paced(load, async (calls) => {
    const caller = async () => {
      for (let call = 1; call < calls / load.connections; call++) await job.work();
      return job.work();
    };
    const start = now();
    const results = await Promise.all(Array.from({ length: load.connections }, caller));
    const seconds = now() - start;
    for (const result of results) job.check(result);
    return seconds;
  });
}

/** autocannon decodes every reply as text, which would take a core from the server. It has no option for that. */
function dropBodies(client: autocannon.Client): void {
  Object.assign(Reflect.get(client, 'pipelinedRequests'), { addBody() {} });
}

/** `latencies` gathers each timed request's milliseconds. */
export function serverLoad(load: Load, model: string, name: FormatName): Contender & { latencies: number[] } {
  const { coding, batch, connections } = load;
  const { type, body, holds } = FORMATS[name];
  const url = `${model}/${coding}`;
  const request = {
    method: 'POST' as const,
    headers: { 'content-type': type },
    body: coding === 'encode' ? body('rows', batch.rows) : body('codes', batch.codes),
  };
  const latencies: number[] = [];
  let replyBytes = 0;

  const { run } = paced(load, async (amount) => {
    let [first, last, whole] = [Number.POSITIVE_INFINITY, 0, 0];
    const setupClient = (client: autocannon.Client): void => {
      dropBodies(client);
      client.on('response', (status, bytes, milliseconds) => {
        last = now();
        first = Math.min(first, last - milliseconds / 1000);
        latencies.push(milliseconds);
        if (status === 200 && bytes >= replyBytes) whole++;
      });
    };
    const limits = { timeout: TIMEOUT_SECONDS, bailout: 1, sampleInt: SAMPLE_MS };
    await autocannon({ url, ...request, ...limits, connections, amount, setupClient });
    ensure(whole === amount, `${amount} whole replies from ${coding} in ${name}, but got ${whole}`);
    return last - first;
  });

  async function warmUp(): Promise<void> {
    const response = await fetch(url, request);
    const reply = Buffer.from(await response.arrayBuffer());
    ensure(response.ok, `status 200 from ${coding} in ${name}, but got ${reply.subarray(0, 300)}`);
    const right =
      coding === 'encode' ? holds(reply, 'codes', batch.codes) : holds(reply, 'rows', batch.decoded);
    ensure(right, `the library's result from ${coding} in ${name}`);
    replyBytes = reply.length;
    await run();
    latencies.length = 0;
  }
  return { run, warmUp, latencies };
}
