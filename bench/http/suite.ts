/** What the HTTP service costs, against the library. */
import { counted, grouped } from '../../src/wording.js';
import { CODINGS, JOBS, resized, withPools } from '../jobs.js';
import { alternate, type Pace, turnOf } from '../measure.js';
import type { Section } from '../report/report.js';
import { rateOf, ratioOf } from '../statistics.js';
import { paceOf, type Suite } from '../suite.js';
import { target } from '../targets.js';
import { loadWorkload, type Workload } from '../workload.js';
import { exchangesOf } from './exchange.js';
import { FORMATS } from './formats.js';
import { CLIENTS_PER_WORKER, libraryLoad, serverLoad } from './load.js';
import { withServer } from './server.js';

async function measureOverhead(
  { model, trip, requestRows: rows }: Workload,
  workers: number,
  pace: Pace,
): Promise<Section> {
  const load = { rows, clients: workers * CLIENTS_PER_WORKER, seconds: turnOf(pace, 2 * CODINGS.length) };
  const costs = await withServer(model, { workers }, (server) =>
    withPools([{ workers }], async ([pool]) => {
      const pairs = CODINGS.map(async (coding) => [
        libraryLoad(load, JOBS[coding](resized(trip, rows), pool!)),
        serverLoad(server, load, await exchangesOf(server.model, coding, trip, rows, FORMATS.msgpack)),
      ]);
      return alternate((await Promise.all(pairs)).flat(), pace);
    }),
  );
  const points = CODINGS.map((coding, place) => {
    const [library, server] = [costs[2 * place]!, costs[2 * place + 1]!];
    return { coding, library, server, share: ratioOf(library, server, 100) };
  });
  const batches = `msgpack batches of ${grouped(rows)}`;
  return {
    title: 'The server against the library',
    notes: [
      `Both get the same ${batches} rows, with ${counted(workers, 'worker')} and ${counted(load.clients, 'call')} at once.`,
    ],
    tables: [
      {
        title: 'Rows a second',
        columns: [
          { title: 'operation' },
          { title: 'library', compared: true },
          { title: 'server', compared: true },
          { title: 'server against library', unit: '%' },
        ],
        rows: points.map(({ coding, library, server, share }) => [
          coding,
          rateOf(library),
          rateOf(server),
          share,
        ]),
      },
    ],
    targets: points.map(({ coding, share }) =>
      target('http', `HTTP, ${batches}, against the library: ${coding}`, share),
    ),
  };
}

export const http: Suite = {
  name: 'http',
  minutes: 0.5,
  async open(settings) {
    const workload = await loadWorkload(settings);
    return {
      workload: workload.identity,
      cases: {
        library: () => measureOverhead(workload, settings.workers, paceOf(settings, 0.9)),
      },
    };
  },
};
