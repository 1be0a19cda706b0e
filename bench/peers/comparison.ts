/** One worker against one thread of a peer, and how that is reported. */
import { rowCount } from '../../src/data/rows/matrix.js';
import type { Matrix, Pool, TrainOptions } from '../../src/index.js';
import { counted, grouped } from '../../src/wording.js';
import { batchesJob, type RoundTrip, trainJob } from '../jobs.js';
import { alternate, type Pace, timed } from '../measure.js';
import type { Section } from '../report/report.js';
import { ratioOf, scaled } from '../statistics.js';
import { type GoalName, target } from '../targets.js';
import type { Peer } from './tree-peer.js';

export interface Comparison {
  name: string;
  goal?: GoalName | undefined;
  /** What a cost is the cost of, and the factor that turns seconds into its unit. */
  cost: { unit: string; factor: number };
  /** Seconds in each round. */
  ours: number[];
  theirs: number[];
  note: string;
}

export interface Growth extends Pick<Comparison, 'name' | 'goal'> {
  rows: Matrix;
  /** With enough trees that binning weighs as in real use. */
  options: TrainOptions & { trees: number; labels?: Matrix };
  /** As few as the peer's speed affords. */
  peerTrees: number;
}

export async function compareGrowing(
  growth: Growth,
  peer: Peer,
  pool: Pool,
  pace: Pace,
): Promise<Comparison> {
  const { name, goal, rows, options, peerTrees } = growth;
  await peer.load('training', rows, options.labels);
  const job = trainJob(rows, { ...options, sample: 0, pool });
  const [ours, theirs] = await alternate([timed(job), peer.growing('training', peerTrees)], pace);
  const note =
    `${name}: in each run eforest grows ${counted(options.trees, 'tree')} on ${grouped(rowCount(rows))} rows, ` +
    `binning included, and the peer ${grouped(peerTrees)}.`;
  return { name, goal, cost: { unit: 'ms a tree', factor: 1000 }, ours, theirs, note };
}

/** The peer must hold the same rows as "test", and some trees. */
export async function compareEncoding(
  trip: RoundTrip,
  rows: number,
  peer: Peer,
  pool: Pool,
  pace: Pace,
): Promise<Omit<Comparison, 'name'>> {
  const [theirs, ours] = await alternate(
    [peer.encoding('test', rows), timed(batchesJob(trip, 'encode', rows, pool))],
    pace,
  );
  const { trees } = trip.forest.info;
  // A peer with fewer trees is charged as if it had as many.
  const share = Math.min(peer.trees / trees, 1);
  return {
    cost: { unit: 'µs a row', factor: 1e6 / rows },
    ours,
    theirs: theirs.map((seconds) => seconds / share),
    note: `eforest has ${counted(trees, 'tree')} and the peer ${grouped(peer.trees)}${share < 1 ? ', whose time is scaled up to match' : ''}.`,
  };
}

export async function comparisonSection(
  title: string,
  peer: Peer,
  comparisons: Comparison[],
): Promise<Section> {
  return {
    title,
    notes: [...new Set(comparisons.map(({ note }) => note)), `The peer is ${await peer.versions()}.`],
    tables: [
      {
        title: 'One worker against one thread',
        columns: [
          { title: 'work' },
          { title: 'cost in' },
          { title: 'eforest', compared: true },
          { title: peer.name, compared: true },
          { title: 'eforest is faster by', unit: '×' },
          { title: 'rounds' },
        ],
        rows: comparisons.map(({ name, cost, ours, theirs }) => [
          name,
          cost.unit,
          scaled(ours, cost.factor),
          scaled(theirs, cost.factor),
          ratioOf(theirs, ours),
          grouped(ours.length),
        ]),
      },
    ],
    plots: comparisons.map(({ name, cost, ours, theirs }) => ({
      kind: 'bars',
      title: name,
      axis: cost.unit,
      bars: [
        { label: 'eforest', series: 'eforest', length: scaled(ours, cost.factor) },
        { label: peer.name, series: peer.name, length: scaled(theirs, cost.factor) },
      ],
    })),
    targets: comparisons.flatMap(({ name, goal, ours, theirs }) =>
      goal ? [target(goal, `${name}, against ${peer.name}`, ratioOf(theirs, ours))] : [],
    ),
  };
}
