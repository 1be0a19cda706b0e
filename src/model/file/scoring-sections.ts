/** The optional sections that let a model score and fill. */
import { sliceBytes } from '../../runtime/memory.js';
import { type Model, storageOf } from '../model.js';
import type { IsolationScorer } from '../parts/isolation-scorer.js';
import { keptRowsOf, type Sample } from '../parts/sample.js';
import { grownTrees } from '../trees/grown.js';
import { ensure } from '../validity.js';
import { type NamedArrays, pickArrays, readArrays, sectionOf } from './arrays.js';
import { widened } from './narrow.js';
import type { Sections } from './sections.js';

export const SCORER_ARRAYS = {
  scorerLeaves: 'uint32',
  scorerNodes: 'uint64',
  rowsBeforeLeaf: 'uint32',
  depthScale: 'float64',
  sampleScores: 'float64',
} as const;

export const SAMPLE_ARRAYS = {
  keptCounts: 'uint32',
  roles: 'uint8',
  axes: 'float64',
  tails: 'float64',
  predicted: 'uint32',
  smallNodes: 'uint32',
  smallStarts: 'uint32',
  scales: 'float64',
  errorWeights: 'float64',
  pointScores: 'float64',
} as const;

function sampleArrays(sample: Sample): NamedArrays {
  const { rows, profiles, forest, trees, calibration } = sample;
  const arrays = pickArrays(SAMPLE_ARRAYS, {
    keptCounts: Uint32Array.of(keptRowsOf(sample), forest.isolating, forest.perColumn, forest.treePoints),
    ...profiles,
    predicted: forest.predicted,
    smallNodes: trees.nodes,
    smallStarts: trees.starts,
    ...calibration,
    pointScores: calibration.scores,
  });
  return [['keptRows', rows], ...arrays];
}

export const scoringArrays = ({ sample, isolationScorer: scorer }: Model): NamedArrays => [
  ...(sample ? sampleArrays(sample) : []),
  ...(scorer
    ? pickArrays(SCORER_ARRAYS, {
        ...scorer,
        scorerLeaves: scorer.trees.leaves,
        scorerNodes: scorer.trees.nodes,
      })
    : []),
];

export function readIsolationScorer(sections: Sections): IsolationScorer | undefined {
  if (!sections.has('scorerLeaves')) return undefined;
  const { scorerLeaves, scorerNodes, ...others } = readArrays(sections, SCORER_ARRAYS);
  return { trees: grownTrees(scorerLeaves, sliceBytes(scorerNodes, 0)), ...others };
}

/** The schema must have been checked. */
export function readSample(sections: Sections, schema: Model['schema']): Sample | undefined {
  if (!sections.has('keptRows')) return undefined;
  const { keptCounts, roles, axes, tails, predicted, smallNodes, smallStarts, pointScores, ...calibration } =
    readArrays(sections, SAMPLE_ARRAYS);
  ensure(keptCounts.length === 4, 'its sample lacks its counts');
  const [rows = 0, isolating = 0, perColumn = 0, treePoints = 0] = keptCounts;
  const { dtype } = storageOf(schema);
  const keptRows = widened(sectionOf(sections, 'keptRows'), dtype, rows * roles.length);
  return {
    rows: readArrays(new Map([['keptRows', keptRows]]), { keptRows: dtype }).keptRows,
    profiles: { roles, axes, tails },
    forest: { isolating, predicted, perColumn, treePoints },
    trees: { nodes: smallNodes, starts: smallStarts },
    calibration: { ...calibration, scores: pointScores },
  };
}
