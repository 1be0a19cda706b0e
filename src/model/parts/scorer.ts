/** The part of a model that scores rows. native/core/analyse/score.h tells how, and docs/model-file.md what is stored. */
import type { ArraysOf } from './binning.js';

export const SCORER_ARRAYS = {
  scorerLeaves: 'uint32',
  scorerNodes: 'uint64',
  rowsBeforeLeaf: 'uint32',
  depthScale: 'float64',
  sampleScores: 'float64',
} as const;

export type Scorer = ArraysOf<typeof SCORER_ARRAYS>;

export const BLAMED_COLUMNS = 3;

export const treesOf = ({
  scorerLeaves,
  scorerNodes,
}: Pick<Scorer, 'scorerLeaves' | 'scorerNodes'>): { leaves: Uint32Array; nodes: DataView } => ({
  leaves: scorerLeaves,
  nodes: new DataView(scorerNodes.buffer, scorerNodes.byteOffset, scorerNodes.byteLength),
});

/** Standard deviations by which a row is easier to isolate than training rows are, plus its rarity. */
export const scoreOf = ([mean, spread]: Float64Array, depth: number, rarity: number): number =>
  (mean! - depth) / spread! + rarity;
