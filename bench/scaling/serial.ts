/** How much of the work is the main thread's, and what that allows on more cores. */
import { counted, grouped } from '../../src/wording.js';
import { allJobs, OPERATIONS, withPools } from '../jobs.js';
import { type Job, now, type Pace, processorTimeOf } from '../measure.js';
import type { Section } from '../report/report.js';
import { predictSpeedUp, ratioOf, scaled, summarise } from '../statistics.js';
import { target } from '../targets.js';
import type { Workload } from '../workload.js';

/** A Knights Landing, on which the method's authors measured, and a large server. */
const PREDICTED_CORES = [68, 256];
const PLOTTED_CORES = [1, 16, 32, 68, 128, 192, 256];

async function measure(jobs: Job[], { seconds, leastRounds }: Pace) {
  const end = now() + seconds;
  for (const job of jobs) await job.warmUp?.();
  const runs = jobs.map((job, place) => ({
    job,
    operation: OPERATIONS[place]!,
    name: `${OPERATIONS[place]} ${counted(job.units, place === 0 ? 'tree' : 'row')}`,
    main: [] as number[],
    all: [] as number[],
  }));
  for (let round = 0; round < leastRounds || now() < end; round++) {
    for (const { job, main, all } of runs) {
      const time = await processorTimeOf(job);
      main.push(time.main);
      all.push(time.all);
    }
  }
  return runs;
}

export async function measureSerialShare(workload: Workload, workers: number, pace: Pace): Promise<Section> {
  const { rows, trees, trip } = workload;
  const runs = await withPools([{ workers }], ([pool]) =>
    measure(allJobs(rows, 2 * trees, trip, pool!), pace),
  );
  const predict = ({ main, all }: (typeof runs)[number], cores: number) =>
    summarise(main.map((seconds, round) => predictSpeedUp(seconds / all[round]!, cores)));
  return {
    title: 'Serial share',
    notes: [
      `The main thread's processor time over that of all threads, on ${counted(workers, 'worker')}. The ` +
        "speed-ups are predicted from it by Amdahl's law, not measured. They are upper bounds: they leave " +
        'out memory bandwidth, and that more workers take more shards.',
    ],
    tables: [
      {
        title: 'The main thread',
        columns: [
          { title: 'job' },
          { title: 'main thread', unit: 'ms' },
          { title: 'all threads', unit: 'ms' },
          { title: 'serial share', unit: '%', compared: true },
          ...PREDICTED_CORES.map((cores) => ({ title: `predicted at ${grouped(cores)} cores`, unit: '×' })),
        ],
        rows: runs.map((run) => [
          run.name,
          scaled(run.main, 1000),
          scaled(run.all, 1000),
          ratioOf(run.main, run.all, 100),
          ...PREDICTED_CORES.map((cores) => predict(run, cores)),
        ]),
      },
    ],
    plots: [
      {
        kind: 'lines',
        title: 'Predicted speed-up, not measured',
        x: { title: 'cores' },
        y: { title: 'times one core' },
        points: [
          ...runs.flatMap((run) =>
            PLOTTED_CORES.map((x) => ({ series: run.operation, x, y: predict(run, x), drawn: true })),
          ),
          ...PLOTTED_CORES.map((x) => ({ series: 'ideal', x, y: { value: x }, drawn: true })),
        ],
      },
    ],
    targets: runs.map(({ name, main, all }) =>
      target('serialShare', `serial share: ${name}`, ratioOf(main, all, 100)),
    ),
  };
}
