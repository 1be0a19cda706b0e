/**
 * What a model may know beyond each column's own values, to pick a better point of the same box.
 * native/core/estimate/estimators.h explains it, and docs/model-file.md describes each array.
 */
import type { Dtype } from '../../runtime/dtype.js';
import { allocate } from '../../runtime/memory.js';
import type { ArraysOf } from './binning.js';

const FEATURE_ARRAYS = {
  featureStart: 'uint32',
  featureLabel: 'float64',
  featureCentre: 'float64',
  featureScale: 'float64',
} as const;

const RELATION_ARRAYS = {
  neighbours: 'uint32',
  neighbourWeights: 'float32',
  unexplained: 'float32',
  trust: 'float32',
  adviser: 'float32',
} as const;

const LEAF_ARRAYS = {
  treeOfFeature: 'uint32',
  context: 'uint32',
  contextWeights: 'float32',
  leafMeans: 'float32',
  leafOffsets: 'float32',
  leafSlopes: 'float32',
} as const;

export const REFINEMENT_ARRAYS = { ...FEATURE_ARRAYS, ...RELATION_ARRAYS };
export const CODEBOOK_ARRAYS = { ...FEATURE_ARRAYS, ...LEAF_ARRAYS };

export type Features = ArraysOf<typeof FEATURE_ARRAYS>;
export type Refinement = ArraysOf<typeof REFINEMENT_ARRAYS>;
export type Codebook = ArraysOf<typeof CODEBOOK_ARRAYS>;

/** The label of a feature that is its column's value. */
export const THE_VALUE = -1;
export const NO_FEATURE = 0xffff_ffff;
export const CONTEXT_SIZE = 32;
export const MAX_COMPACT_LEAVES = 255;
export const CLUES = 8;
const NEIGHBOURS = 12;
const ADVISER_UNITS = 16;

export const relationLengths = (features: number): Record<keyof typeof RELATION_ARRAYS, number> => ({
  neighbours: features * NEIGHBOURS,
  neighbourWeights: features * NEIGHBOURS,
  unexplained: features,
  trust: features,
  adviser: (CLUES + 2) * ADVISER_UNITS + CLUES,
});

export const leafLengths = (features: number, trees: number): Record<keyof typeof LEAF_ARRAYS, number> => ({
  treeOfFeature: features,
  context: trees * CONTEXT_SIZE,
  contextWeights: features * CONTEXT_SIZE,
  leafMeans: features * (MAX_COMPACT_LEAVES + 1),
  leafOffsets: features * (MAX_COMPACT_LEAVES + 1),
  leafSlopes: features * (MAX_COMPACT_LEAVES + 1),
});

const allocateAll = <Types extends Record<string, Dtype>>(
  types: Types,
  lengths: Record<keyof Types, number>,
) =>
  Object.fromEntries(
    Object.entries(types).map(([name, dtype]) => [name, allocate(dtype, lengths[name]!)]),
  ) as ArraysOf<Types>;

export const blankRefinement = (features: Features): Refinement => ({
  ...features,
  ...allocateAll(RELATION_ARRAYS, relationLengths(features.featureLabel.length)),
});

export const blankCodebook = (features: Features, trees: number): Codebook => ({
  ...features,
  ...allocateAll(LEAF_ARRAYS, leafLengths(features.featureLabel.length, trees)),
});
