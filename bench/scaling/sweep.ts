/** Times each kind of work on each count of workers, and keeps what the threads used meanwhile. */
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Pool, read, write } from '../../src/index.js';
import { withFolder } from '../data.js';
import { exchangesOf } from '../http/exchange.js';
import { FORMATS } from '../http/formats.js';
import { CLIENTS_PER_WORKER, serverLoad } from '../http/load.js';
import { withServerOn } from '../http/server.js';
import { ensure, JOBS, quiet, type RoundTrip, resized, trainJob, withPools } from '../jobs.js';
import { type Job, type Pace, secondsOf, turnOf } from '../measure.js';
import { alternateMetered, type Metered, type Rounds, usageDuring } from '../usage/threads.js';
import { tripFor, type Workload } from '../workload.js';

export const WORK = {
  train: 'train',
  encode: 'encode',
  decode: 'decode',
  score: 'score',
  fill: 'fill',
  file: 'encode a CSV file',
  http: 'encode over HTTP',
};
export type Work = keyof typeof WORK;

/** More workers than this get a larger job, or each would have only milliseconds of work. */
export const WORKERS_PER_JOB = 16;

export interface Point extends Rounds {
  work: Work;
  workers: number;
}

const metered = ({ units, work, check, warmUp }: Job): Metered => ({
  warmUp,
  async run() {
    const [used, [seconds, result]] = await usageDuring(() => secondsOf(work));
    await check(result);
    return { ...used, seconds, units };
  },
});

/** From a CSV file of rows to one of codes. */
async function fileJob({ forest, rows }: RoundTrip, pool: Pool, folder: string): Promise<Job<number>> {
  const [input, options] = [join(folder, `${pool.workers}.csv`), { ...quiet, pool }];
  await write(input, rows, options);
  return {
    units: rowCount(rows),
    async work() {
      const codes = await forest.encode(await read(input, { ...options, schema: forest.schema }), options);
      await write(join(folder, 'codes.csv'), codes, { ...options, codes: true });
      return rowCount(codes);
    },
    check: (count) => ensure(count === rowCount(rows), 'a code for each line'),
  };
}

function jobOf(
  workload: Workload,
  work: Exclude<Work, 'http'>,
  pool: Pool,
  folder: string,
): Job | Promise<Job> {
  const scale = Math.ceil(pool.workers / WORKERS_PER_JOB);
  const { training } = workload;
  if (work === 'train') return trainJob(training!.rows, { trees: training!.trees * scale, pool });
  const part = tripFor(workload, work);
  const trip = resized(part, rowCount(part.rows) * scale);
  return work === 'file' ? fileJob(trip, pool, folder) : JOBS[work](trip, pool);
}

async function sweepHttp(
  workload: Workload,
  counts: number[],
  pace: Pace,
  folder: string,
): Promise<Rounds[]> {
  const { model, trip, requestRows: rows } = workload;
  const file = join(folder, 'bench.eforest');
  await model.save(file);
  const serveRest = (loads: Metered[]): Promise<Rounds[]> => {
    const workers = counts[loads.length];
    if (workers === undefined) return alternateMetered(loads, pace);
    return withServerOn(file, { workers }, async (server) => {
      const load = { rows, clients: CLIENTS_PER_WORKER * workers, seconds: turnOf(pace, counts.length) };
      const exchanges = await exchangesOf(server.model, 'encode', trip, rows, FORMATS.msgpack);
      // A new server starts its threads, and compiles its code, only under load.
      await serverLoad(server, { ...load, seconds: Math.min(1, pace.seconds) }, exchanges).run();
      return serveRest([...loads, serverLoad(server, load, exchanges)]);
    });
  };
  return serveRest([]);
}

/** For each kind of work, a point for each count. */
export function sweep(workload: Workload, counts: number[], pace: Pace): Promise<Point[][]> {
  const works: Work[] = [
    ...(workload.training ? ['train' as const] : []),
    ...workload.routes,
    'file',
    'http',
  ];
  const each = { ...pace, seconds: pace.seconds / works.length };
  const options = counts.map((workers) => ({ workers }));
  return withFolder(async (folder) => {
    const byWork: Point[][] = [];
    for (const work of works) {
      const rounds = await (work === 'http'
        ? sweepHttp(workload, counts, each, folder)
        : withPools(options, async (pools) => {
            const jobs = await Promise.all(pools.map((pool) => jobOf(workload, work, pool, folder)));
            return alternateMetered(jobs.map(metered), each);
          }));
      byWork.push(rounds.map((point, place) => ({ ...point, work, workers: counts[place]! })));
    }
    return byWork;
  });
}
