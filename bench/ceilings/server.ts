/** How many cores a server with many workers and clients could keep busy, and what it takes at rest. */
import { setTimeout as sleep } from 'node:timers/promises';
import { max, sum } from 'simple-statistics';
import { counted, grouped } from '../../src/wording.js';
import { exchangesOf } from '../http/exchange.js';
import { FORMATS } from '../http/formats.js';
import { CLIENTS_PER_WORKER, type Load, serverLoad } from '../http/load.js';
import { type Server, withServer } from '../http/server.js';
import { CODINGS, type RoundTrip, type Route } from '../jobs.js';
import type { Pace } from '../measure.js';
import type { Section } from '../report/report.js';
import { summarise } from '../statistics.js';
import { target } from '../targets.js';
import { residentBytes, threadSeconds } from '../usage/threads.js';

const LARGE_ROWS = 1000;
const CALLS = [
  ...CODINGS.flatMap((operation) => [LARGE_ROWS, 16, 1].map((rows) => ({ operation, rows }))),
  { operation: 'score' as const, rows: 200 },
];
/** Threads that were started ahead of need have come up by then. */
const REST_MS = 3000;

const loadOn = async (server: Server, route: Route, trip: RoundTrip, load: Load) =>
  serverLoad(server, load, await exchangesOf(server.model, route, trip, load.rows, FORMATS.msgpack));

async function restingMegabytes(server: Server, trip: RoundTrip): Promise<number> {
  for (const coding of CODINGS) await exchangesOf(server.model, coding, trip, 16, FORMATS.msgpack);
  await sleep(REST_MS);
  return (residentBytes(server.child.pid!, 'VmRSS') - trip.forest.info.modelBytes) / 1e6;
}

/** Each thread's seconds in each round. The first is the main thread. */
async function threadsUnderLoad(
  pid: number,
  run: () => Promise<unknown>,
  rounds: number,
): Promise<number[][]> {
  const all: number[][] = [];
  for (let round = 0; round < rounds; round++) {
    const before = threadSeconds(pid);
    await run();
    all.push(Object.entries(threadSeconds(pid)).map(([id, seconds]) => seconds - (before[id] ?? 0)));
  }
  return all;
}

export function measureServer(
  trip: RoundTrip,
  workers: number,
  { seconds, leastRounds }: Pace,
): Promise<Section> {
  const clients = workers * CLIENTS_PER_WORKER;
  return withServer(trip.forest, { workers }, async (server) => {
    const resting = await restingMegabytes(server, trip);
    const points = [];
    for (const { operation, rows } of CALLS) {
      const load = await loadOn(server, operation, trip, { rows, clients, seconds: seconds / leastRounds });
      await load.warmUp!();
      // Each of many threads compiles its own code first.
      await load.run();
      const rounds = await threadsUnderLoad(server.child.pid!, load.run, leastRounds);
      points.push({
        name: `${operation} ${counted(rows, 'row')}`,
        goal: rows === LARGE_ROWS ? ('serverCores' as const) : ('serverCoresForSmallRequests' as const),
        overBusiest: summarise(rounds.map((threads) => sum(threads) / max(threads))),
        overMain: summarise(rounds.map((threads) => sum(threads) / threads[0]!)),
      });
    }
    return {
      title: 'The server',
      notes: [`${counted(workers, 'worker')} and ${grouped(clients)} clients, which send packed msgpack.`],
      tables: [
        {
          title: "All threads' processor time",
          columns: [
            { title: 'request' },
            { title: "over the busiest thread's", unit: '×', compared: true },
            { title: "over the main thread's", unit: '×' },
          ],
          rows: points.map(({ name, overBusiest, overMain }) => [name, overBusiest, overMain]),
        },
      ],
      targets: [
        ...points.map(({ name, goal, overBusiest }) =>
          target(goal, `cores that the server could keep busy: ${name}`, overBusiest),
        ),
        target('serverMemory', 'memory beyond the model, after small requests', { value: resting }),
      ],
    };
  });
}
