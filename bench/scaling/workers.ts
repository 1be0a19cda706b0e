/** Throughput on 1, 2, 4 … N workers. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { grouped } from '../../src/wording.js';
import { allJobs, OPERATIONS, type Operation, resized, withPools } from '../jobs.js';
import { alternate, type Pace, timed } from '../measure.js';
import type { Lines, Section, Table } from '../report/report.js';
import { doublingsTo, rateOf, ratioOf } from '../statistics.js';
import { target } from '../targets.js';
import type { Workload } from '../workload.js';

/** More workers than this get a larger job, or each would have only milliseconds of work. */
const WORKERS_PER_JOB = 16;

interface Point {
  operation: Operation;
  workers: number;
  /** Seconds for a tree or a row, in each round: on these workers, and on one. */
  cost: number[];
  alone: number[];
}

async function sweep({ rows, trees, trip }: Workload, counts: number[], pace: Pace): Promise<Point[]> {
  const options = counts.map((workers) => ({ workers }));
  const largest = resized(trip, rowCount(trip.rows) * Math.ceil(counts.at(-1)! / WORKERS_PER_JOB));
  const costs = await withPools(options, (pools) => {
    const jobs = pools.map((pool) => {
      const scale = Math.ceil(pool.workers / WORKERS_PER_JOB);
      return allJobs(rows, trees * scale, resized(largest, rowCount(trip.rows) * scale), pool);
    });
    // The runs that are divided by each other come next to each other.
    const contenders = OPERATIONS.flatMap((_, place) => jobs.map((ofPool) => timed(ofPool[place]!)));
    return alternate(contenders, pace);
  });
  return OPERATIONS.flatMap((operation, place) => {
    const own = costs.slice(place * counts.length);
    return counts.map((workers, step) => ({ operation, workers, cost: own[step]!, alone: own[0]! }));
  });
}

const tableOf = (operation: Operation, points: Point[]): Table => ({
  title: operation,
  columns: [
    { title: 'workers' },
    { title: `${operation === 'train' ? 'trees' : 'rows'} a second`, compared: true },
    { title: 'speed-up', unit: '×' },
    { title: 'efficiency', unit: '%' },
  ],
  rows: points
    .filter((point) => point.operation === operation)
    .map(({ workers, cost, alone }) => [
      grouped(workers),
      rateOf(cost),
      ratioOf(alone, cost),
      ratioOf(alone, cost, 100 / workers),
    ]),
});

function plotsOf(points: Point[], counts: number[]): Lines[] {
  const plot = (title: string, y: Lines['y'], factor: (workers: number) => number): Lines => ({
    kind: 'lines',
    title,
    x: { title: 'workers', log: true },
    y,
    points: [
      ...points.map(({ operation, workers, cost, alone }) => ({
        series: operation,
        x: workers,
        y: ratioOf(alone, cost, factor(workers)),
      })),
      ...counts.map((x) => ({ series: 'ideal', x, y: { value: x * factor(x) }, drawn: true })),
    ],
  });
  return [
    plot('Speed-up', { title: 'times one worker', log: counts.length > 2 }, () => 1),
    plot('Efficiency', { title: '% of the ideal' }, (workers) => 100 / workers),
  ];
}

export async function measureWorkers(workload: Workload, most: number, pace: Pace): Promise<Section> {
  const counts = doublingsTo(most);
  const points = await sweep(workload, counts, pace);
  return {
    title: 'Workers',
    notes: [
      `One call trains ${grouped(workload.trees)} trees, binning included, or encodes or decodes ` +
        `${grouped(rowCount(workload.trip.rows))} rows, for every ${WORKERS_PER_JOB} workers or part of ` +
        `that. Calls repeat until their turn is over. There were ${points[0]!.cost.length} rounds.`,
    ],
    tables: OPERATIONS.map((operation) => tableOf(operation, points)),
    plots: counts.length > 1 ? plotsOf(points, counts) : [],
    targets: points
      .filter(({ workers }) => workers === 2)
      .map(({ operation, cost, alone }) =>
        target('twoWorkers', `two workers against one: ${operation}`, ratioOf(alone, cost)),
      ),
  };
}
