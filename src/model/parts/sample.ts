/**
 * The training rows that a model keeps, and what scoring has learnt from them. native/core/sample/ explains each
 * part, and docs/model-file.md describes each array.
 */
import type { TypedArray } from '../../runtime/dtype.js';
import { ensure, FINITE, isAscending } from '../validity.js';

/** In the order of Role in native/core/sample/profile.h. */
export const Role = { number: 0, label: 1, clock: 2 } as const;
/** How many numbers each column has in `axes` and in `tails`, and a calibration in `scales`. */
export const NUMBERS_IN = { axis: 3, tails: 6, scales: 6 } as const;

export const MAX_KEPT_ROWS = 2 ** 16;
export const MAX_TREE_POINTS = 4096;

export type Profiles = { roles: Uint8Array; axes: Float64Array; tails: Float64Array };
export type SmallForest = {
  isolating: number;
  predicted: Uint32Array;
  perColumn: number;
  treePoints: number;
};
export type SmallTrees = { nodes: Uint32Array; starts: Uint32Array };
/** `scores` are those of the points that scoring compares rows with, ascending. */
export type Calibration = { scales: Float64Array; errorWeights: Float64Array; scores: Float64Array };

export interface Sample {
  /** In their order, and in the type of the model's rows. */
  rows: TypedArray;
  profiles: Profiles;
  forest: SmallForest;
  trees: SmallTrees;
  calibration: Calibration;
}

export const keptRowsOf = (sample: Sample | undefined): number =>
  sample ? sample.rows.length / sample.profiles.roles.length : 0;

export const treeCountOf = ({ isolating, predicted, perColumn }: SmallForest): number =>
  isolating + predicted.length * perColumn;

function checkProfiles({ roles, axes, tails }: Profiles, columns: number): void {
  ensure(
    roles.length === columns &&
      axes.length === NUMBERS_IN.axis * columns &&
      tails.length === NUMBERS_IN.tails * columns,
    'its sample does not describe every column',
  );
  ensure(
    roles.every((role) => role <= Role.clock) &&
      axes.every((number, at) => Number.isFinite(number) && (at % NUMBERS_IN.axis === 0 || number > 0)) &&
      !tails.includes(Number.NaN),
    'its sample has an impossible column',
  );
}

function checkCalibration({ scales, errorWeights, scores }: Calibration, predicted: number): void {
  ensure(
    scales.length === NUMBERS_IN.scales &&
      scales.every((number, at) => Number.isFinite(number) && (at % 2 === 0 || number > 0)) &&
      errorWeights.length === predicted &&
      errorWeights.every(Number.isFinite),
    'its scores have no scale',
  );
  checkScores(scores);
}

export const checkScores = (scores: Float64Array): void =>
  ensure(
    scores.every((score, i) => score >= (scores[i - 1] ?? FINITE[0])),
    "its training rows' scores are out of order",
  );

/** All but the trees' nodes, which only the addon reads. */
export function checkSample(sample: Sample, columns: number): void {
  const { profiles, forest, trees, calibration } = sample;
  checkProfiles(profiles, columns);
  const [rows, points] = [keptRowsOf(sample), calibration.scores.length];
  ensure(
    Number.isInteger(rows) && points >= 1 && points <= rows && rows <= MAX_KEPT_ROWS,
    'its sample has an impossible number of rows',
  );
  ensure(
    forest.isolating >= 1 &&
      forest.perColumn >= 1 &&
      forest.treePoints <= Math.min(points, MAX_TREE_POINTS) &&
      isAscending(forest.predicted, 0, columns - 1) &&
      trees.starts.length === treeCountOf(forest) + 1,
    "its sample's trees do not add up",
  );
  checkCalibration(calibration, forest.predicted.length);
}
