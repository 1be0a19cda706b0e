/** Training through the queue: two workers against one, and what the cost of a job predicts for many. */
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from 'simple-statistics';
import { Cluster } from '../../src/cluster/executor.js';
import { rowCount } from '../../src/data/rows/matrix.js';
import { createPool, type Pool, train } from '../../src/index.js';
import { counted, grouped } from '../../src/wording.js';
import { type Labelled, readImages, takeRows } from '../data.js';
import { ensure } from '../jobs.js';
import { secondsOf } from '../measure.js';
import type { Section, Table } from '../report/report.js';
import { ratioOf, summarise } from '../statistics.js';
import { Skipped, type Suite } from '../suite.js';
import { target } from '../targets.js';
import { secondsOn } from '../usage/ceiling.js';
import { usageDuring } from '../usage/threads.js';
import { withLocalCluster } from './local-cluster.js';
import { type Job, lengthened, MACHINE_CORES, predict, STORE_BYTES_PER_SECOND } from './prediction.js';

const ROUNDS = 2;
/** What the command cuts its work up for. */
const CUT_FOR = 32;
const MACHINES = [10, 30, 100];
const HOUR = 3600;

interface Run {
  trees: number;
  seconds: number;
  /** The submitting process's processor time, were its threads spread over one machine's cores. */
  submitting: number;
  shards: number;
  partBytes: number;
  modelBytes: number;
  fingerprint: string;
}

function trainOn(workers: number, { rows, labels }: Labelled, trees: number, local: Pool): Promise<Run> {
  return withLocalCluster(workers, async ({ url, store }) => {
    const pool = await Cluster.open({
      url,
      store,
      local,
      identity: 'bench',
      workers: CUT_FOR,
      patienceMs: 15_000,
      onNote() {},
    });
    try {
      let shards = 0;
      const [used, [seconds, { info }]] = await usageDuring(() =>
        secondsOf(() => train(rows, { labels, trees, pool, onProgress: () => shards++ })),
      );
      const parts = (await readdir(store, { recursive: true })).filter((name) => name.endsWith('.part'));
      const sizes = await Promise.all(parts.map(async (name) => (await stat(join(store, name))).size));
      return {
        trees,
        seconds,
        submitting: secondsOn(MACHINE_CORES, used),
        shards,
        partBytes: sum(sizes),
        modelBytes: info.modelBytes,
        fingerprint: info.fingerprint,
      };
    } finally {
      await pool.close(true);
    }
  });
}

/** Parts the costs by three runs: of one tree, of a tree for each shard, and of many for each. */
function jobOf(rows: number, [single, few, many]: [Run, Run, Run]): Job {
  const slope = (from: Run, to: Run, cost: 'seconds' | 'submitting' | 'modelBytes'): number =>
    Math.max(to[cost] - from[cost], 0) / (to.trees - from.trees);
  const eachTree = slope(few, many, 'submitting');
  return {
    rows,
    trees: many.trees,
    setUp: single.seconds,
    eachTree: slope(single, many, 'seconds'),
    submitting: { eachTree, eachShard: Math.max(slope(single, few, 'submitting') - eachTree, 0) },
    inputBytes: many.partBytes,
    treeBytes: slope(few, many, 'modelBytes'),
  };
}

const inSeconds = (title: string) => ({ title, unit: 's' });

const costsTable = ({ setUp, eachTree, submitting, inputBytes, treeBytes }: Job): Table => ({
  title: 'The cost of a job',
  columns: [{ title: 'part' }, { title: 'cost' }],
  rows: [
    ['a job of one tree, s', { value: setUp }],
    ['each further tree, ms', { value: 1000 * eachTree }],
    ['each shard, to the submitter, ms', { value: 1000 * submitting.eachShard }],
    ['each tree, to the submitter, ms', { value: 1000 * submitting.eachTree }],
    ['what each machine reads, MB', { value: inputBytes / 1e6 }],
    ['each tree, kB', { value: treeBytes / 1000 }],
  ],
});

const predictionTable = (title: string, job: Job): Table => ({
  title: `${title}: ${counted(job.trees, 'tree')} on ${counted(job.rows, 'row')}`,
  columns: [
    { title: 'machines' },
    { title: 'shards' },
    ...['setting up', 'sending rows', 'growing', 'or submitting', 'or returning trees', 'in all'].map(
      inSeconds,
    ),
    { title: 'against one machine', unit: '×' },
  ],
  rows: MACHINES.map((machines) => {
    const { shards, sending, growing, submitting, returning, total, speedUp } = predict(job, machines);
    const figures = [job.setUp, sending, growing, submitting, returning, total, speedUp];
    return [grouped(machines), grouped(shards), ...figures.map((value) => ({ value }))];
  }),
});

async function measure(data: Labelled, trees: number, rounds: number): Promise<Section> {
  const local = createPool();
  await trainOn(1, data, 1, local);
  const single = await trainOn(1, data, 1, local);
  const [ones, twos]: [Run[], Run[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const workers of round % 2 === 0 ? [1, 2] : [2, 1])
      (workers === 1 ? ones : twos).push(await trainOn(workers, data, trees, local));
  }
  ensure(new Set([...ones, ...twos].map((run) => run.fingerprint)).size === 1, 'one model from every run');
  const many = ones.reduce((best, run) => (run.seconds < best.seconds ? run : best));
  const few = await trainOn(1, data, Math.max(2, Math.min(many.shards, Math.floor(trees / 2))), local);
  const job = jobOf(rowCount(data.rows), [single, few, many]);
  if (job.eachTree === 0) throw new Skipped('Many trees took no longer than one. Run it on an idle machine.');

  const secondsIn = (runs: Run[]): number[] => runs.map((run) => run.seconds);
  return {
    title: 'Training on a queue',
    notes: [
      `${grouped(trees)} supervised trees on MNIST, in ${counted(many.shards, 'shard')}. Redis, the store and the submitting process share the machine with the workers.`,
      `The predictions are not measured. They take machines of ${MACHINE_CORES} cores like these, and a store that gives ` +
        `${(8 * STORE_BYTES_PER_SECOND) / 1e9} Gbit/s in all. For the long job, all costs but a shard's are taken to grow in step with the rows.`,
    ],
    tables: [
      {
        title: 'Workers of one core each',
        columns: [{ title: 'workers' }, { ...inSeconds('training'), compared: true }],
        rows: [
          ['1', summarise(secondsIn(ones))],
          ['2', summarise(secondsIn(twos))],
        ],
      },
      costsTable(job),
      predictionTable('Predicted for this job', job),
      predictionTable('Predicted for an hour on one machine', lengthened(job, HOUR)),
    ],
    targets: [
      target(
        'twoMachines',
        'two workers against one, on the queue',
        ratioOf(secondsIn(ones), secondsIn(twos)),
      ),
    ],
  };
}

export const cluster = (mnist: string): Suite => ({
  name: 'cluster',
  minutes: 3,
  async open({ quick }) {
    const training = async (): Promise<Section> => {
      const { rows, labels } = await readImages(mnist, 'train', 'Name the folder of its files with --mnist.');
      const count = quick ? 2000 : rowCount(rows);
      return measure(
        { rows: takeRows(rows, count), labels: takeRows(labels, count) },
        quick ? 30 : 1000,
        quick ? 1 : ROUNDS,
      );
    };
    return {
      workload: { id: `v1-${quick ? 'quick' : 'full'}`, description: 'supervised trees on MNIST' },
      cases: { training },
    };
  },
});
