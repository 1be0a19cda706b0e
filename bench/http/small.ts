/** Small requests: how many the server answers, and how long they wait beside large ones. */
import { median, quantile } from 'simple-statistics';
import { counted, grouped } from '../../src/wording.js';
import { type RoundTrip, resized } from '../jobs.js';
import { alternate, type Pace } from '../measure.js';
import type { Section } from '../report/report.js';
import { rateOf, ratioOf } from '../statistics.js';
import type { Settings } from '../suite.js';
import { target } from '../targets.js';
import { ask, callOf, type Exchange, exchangeOf, learn } from './exchange.js';
import { RUNS_PER_LOAD, serverLoad } from './load.js';
import { probed } from './probe.js';
import { type Server, withBareServer, withServer } from './server.js';
import { closedLoop, during, forSeconds } from './traffic.js';

const FORMAT_NAMES = ['json', 'msgpack'] as const;
/** Enough that neither server waits for its client. */
const LEAST_CONNECTIONS = 16;
const SMALL_ROWS = [1, 16];
const LARGE_ROWS = { full: 10_000, quick: 2000 };
const PROBES_PER_SECOND = 50;
const RATE_SHARE = 0.5;

type Part = Required<Pick<Section, 'notes' | 'tables' | 'targets'>>;

async function measureRates({ model }: Server, trip: RoundTrip, workers: number, pace: Pace): Promise<Part> {
  const batch = resized(trip, 1);
  const connections = Math.max(LEAST_CONNECTIONS, 2 * workers);
  const load = { rows: 1, connections, seconds: pace.seconds / (2 * FORMAT_NAMES.length) / RUNS_PER_LOAD };
  const costs = await withBareServer((url) => {
    const pairs = FORMAT_NAMES.flatMap((format) => [
      serverLoad(load, () =>
        learn({ ...callOf(model, 'encode', batch, format), url }, (reply) => `${reply}` === '{}'),
      ),
      serverLoad(load, () => exchangeOf(model, 'encode', batch, format)),
    ]);
    return alternate(pairs, pace);
  });
  const points = FORMAT_NAMES.map((format, place) => {
    const [bare, server] = [costs[2 * place]!, costs[2 * place + 1]!];
    return { format, bare, server, share: ratioOf(bare, server, 100) };
  });
  return {
    notes: [
      `The server encodes with ${counted(workers, 'worker')}, and logs every request. The bare Fastify route ` +
        `parses the same body, logs nothing and answers {}. Each gets ${connections} requests at once.`,
    ],
    tables: [
      {
        title: 'Requests of one row a second',
        columns: [
          { title: 'format' },
          { title: 'bare route', compared: true },
          { title: 'server', compared: true },
          { title: 'server against bare route', unit: '%' },
        ],
        rows: points.map(({ format, bare, server, share }) => [format, rateOf(bare), rateOf(server), share]),
      },
    ],
    targets: points.map(({ format, share }) =>
      target('oneRowRate', `HTTP, one row in ${format}, against a bare route`, share),
    ),
  };
}

/** The median milliseconds of one client's requests. */
async function timeOf(exchange: Exchange, seconds: number): Promise<number> {
  const times: number[] = [];
  await during([closedLoop(1, async () => times.push(await ask(exchange)))], forSeconds(seconds));
  return median(times);
}

async function measureWaits(
  { model }: Server,
  trip: RoundTrip,
  largeRows: number,
  seconds: number,
): Promise<Part> {
  const encoding = (rows: number) => exchangeOf(model, 'encode', resized(trip, rows), 'msgpack');
  const large = await encoding(largeRows);
  const alone = await timeOf(large, seconds / 10);
  const points = [];
  for (const rows of SMALL_ROWS) {
    const probe = { exchange: await encoding(rows), perSecond: PROBES_PER_SECOND };
    const [beside, latencies] = await probed(probe, () => timeOf(large, (0.9 * seconds) / SMALL_ROWS.length));
    points.push({ rows, beside, latencies, share: { value: (100 * quantile(latencies, 0.99)) / alone } });
  }
  const batches = `batches of ${grouped(largeRows)}`;
  return {
    notes: [
      `One client sends ${batches} without a pause, and another ${PROBES_PER_SECOND} small requests a second, ` +
        'all in msgpack. The p99 is set against the median time of a large batch that has the server to itself.',
    ],
    tables: [
      {
        title: `Small requests beside ${batches}`,
        columns: [
          { title: 'rows' },
          ...['p50', 'p99', 'large batch beside', 'large batch alone'].map((title) => ({
            title,
            unit: 'ms',
          })),
          { title: 'p99 against alone', unit: '%' },
        ],
        rows: points.map(({ rows, beside, latencies, share }) => [
          grouped(rows),
          ...[quantile(latencies, 0.5), quantile(latencies, 0.99), beside, alone].map((value) => ({ value })),
          share,
        ]),
      },
    ],
    targets: [target('oneRowWait', `p99 of one row beside ${batches}, against one batch`, points[0]!.share)],
  };
}

export function measureSmall(trip: RoundTrip, { workers, quick }: Settings, pace: Pace): Promise<Section> {
  return withServer(trip.forest, { workers, logged: true }, async (server) => {
    const largeRows = quick ? LARGE_ROWS.quick : LARGE_ROWS.full;
    const parts = [
      await measureRates(server, trip, workers, { ...pace, seconds: pace.seconds * RATE_SHARE }),
      await measureWaits(server, trip, largeRows, pace.seconds * (1 - RATE_SHARE)),
    ];
    return {
      title: 'Small requests',
      notes: parts.flatMap((part) => part.notes),
      tables: parts.flatMap((part) => part.tables),
      targets: parts.flatMap((part) => part.targets),
    };
  });
}
