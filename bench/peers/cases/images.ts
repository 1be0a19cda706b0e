/** The comparisons on Fashion-MNIST and MNIST. */
import { rowCount } from '../../../src/data/rows/matrix.js';
import { train } from '../../../src/index.js';
import { counted, grouped } from '../../../src/wording.js';
import type { Labelled } from '../../data.js';
import { quiet, roundTripOf } from '../../jobs.js';
import type { Section } from '../../report/report.js';
import { type GoalName, target } from '../../targets.js';
import {
  type Batches,
  type Comparison,
  compareCoding,
  compareGrowing,
  comparisonSection,
} from '../comparison.js';
import type { Setup } from '../setup.js';
import { voteError } from './votes.js';

export interface Images {
  name: string;
  training: Labelled;
  test: Labelled;
}

const FOREST_TREES = 500;
const SUPERVISED_TREES = 300;
const VOTING_TREES = 20;

export async function growRandom(setup: Setup, { name, training }: Images, goal: GoalName): Promise<Section> {
  const { peer, one, size, pace } = setup;
  const trees = { ours: size(FOREST_TREES), theirs: size(10) };
  const growth = { name: `grow random trees on ${name}`, goal, rows: training.rows, trees };
  return comparisonSection(`Random trees on ${name}`, peer, [
    await compareGrowing(growth, peer, one, pace(1)),
  ]);
}

async function voteErrors({ peer, all, size }: Setup, { training, test }: Images) {
  const trees = size(VOTING_TREES);
  const forest = await train(training.rows, { ...quiet, labels: training.labels, trees, pool: all });
  await peer.load('test', test.rows);
  await peer.prepare('training', trees, all.workers);
  const ours = voteError(
    { ...training, codes: await forest.encode(training.rows, quiet) },
    { ...test, codes: await forest.encode(test.rows, quiet) },
  );
  const theirs = voteError(
    { ...training, codes: await peer.codes('training') },
    { ...test, codes: await peer.codes('test') },
  );
  return { trees, ours, theirs };
}

export async function growSupervised(setup: Setup, images: Images): Promise<Section> {
  const { peer, one, size, pace } = setup;
  const comparison = await compareGrowing(
    {
      name: `grow supervised trees on ${images.name}`,
      goal: 'growSupervised',
      ...images.training,
      trees: { ours: size(SUPERVISED_TREES), theirs: size(4) },
    },
    peer,
    one,
    pace(1),
  );
  const section = await comparisonSection(`Supervised trees on ${images.name}`, peer, [comparison]);
  const { trees, ours, theirs } = await voteErrors(setup, images);
  section.tables.push({
    title: `Test rows given the wrong class by the leaves' votes, with ${counted(trees, 'tree')} each`,
    columns: ['eforest', peer.name].map((title) => ({ title, unit: '%' })),
    rows: [[{ value: 100 * ours }, { value: 100 * theirs }]],
  });
  section.targets?.push(
    target('supervisedError', `supervised trees' test error, against ${peer.name}`, { value: ours / theirs }),
  );
  return section;
}

export async function growAgainstIntelex(setup: Setup, { name, training }: Images): Promise<Section> {
  const { peer, one, size, pace } = setup;
  const random = {
    name: `grow random trees on ${name}`,
    rows: training.rows,
    trees: { ours: size(FOREST_TREES), theirs: size(30) },
    waiveSetUp: true,
  };
  const supervised = {
    name: `grow supervised trees on ${name}`,
    ...training,
    trees: { ours: size(SUPERVISED_TREES), theirs: size(15) },
    waiveSetUp: true,
  };
  return comparisonSection(`Against ${peer.name}`, peer, [
    await compareGrowing(random, peer, one, pace(0.5)),
    await compareGrowing(supervised, peer, one, pace(0.5)),
  ]);
}

/** For both sides against the inference engines, since a model of ONNX holds at most 2 GB. */
export const INFERENCE_TREES = 100;

/** The targets are stated against scikit-learn, with the usual count of trees. */
export async function encodeImages(
  setup: Setup,
  { name, training, test }: Images,
  fullTrees = FOREST_TREES,
): Promise<Section> {
  const { peer, one, all, size, pace } = setup;
  const trees = size(fullTrees);
  const judged = (goal: GoalName) => (fullTrees === FOREST_TREES ? goal : undefined);
  const trip = await roundTripOf(await train(training.rows, { ...quiet, trees, pool: all }), test.rows);
  await peer.load('training', training.rows);
  await peer.load('test', test.rows);
  await peer.prepare('training', trees, all.workers);

  const rows = rowCount(test.rows);
  const whole: Batches['sides'] = [
    { name: `encode ${grouped(rows)} rows`, coding: 'encode', goal: judged('encode') },
    { name: `decode ${grouped(rows)} rows (the peer encodes)`, coding: 'decode', goal: judged('decode') },
  ];
  const comparisons: Comparison[] = await compareCoding({ trip, rows, sides: whole }, peer, one, pace(0.7));
  for (const [few, goal] of [
    [1, 'encodeOne'],
    [64, 'encodeFew'],
  ] as const) {
    const sides: Batches['sides'] = [
      { name: `encode ${counted(few, 'row')}`, coding: 'encode', goal: judged(goal) },
    ];
    comparisons.push(...(await compareCoding({ trip, rows: few, sides }, peer, one, pace(0.15))));
  }
  return comparisonSection(`Encoding and decoding ${name}, against ${peer.name}`, peer, comparisons);
}
