/** Training through the queue: two workers against one, and what the cost of a job predicts for many. */
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { median } from 'simple-statistics';
import { Cluster } from '../../src/cluster/executor.js';
import { rowCount } from '../../src/data/rows/matrix.js';
import { createPool, type Pool, train } from '../../src/index.js';
import { grouped } from '../../src/wording.js';
import { type Labelled, readImages, takeRows } from '../data.js';
import { ensure } from '../jobs.js';
import { secondsOf } from '../measure.js';
import type { Section } from '../report/report.js';
import { ratioOf, summarise } from '../statistics.js';
import type { Suite } from '../suite.js';
import { target } from '../targets.js';
import { withLocalCluster } from './local-cluster.js';

const ROUNDS = 2;
/** What the command cuts its work up for. */
const CUT_FOR = 32;
const MANY = { machines: 100, cores: [1, 16], storeBytesPerSecond: 1.25e9 };

interface Run {
  seconds: number;
  /** The submitting process's own processor time. */
  submitting: number;
  shards: number;
  partBytes: number;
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
      const before = process.cpuUsage();
      const [seconds, { info }] = await secondsOf(() =>
        train(rows, { labels, trees, pool, onProgress: () => shards++ }),
      );
      const { user, system } = process.cpuUsage(before);
      const parts = (await readdir(store, { recursive: true })).filter((name) => name.endsWith('.part'));
      const sizes = await Promise.all(parts.map(async (name) => (await stat(join(store, name))).size));
      return {
        seconds,
        submitting: (user + system) / 1e6,
        shards,
        partBytes: sizes.reduce((a, b) => a + b),
        fingerprint: info.fingerprint,
      };
    } finally {
      await pool.close(true);
    }
  });
}

async function measure(data: Labelled, trees: number, rounds: number): Promise<Section> {
  const local = createPool();
  await trainOn(1, data, 1, local);
  const least = await trainOn(1, data, 1, local);
  const [ones, twos]: [Run[], Run[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const workers of round % 2 === 0 ? [1, 2] : [2, 1])
      (workers === 1 ? ones : twos).push(await trainOn(workers, data, trees, local));
  }
  ensure(new Set([...ones, ...twos].map((run) => run.fingerprint)).size === 1, 'one model from every run');

  const secondsIn = (runs: Run[]): number[] => runs.map((run) => run.seconds);
  const { shards, partBytes } = ones[0]!;
  const perTree = (median(secondsIn(ones)) - least.seconds) / (trees - 1);
  const perShard = Math.max(median(ones.map((run) => run.submitting)) - least.submitting, 0) / shards;
  const spreading = (MANY.machines * partBytes) / MANY.storeBytesPerSecond;
  const predictions = MANY.cores.map((cores) => {
    const atOnce = Math.min(MANY.machines * cores, trees);
    // It is cut up for all those cores, and so comes to about a shard for each tree.
    const [growing, queueing] = [Math.ceil(trees / atOnce) * perTree, trees * perShard];
    const total = least.seconds + spreading + Math.max(growing, queueing);
    return [
      `${cores}`,
      ...[least.seconds, spreading, growing, queueing, total, median(secondsIn(ones)) / total].map(
        (value) => ({ value }),
      ),
    ];
  });
  const inSeconds = (title: string) => ({ title, unit: 's' });
  return {
    title: 'Training on a queue',
    notes: [
      `${grouped(trees)} supervised trees on MNIST, in ${shards} shards. Redis, the store and the submitting process share the machine with the workers.`,
      `The prediction is not measured. It takes a store that gives ${(8 * MANY.storeBytesPerSecond) / 1e9} Gbit/s in all, and cores like these.`,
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
      {
        title: 'The cost of a job',
        columns: [{ title: 'part' }, { title: 'cost' }],
        rows: [
          ['a job of one tree, s', { value: least.seconds }],
          ['each further tree, ms', { value: 1000 * perTree }],
          ['each shard, to the submitter, ms', { value: 1000 * perShard }],
          ['what each machine reads, MB', { value: partBytes / 1e6 }],
        ],
      },
      {
        title: `Predicted for ${MANY.machines} machines`,
        columns: [
          { title: 'cores each' },
          ...['setting up', 'reading the store', 'growing', 'or queueing', 'in all'].map(inSeconds),
          { title: 'against one core', unit: '×' },
        ],
        rows: predictions,
      },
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
