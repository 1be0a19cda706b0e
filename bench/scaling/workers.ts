/** Throughput on 1, 2, 4 … N workers. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { counted, grouped } from '../../src/wording.js';
import type { Lines, Section, Table } from '../report/report.js';
import { rateOf, ratioOf } from '../statistics.js';
import { tripFor, type Workload } from '../workload.js';
import { type Point, WORK, WORKERS_PER_JOB } from './sweep.js';

function tableOf(points: Point[]): Table {
  const { work, cost: alone } = points[0]!;
  return {
    title: WORK[work],
    columns: [
      { title: 'workers' },
      { title: `${work === 'train' ? 'trees' : 'rows'} a second`, compared: true },
      { title: 'speed-up', unit: '×' },
      { title: 'efficiency', unit: '%' },
    ],
    rows: points.map(({ workers, cost }) => [
      grouped(workers),
      rateOf(cost),
      ratioOf(alone, cost),
      ratioOf(alone, cost, 100 / workers),
    ]),
  };
}

function plotsOf(byWork: Point[][]): Lines[] {
  const counts = byWork[0]!.map(({ workers }) => workers);
  if (counts.length === 1) return [];
  const measured = byWork.flatMap((points) =>
    points.map(({ work, workers, cost }) => ({
      series: WORK[work],
      x: workers,
      y: ratioOf(points[0]!.cost, cost),
    })),
  );
  const ideal = counts.map((x) => ({ series: 'ideal', x, y: { value: x }, drawn: true }));
  const axes = {
    x: { title: 'workers', log: true },
    y: { title: 'times one worker', log: counts.length > 2 },
  };
  return [{ kind: 'lines', title: 'Speed-up', ...axes, points: [...measured, ...ideal] }];
}

export function workersSection(workload: Workload, byWork: Point[][]): Section {
  const { training, routes, requestRows } = workload;
  const sizes = [...routes, 'file' as const].map(
    (work) => `${grouped(rowCount(tripFor(workload, work).rows))} to ${WORK[work]}`,
  );
  const notes = [
    `For every ${WORKERS_PER_JOB} workers or part of that, one call of the library takes these rows: ${sizes.join(', ')}. ` +
      (training
        ? `Training grows ${counted(training.trees, 'tree')}, with the predictors that score and fill. `
        : '') +
      'Threads have started and the model is loaded before the clock starts.',
    `HTTP has two clients for each worker, which share the machine and send msgpack batches of ${counted(requestRows, 'row')}.`,
  ];
  return {
    title: 'Workers',
    notes,
    tables: byWork.map(tableOf),
    plots: plotsOf(byWork),
  };
}
