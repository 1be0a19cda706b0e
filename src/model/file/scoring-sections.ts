/** The optional sections that let a model score and fill. */
import { sliceBytes } from '../../runtime/memory.js';
import type { Model } from '../model.js';
import type { IsolationScorer } from '../parts/isolation-scorer.js';
import { PREDICTOR_ARRAYS } from '../parts/predictors.js';
import { grownTrees } from '../trees/grown.js';
import { type NamedArrays, pickArrays, readArrays } from './arrays.js';
import type { Sections } from './sections.js';

export const SCORER_ARRAYS = {
  scorerLeaves: 'uint32',
  scorerNodes: 'uint64',
  rowsBeforeLeaf: 'uint32',
  depthScale: 'float64',
  sampleScores: 'float64',
} as const;

export const predictorArrays = ({ predictors }: Model): NamedArrays =>
  predictors ? pickArrays(PREDICTOR_ARRAYS, predictors) : [];

export const scorerArrays = ({ isolationScorer: scorer }: Model): NamedArrays =>
  scorer
    ? pickArrays(SCORER_ARRAYS, {
        ...scorer,
        scorerLeaves: scorer.trees.leaves,
        scorerNodes: scorer.trees.nodes,
      })
    : [];

export function readIsolationScorer(sections: Sections): IsolationScorer | undefined {
  if (!sections.has('scorerLeaves')) return undefined;
  const { scorerLeaves, scorerNodes, ...others } = readArrays(sections, SCORER_ARRAYS);
  return { trees: grownTrees(scorerLeaves, sliceBytes(scorerNodes, 0)), ...others };
}
