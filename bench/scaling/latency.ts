/** How long one call takes, by the size of its batch. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { counted, grouped } from '../../src/wording.js';
import { batchesJob, CODINGS, withPools } from '../jobs.js';
import { alternate, type Pace, timed } from '../measure.js';
import type { Section } from '../report/report.js';
import { rateOf, scaled } from '../statistics.js';
import type { Workload } from '../workload.js';

const BATCH_ROWS = [1, 10, 64, 256, 1000, 10_000];

export async function measureLatency({ trip }: Workload, workers: number, pace: Pace): Promise<Section> {
  const sizes = BATCH_ROWS.filter((rows) => rows <= rowCount(trip.rows));
  const calls = CODINGS.flatMap((coding) => sizes.map((rows) => ({ coding, rows })));
  const costs = await withPools([{ workers }], ([pool]) =>
    alternate(
      calls.map(({ coding, rows }) => timed(batchesJob(trip, coding, rows, pool!))),
      pace,
    ),
  );
  const points = calls.map((call, place) => ({ ...call, seconds: costs[place]! }));
  return {
    title: 'Latency',
    notes: [
      `One call at a time on ${counted(workers, 'worker')}, each on the next rows. A round's figure is the ` +
        'mean of its calls. The smallest batches run on the calling thread.',
    ],
    tables: CODINGS.map((coding) => ({
      title: coding,
      columns: [
        { title: 'rows' },
        { title: 'a call', unit: 'ms', compared: true },
        { title: 'rows a second' },
      ],
      rows: points
        .filter((point) => point.coding === coding)
        .map(({ rows, seconds }) => [
          grouped(rows),
          scaled(seconds, 1000),
          rateOf(seconds.map((call) => call / rows)),
        ]),
    })),
    plots: [
      {
        kind: 'lines',
        title: 'The time of one call',
        x: { title: 'rows in the batch', log: true },
        y: { title: 'ms', log: true },
        points: points.map(({ coding, rows, seconds }) => ({
          series: coding,
          x: rows,
          y: scaled(seconds, 1000),
        })),
      },
    ],
  };
}
