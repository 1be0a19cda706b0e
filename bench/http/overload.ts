/** Four times the work that the server can do, and the largest bodies that it takes. */
import { setTimeout as sleep } from 'node:timers/promises';
import { chunk, max, mean, quantile } from 'simple-statistics';
import { counted, grouped, inBytes } from '../../src/wording.js';
import { takeRows } from '../data.js';
import { ensure, type RoundTrip, resized } from '../jobs.js';
import { now, secondsOf } from '../measure.js';
import type { Cell, Lines, Section } from '../report/report.js';
import { numberText } from '../report/tables.js';
import { scaled } from '../statistics.js';
import type { Settings } from '../suite.js';
import { target } from '../targets.js';
import { send } from './client.js';
import { type Exchange, ensureRight, exchangeOf, learn } from './exchange.js';
import { FORMATS } from './formats.js';
import { type Gauges, gaugesOf } from './gauges.js';
import { probed } from './probe.js';
import { type Server, withServer } from './server.js';
import { closedLoop, during, forSeconds, openLoop, type Traffic } from './traffic.js';

const MIB = 2 ** 20;
const FACTOR = 4;
const BATCH_ROWS = 1000;
const SIZES = {
  full: { bodyBytes: 64 * MIB, queueMib: 256, points: 12 },
  quick: { bodyBytes: MIB / 4, queueMib: 2, points: 3 },
};
/** A huge body repeats these rows. Narrow ones stop short of the body's limit, to stay within the reply's. */
const REPEATED_ROWS = 100;
const HUGE_CLIENTS = 2;
const HEALTH_PER_SECOND = 50;
const SAMPLES_PER_POINT = 5;
/** Of the overload's time. */
const SHARES = { capacity: 1 / 12, huge: 1 / 4, both: 1 / 6 };

/** The milliseconds of each answer and of each refusal. */
interface Tally {
  answered: number[];
  refused: number[];
}

const newTally = (): Tally => ({ answered: [], refused: [] });

const offer = (exchange: Exchange, tally: Tally) => async (): Promise<void> => {
  const reply = await send(exchange);
  if (reply.status === 503) ensure(Number(reply.headers['retry-after']) > 0, 'Retry-After with every 503');
  else ensureRight(exchange, reply);
  (reply.status === 503 ? tally.refused : tally.answered).push(reply.milliseconds);
};

/** Requests a second, with enough clients to keep every worker busy. */
async function capacityOf(exchange: Exchange, workers: number, seconds: number): Promise<number> {
  const run = async (): Promise<number> => {
    const tally = newTally();
    const traffic = closedLoop(2 * workers, offer(exchange, tally));
    const [took] = await secondsOf(() => during([traffic], forSeconds(seconds / 2)));
    return tally.answered.length / took;
  };
  return Math.max(await run(), await run());
}

function hugeExchange({ model }: Server, trip: RoundTrip, bodyBytes: number): Promise<Exchange> {
  const { rows, codes } = resized(trip, REPEATED_ROWS);
  const copyBytes = Math.max(FORMATS.json.body('rows', rows).length, codes.data.byteLength);
  const count = REPEATED_ROWS * Math.max(1, Math.floor(bodyBytes / copyBytes));
  const headers = { 'content-type': FORMATS.json.type, accept: FORMATS.npy.type };
  const body = FORMATS.json.body('rows', takeRows(rows, count));
  return learn({ url: `${model}/encode`, headers, body }, (reply) =>
    FORMATS.npy.holds(reply, 'codes', takeRows(codes, count)),
  );
}

async function watch(server: Server, seconds: number, count: number): Promise<Gauges[]> {
  const start = now();
  const samples: Gauges[] = [];
  while (samples.length < count) {
    await sleep(Math.max(0, 1000 * (start + (seconds * (samples.length + 1)) / count - now())));
    samples.push(await gaugesOf(server));
  }
  return samples;
}

function memoryPlot(samples: Gauges[], seconds: number): Lines {
  const line = (series: string, gauge: keyof Gauges) =>
    chunk(
      samples.map((sample) => sample[gauge]),
      SAMPLES_PER_POINT,
    ).map((bytes, place) => ({
      series,
      x: (seconds * (place + 1) * SAMPLES_PER_POINT) / samples.length,
      y: scaled(bytes, 1e-6),
    }));
  return {
    kind: 'lines',
    title: "The server's memory under overload",
    x: { title: 'seconds' },
    y: { title: 'MB' },
    points: [...line('resident', 'residentBytes'), ...line('queue', 'queueBytes')],
  };
}

const p99 = (times: number[]): Cell => (times.length > 0 ? { value: quantile(times, 0.99) } : '');

export function measureOverload(
  trip: RoundTrip,
  { workers, quick }: Settings,
  seconds: number,
): Promise<Section> {
  const { bodyBytes, queueMib, points } = quick ? SIZES.quick : SIZES.full;
  return withServer(trip.forest, { workers, flags: ['--max-queue', `${queueMib}`] }, async (server) => {
    const health = await learn({ url: `${server.origin}/healthz` }, (reply) => reply.includes('ok'));
    const endure = async (name: string, length: number, trafficOf: (tally: Tally) => Traffic[]) => {
      const tally = newTally();
      const [[took, samples], latencies] = await probed(
        { exchange: health, perSecond: HEALTH_PER_SECOND },
        () =>
          during(trafficOf(tally), () => secondsOf(() => watch(server, length, points * SAMPLES_PER_POINT))),
      );
      return { name, took, samples, latencies, ...tally };
    };

    // Decoding is the most work for each byte sent, so it leaves the server the most of the machine.
    const batch = await exchangeOf(server.model, 'decode', resized(trip, BATCH_ROWS), 'msgpack');
    const capacity = await capacityOf(batch, workers, seconds * SHARES.capacity);
    const batches = (tally: Tally): Traffic => openLoop(FACTOR * capacity, offer(batch, tally));
    const overload = await endure(`${FACTOR} times capacity`, seconds, (tally) => [batches(tally)]);

    const huge = await hugeExchange(server, trip, bodyBytes);
    const bodies = (tally: Tally): Traffic => closedLoop(HUGE_CLIENTS, offer(huge, tally));
    const loads = [
      overload,
      await endure('huge JSON bodies', seconds * SHARES.huge, (tally) => [bodies(tally)]),
      await endure('both', seconds * SHARES.both, (tally) => [bodies(tally), batches(tally)]),
    ];

    const resident = (samples: Gauges[]): number[] => samples.map((sample) => sample.residentBytes / 1e6);
    const [, middle, last] = chunk(resident(overload.samples), overload.samples.length / 3);
    return {
      title: 'Overload',
      notes: [
        `With ${counted(workers, 'worker')} the server decodes ${numberText(capacity)} msgpack batches of ` +
          `${grouped(BATCH_ROWS)} a second. ${FACTOR} times as many are then sent by the clock, at a queue of ` +
          `${queueMib} MiB. Huge bodies are ${inBytes(huge.body!.length)} of rows to encode, from ` +
          `${HUGE_CLIENTS} clients. Every reply was the right answer, or a 503 with Retry-After.`,
      ],
      tables: [
        {
          title: 'Requests',
          columns: [
            { title: 'load' },
            { title: 'time', unit: 's' },
            { title: 'answered' },
            { title: 'refused' },
            ...['answer p99', 'refusal p99'].map((title) => ({ title, unit: 'ms' })),
          ],
          rows: loads.map(({ name, took, answered, refused }) => [
            name,
            { value: took },
            grouped(answered.length),
            grouped(refused.length),
            p99(answered),
            p99(refused),
          ]),
        },
        {
          title: 'Health and memory',
          columns: [
            { title: 'load' },
            ...['/healthz p50', 'p99', 'slowest'].map((title) => ({ title, unit: 'ms' })),
            { title: 'peak resident', unit: 'MB', compared: true },
          ],
          rows: loads.map(({ name, latencies, samples }) => [
            name,
            ...[0.5, 0.99, 1].map((share) => ({ value: quantile(latencies, share) })),
            { value: max(resident(samples)) },
          ]),
        },
      ],
      plots: [memoryPlot(overload.samples, seconds)],
      targets: [
        target('levelMemory', 'mean resident memory under overload, last third against middle third', {
          value: mean(last!) / mean(middle!),
        }),
        ...loads.map(({ name, latencies }) =>
          target('health', `/healthz at p99: ${name}`, { value: quantile(latencies, 0.99) }),
        ),
      ],
    };
  });
}
