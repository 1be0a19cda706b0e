/** The comparisons on Fashion-MNIST. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { train } from '../../src/index.js';
import { counted } from '../../src/wording.js';
import type { Labelled } from '../data.js';
import { quiet, roundTripOf } from '../jobs.js';
import type { Section } from '../report/report.js';
import type { GoalName } from '../targets.js';
import { type Comparison, compareEncoding, compareGrowing, comparisonSection } from './comparison.js';
import type { Setup } from './setup.js';

export interface Images {
  name: string;
  training: Labelled;
  test: Labelled;
}

const FOREST_TREES = 500;
const SUPERVISED_TREES = 100;

export async function growTrees(
  { peer, one, size, pace }: Setup,
  { name, training }: Images,
): Promise<Section> {
  const { rows, labels } = training;
  const random = {
    rows,
    options: { method: 'random', trees: size(FOREST_TREES) },
    peerTrees: size(10),
  } as const;
  const supervised = { rows, options: { labels, trees: size(SUPERVISED_TREES) }, peerTrees: size(4) };
  return comparisonSection(`Growing deep trees on ${name}`, peer, [
    await compareGrowing({ name: 'grow random trees', goal: 'growRandom', ...random }, peer, one, pace(0.5)),
    await compareGrowing(
      { name: 'grow supervised trees', goal: 'growSupervised', ...supervised },
      peer,
      one,
      pace(0.5),
    ),
  ]);
}

/** The default forest against `peerTrees` of the peer's. The goal is for the whole batch. */
export async function encodeImages(
  setup: Setup,
  { name, training, test }: Images,
  peerTrees: number,
  goal: GoalName,
): Promise<Section> {
  const { peer, one, all, size, pace } = setup;
  const forest = await train(training.rows, { ...quiet, trees: size(FOREST_TREES), sample: 0, pool: all });
  const trip = await roundTripOf(forest, test.rows);
  await peer.load('training', training.rows);
  await peer.load('test', test.rows);
  await peer.prepare('training', size(peerTrees), all.workers);
  const comparisons: Comparison[] = [];
  for (const rows of [rowCount(test.rows), 64, 1]) {
    const times = await compareEncoding(trip, rows, peer, one, pace(1 / 3));
    comparisons.push({
      name: `encode ${counted(rows, 'row')}`,
      goal: rows > 64 ? goal : undefined,
      ...times,
    });
  }
  return comparisonSection(`Encoding ${name}, against ${peer.name}`, peer, comparisons);
}
