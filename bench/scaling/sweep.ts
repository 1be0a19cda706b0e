/** Times each kind of work on each count of workers, and keeps what the threads used meanwhile. */
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Pool, write } from '../../src/index.js';
import { withFolder } from '../data.js';
import { ask, type Exchange, exchangeOf } from '../http/exchange.js';
import { type Server, withServerOn } from '../http/server.js';
import { decodeJob, encodeJob, quiet, resized, scoreJob, trainJob, withPools } from '../jobs.js';
import { alternate, type Contender, type Job, type Pace, secondsOf, type Timing } from '../measure.js';
import { runCommand } from '../usage/command.js';
import { type Usage, usageDuring, usageOf } from '../usage/threads.js';
import { partOf, type Workload } from '../workload.js';

export const WORK = {
  train: 'train',
  encode: 'encode',
  decode: 'decode',
  score: 'score',
  file: 'encode a CSV file',
  http: 'encode over HTTP',
};
export type Work = keyof typeof WORK;

/** More workers than this get a larger job, or each would have only milliseconds of work. */
export const WORKERS_PER_JOB = 16;
export const REQUEST_ROWS = 1000;
/** One request at work and one on its way, for each worker. */
const CLIENTS_PER_WORKER = 2;

export type Spent = Timing & Usage;

export interface Point {
  work: Work;
  workers: number;
  /** Seconds for a tree or a row, in each round. */
  cost: number[];
  /** Over all rounds. */
  spent: Spent;
}

/** A contender that also tells what the threads used. */
interface Metered extends Contender {
  run(): Promise<Spent>;
}

const scaleFor = (workers: number): number => Math.ceil(workers / WORKERS_PER_JOB);

const metered = ({ units, work, check, warmUp }: Job, usage?: () => Usage): Metered => ({
  warmUp,
  async run() {
    const [used, [seconds, result]] = await usageDuring(() => secondsOf(work), usage);
    await check(result);
    return { ...used, seconds, units };
  },
});

async function timeAll(work: Work, counts: number[], contenders: Metered[], pace: Pace): Promise<Point[]> {
  const spent = counts.map((): Spent => ({ seconds: 0, units: 0, main: 0, all: 0 }));
  const summing = contenders.map(({ run, warmUp = run }, place) => ({
    warmUp,
    async run() {
      const timing = await run();
      for (const key of ['seconds', 'units', 'main', 'all'] as const) spent[place]![key] += timing[key];
      return timing;
    },
  }));
  const costs = await alternate(summing, pace);
  return counts.map((workers, place) => ({ work, workers, cost: costs[place]!, spent: spent[place]! }));
}

function sweepLibrary(
  workload: Workload,
  work: Exclude<Work, 'file' | 'http'>,
  counts: number[],
  pace: Pace,
) {
  const trip = work === 'score' ? partOf(workload) : workload.trip;
  const largest = resized(trip, rowCount(trip.rows) * scaleFor(counts.at(-1)!));
  const jobOn = (pool: Pool): Job => {
    const scale = scaleFor(pool.workers);
    if (work === 'train') return trainJob(workload.rows, { trees: workload.trees * scale, pool });
    const jobOf = { encode: encodeJob, decode: decodeJob, score: scoreJob }[work];
    return jobOf(resized(largest, rowCount(trip.rows) * scale), pool);
  };
  return withPools(
    counts.map((workers) => ({ workers })),
    (pools) =>
      timeAll(
        work,
        counts,
        pools.map((pool) => metered(jobOn(pool))),
        pace,
      ),
  );
}

async function sweepFile(workload: Workload, model: string, counts: number[], pace: Pace): Promise<Point[]> {
  const { forest, codes } = partOf(workload);
  const [input, output] = [`${model}.rows.csv`, `${model}.codes.csv`];
  // Decoded rows, since those of a table have its labels and dates.
  await write(input, await withPools([{ workers: 1 }], ([pool]) => forest.decode(codes, { ...quiet, pool })));
  const contenders = counts.map((workers) => {
    const inputs = new Array<string>(scaleFor(workers)).fill(input);
    return {
      // Every run is a new process, so there is nothing to warm.
      warmUp: async () => {},
      run: async () => ({
        ...(await runCommand(['encode', model, ...inputs, '-o', output], workers)),
        units: inputs.length * rowCount(codes),
      }),
    };
  });
  return timeAll('file', counts, contenders, pace);
}

async function sweepHttp(workload: Workload, model: string, counts: number[], pace: Pace): Promise<Point[]> {
  const batch = resized(workload.trip, REQUEST_ROWS);
  const loadOf = (exchange: Exchange, { child }: Server, workers: number): Metered => {
    const clients = CLIENTS_PER_WORKER * workers;
    const requestsEach = Math.ceil(
      (scaleFor(workers) * rowCount(partOf(workload).rows)) / REQUEST_ROWS / clients,
    );
    const client = async (): Promise<void> => {
      for (let request = 0; request < requestsEach; request++) await ask(exchange);
    };
    const work = () => Promise.all(Array.from({ length: clients }, client));
    // `ask` has checked each reply.
    return metered({ units: clients * requestsEach * REQUEST_ROWS, work, check() {} }, () =>
      usageOf(child.pid!),
    );
  };
  const serveRest = (loads: Metered[]): Promise<Point[]> => {
    const workers = counts[loads.length];
    if (workers === undefined) return timeAll('http', counts, loads, pace);
    return withServerOn(model, { workers }, async (server) => {
      const exchange = await exchangeOf(server.model, 'encode', batch, 'msgpack');
      return serveRest([...loads, loadOf(exchange, server, workers)]);
    });
  };
  return serveRest([]);
}

/** For each kind of work, a point for each count. */
export function sweep(
  workload: Workload,
  works: readonly Work[],
  counts: number[],
  pace: Pace,
): Promise<Point[][]> {
  const each = { ...pace, seconds: pace.seconds / works.length };
  return withFolder(async (folder) => {
    const model = join(folder, 'bench.eforest');
    await workload.trip.forest.save(model);
    const byWork: Point[][] = [];
    for (const work of works) {
      if (work === 'file') byWork.push(await sweepFile(workload, model, counts, each));
      else if (work === 'http') byWork.push(await sweepHttp(workload, model, counts, each));
      else byWork.push(await sweepLibrary(workload, work, counts, each));
    }
    return byWork;
  });
}
