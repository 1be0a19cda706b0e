/** One worker against one thread of a peer, and how that is reported. */
import { rowCount } from '../../src/data/rows/matrix.js';
import type { Forest, Matrix, Pool } from '../../src/index.js';
import { counted, grouped } from '../../src/wording.js';
import { batchesJob, type Coding, checkForest, type RoundTrip, trainJob } from '../jobs.js';
import { alternate, type Contender, type Pace, timed } from '../measure.js';
import type { Section } from '../report/report.js';
import { ratioOf, scaled } from '../statistics.js';
import { type GoalName, target } from '../targets.js';
import type { Peer } from './peer.js';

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

export interface Growth {
  name: string;
  goal?: GoalName | undefined;
  rows: Matrix;
  labels?: Matrix | undefined;
  compressed?: boolean | undefined;
  /** Enough of ours that binning weighs as in real use, and as few of the peer's as its speed affords. */
  trees: { ours: number; theirs: number };
  /** Whether the peer keeps its trees, to encode with. */
  keep?: boolean | undefined;
  /** For a peer that takes long to set up, which its few trees would be charged with. */
  waiveSetUp?: boolean | undefined;
}

/** The cost of further trees alone: a forest's time, less that of its first tree. */
function withoutSetUp(peer: Peer, trees: number): Contender {
  const [first, forest] = [peer.growing('training', 1), peer.growing('training', trees + 1)];
  return {
    warmUp: first.warmUp,
    run: async () => ({
      seconds: Math.max((await forest.run()).seconds - (await first.run()).seconds, 0),
      units: trees,
    }),
  };
}

/** The peer holds the rows as "training" afterwards. */
export async function compareGrowing(
  growth: Growth,
  peer: Peer,
  pool: Pool,
  pace: Pace,
): Promise<Comparison & { forest: Forest }> {
  const { name, goal, rows, labels, compressed, trees, keep, waiveSetUp } = growth;
  await peer.load('training', rows, { labels, compressed });
  const job = trainJob(rows, { trees: trees.ours, labels, pool });
  let forest!: Forest;
  // The job's own check would close the forest, but the last one is needed to encode with.
  const check = async (grown: Forest): Promise<void> => {
    await forest?.close();
    forest = grown;
    await checkForest(grown, rows);
  };
  const peerRun = waiveSetUp
    ? withoutSetUp(peer, trees.theirs)
    : peer.growing('training', trees.theirs, keep);
  const [ours, theirs] = await alternate([timed({ ...job, check }), peerRun], pace);
  const note =
    `${name}: in each run eforest grows ${counted(trees.ours, 'tree')} on ${grouped(rowCount(rows))} rows, ` +
    `binning included, and the peer ${grouped(trees.theirs)}${waiveSetUp ? ', without its time to set up' : ''}. ` +
    `A tree has ${grouped(forest.info.leaves[0]!)} leaves, and one of the peer's ${grouped(peer.leaves)}.`;
  return { name, goal, cost: { unit: 'ms a tree', factor: 1000 }, ours, theirs, note, forest };
}

export interface Batches {
  trip: RoundTrip;
  rows: number;
  /** Each of ours is set against the peer's encoding, since it has no decoder. */
  sides: { name: string; coding: Coding; goal?: GoalName | undefined }[];
}

/** The peer must hold the same rows as "test", and some trees. */
export async function compareCoding(
  { trip, rows, sides }: Batches,
  peer: Peer,
  pool: Pool,
  pace: Pace,
): Promise<Comparison[]> {
  const contenders = sides.map(({ coding }) => timed(batchesJob(trip, coding, rows, pool)));
  const [theirs, ...ours] = await alternate([peer.encoding('test', rows), ...contenders], pace);
  const { trees } = trip.forest.info;
  return sides.map(({ name, goal }, place) => ({
    name,
    goal,
    cost: { unit: 'ns a row and tree', factor: 1e9 },
    ours: ours[place]!.map((seconds) => seconds / rows / trees),
    theirs: theirs.map((seconds) => seconds / rows / peer.trees),
    note: `${name}: ${counted(rows, 'new row')} a call, with ${counted(trees, 'tree')} against ${grouped(peer.trees)}.`,
  }));
}

export async function comparisonSection(
  title: string,
  peer: Peer,
  comparisons: Comparison[],
): Promise<Section> {
  return {
    title,
    notes: [...comparisons.map((comparison) => comparison.note), `The peer is ${await peer.versions()}.`],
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
