/** What a machine with more cores would give, from runs with that many workers on this one. */
import { rowCount } from '../../src/data/rows/matrix.js';
import type { Pool } from '../../src/index.js';
import { counted } from '../../src/wording.js';
import { JOBS, trainJob } from '../jobs.js';
import type { Job, Pace } from '../measure.js';
import type { Section } from '../report/report.js';
import { summarise } from '../statistics.js';
import { ceilingsTable, type Prediction, Predictor, secondsOn } from '../usage/ceiling.js';
import { tripFor, type Workload } from '../workload.js';

export async function predictCores(workload: Workload, cores: number[], pace: Pace): Promise<Section> {
  const { training, routes } = workload;
  const jobs: { verb: string; units: number; unit: string; jobOn(pool: Pool): Job }[] = routes.map((verb) => {
    const trip = tripFor(workload, verb);
    return { verb, units: rowCount(trip.rows), unit: 'row', jobOn: (pool) => JOBS[verb](trip, pool) };
  });
  if (training) {
    const { rows, trees } = training;
    jobs.unshift({
      verb: 'train',
      units: trees,
      unit: 'tree',
      jobOn: (pool) => trainJob(rows, { trees, pool }),
    });
  }
  const predictor = new Predictor();
  const found: (Prediction & (typeof jobs)[number])[] = [];
  try {
    for (const job of jobs) {
      const name = `${job.verb} ${counted(job.units, job.unit)}`;
      const predictions = await predictor.predict(name, job.jobOn, cores, {
        ...pace,
        seconds: pace.seconds / jobs.length,
      });
      found.push(...predictions.map((prediction) => ({ ...job, ...prediction })));
    }
  } finally {
    await predictor.close();
  }
  const rateOn = ({ cores, units, runs }: (typeof found)[number]) =>
    summarise(runs.map((run) => units / secondsOn(cores, run)));
  return {
    title: 'Predicted for more cores',
    notes: [
      "Each job ran here with as many workers as there would be cores. Its ceiling is its processor time on one worker, over the main thread's time plus an even share of the other threads'. A step that cannot be " +
        "shared counts as the main thread's. These are upper bounds for cores like this machine's: they leave " +
        'out memory bandwidth, and workers that wait for the last of them.',
    ],
    tables: [
      {
        title: 'Trees or rows a second, at most',
        columns: [
          { title: 'job' },
          ...cores.map((count) => ({ title: `on ${counted(count, 'core')}`, compared: true })),
        ],
        rows: jobs.map(({ verb }) => [verb, ...found.filter((each) => each.verb === verb).map(rateOn)]),
      },
      ceilingsTable('Processor time', found),
    ],
  };
}
