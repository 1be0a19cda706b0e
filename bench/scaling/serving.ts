/** A real server on loopback, under each route, format of body and size of request. */
import { quantile } from 'simple-statistics';
import { EforestError } from '../../src/index.js';
import { OPERATIONS } from '../../src/server/protocol/operations.js';
import { counted, grouped } from '../../src/wording.js';
import { exchangesOf } from '../http/exchange.js';
import { FORMATS } from '../http/formats.js';
import { CLIENTS_PER_WORKER, serverLoad } from '../http/load.js';
import { withServer } from '../http/server.js';
import type { Route } from '../jobs.js';
import { type Pace, turnOf } from '../measure.js';
import type { Lines, Section, Table } from '../report/report.js';
import { rateOf } from '../statistics.js';
import type { Settings } from '../suite.js';
import { alternateMetered, residentBytes } from '../usage/threads.js';
import { type Workload, widthOf } from '../workload.js';
import { type Served, sizingSection } from './sizing.js';

const SMALL_REQUEST_ROWS = [1, 64];
/** A body of text with more would not even fit in a string. */
const MOST_VALUES = 10_000_000;

const tableOf = (route: Route, served: Served[]): Table => ({
  title: route,
  columns: [
    { title: 'format' },
    { title: 'rows in a request' },
    { title: 'rows a second', compared: true },
    { title: 'for each busy core', compared: true },
    { title: 'p50', unit: 'ms' },
    { title: 'p99', unit: 'ms' },
  ],
  rows: served.map(({ format, rows, cost, coreCost, latencies }) => [
    format,
    grouped(rows),
    rateOf(cost),
    rateOf(coreCost),
    { value: quantile(latencies, 0.5) },
    { value: quantile(latencies, 0.99) },
  ]),
});

const plotOf = (route: Route, served: Served[]): Lines => ({
  kind: 'lines',
  title: route,
  x: { title: 'rows in a request', log: true },
  y: { title: 'rows a second', log: true },
  points: served.map(({ format, rows, cost }) => ({ series: format, x: rows, y: rateOf(cost) })),
});

export function measureServing(workload: Workload, settings: Settings, pace: Pace): Promise<Section[]> {
  const { model, trip, routes, requestRows } = workload;
  // In a quick run, the code for small requests would still be compiling.
  const small = settings.quick ? [] : SMALL_REQUEST_ROWS.filter((rows) => rows < requestRows);
  const { workers, batch: sizes = [...small, requestRows] } = settings;
  const most = Math.floor(MOST_VALUES / widthOf(trip.forest));
  if (Math.max(...sizes) > most)
    throw new EforestError('BAD_OPTION', `--batch may be at most ${grouped(most)} for this model.`);
  // npy has no place for a table's labels and dates.
  const types: readonly string[] = OPERATIONS.decode.replyTypes(trip.forest.info);
  const formats = Object.values(FORMATS).filter(({ type }) => types.includes(type));
  const calls = routes.flatMap((route) =>
    formats.flatMap((format) => sizes.map((rows) => ({ route, format, rows }))),
  );
  const [clients, seconds] = [workers * CLIENTS_PER_WORKER, turnOf(pace, calls.length)];

  return withServer(model, { workers }, async (server) => {
    const loads: ReturnType<typeof serverLoad>[] = [];
    for (const { route, format, rows } of calls) {
      const exchanges = await exchangesOf(server.model, route, trip, rows, format);
      loads.push(serverLoad(server, { rows, clients, seconds }, exchanges));
    }
    const served = (await alternateMetered(loads, pace)).map((rounds, place): Served => {
      const { route, format, rows } = calls[place]!;
      return { ...rounds, route, format: format.name, rows, latencies: loads[place]!.latencies.flat() };
    });
    const of = (route: Route): Served[] => served.filter((each) => each.route === route);
    const details = {
      title: 'What this machine serves over HTTP',
      notes: [
        `The server had ${counted(workers, 'worker')} and no log of requests. ${counted(clients, 'client')} each sent a request as soon as the last was answered, so p50 and p99 include the wait for a free core.`,
        'The clients ran on this machine too, and took part of it. "For each busy core" leaves them out: it is the rows over the processor time of the server alone.',
        `A matrix is packed in msgpack and Arrow. A table is sent as records in JSON and msgpack. Rows to fill lack a fifth of their cells.`,
      ],
      tables: routes.map((route) => tableOf(route, of(route))),
      plots: sizes.length > 1 ? routes.map((route) => plotOf(route, of(route))) : [],
    };
    return [sizingSection(served, settings, residentBytes(server.child.pid!, 'VmHWM')), details];
  });
}
