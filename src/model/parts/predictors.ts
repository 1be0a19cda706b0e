/** What a model scores and fills with. native/core/predict/ explains each part, and docs/model-file.md each array. */
import { ensure, FINITE, isAscending } from '../validity.js';
import type { ArraysOf, Tallies } from './binning.js';

/** In the order of Role in native/core/predict/profile.h. */
export const Role = { number: 0, label: 1, time: 2, constant: 3 } as const;
export const FOLDS = 4;
export const TREE_INPUTS = 32;
export const MOST_LABELS = 1024;
export const MOST_LABEL_FEATURES = 32;
/** The numbers in each record of the kernels. */
export const NUMBERS_IN = { profile: 13, errors: 5, scales: 10, evidence: 12 } as const;
/** The places of some in a profile. */
export const PROFILE = { low: 0, high: 1, deviation: 3, majority: 10, occurring: 12 } as const;

const PROFILE_ARRAYS = {
  roles: 'uint8',
  bases: 'int32',
  timeUnits: 'float64',
  labelStart: 'uint32',
  labelShares: 'float32',
  profiles: 'float64',
} as const;

export const PREDICTOR_ARRAYS = {
  /** The rows that were learnt from, the trees for each column, and the fits of the Gaussian. */
  predictorCounts: 'uint32',
  ...PROFILE_ARRAYS,
  gaussianStart: 'uint32',
  blockStart: 'uint32',
  entryStart: 'uint32',
  gaussianMeans: 'float32',
  gaussianVariances: 'float32',
  precisions: 'float32',
  treeInputs: 'uint32',
  treeStart: 'uint32',
  predictingTrees: 'uint16',
  columnErrors: 'float32',
  measureScales: 'float64',
  usualScores: 'float64',
} as const;

export type Profiles = ArraysOf<typeof PROFILE_ARRAYS>;
export type Predictors = ArraysOf<typeof PREDICTOR_ARRAYS>;

export function featureCountOf({ roles, labelStart }: Profiles, c: number): number {
  if (roles[c] === Role.constant) return 0;
  return roles[c] === Role.label ? Math.min(labelStart[c + 1]! - labelStart[c]!, MOST_LABEL_FEATURES) : 1;
}

const isSorted = (values: Uint32Array | Float64Array, least: number): boolean =>
  values.every((value, i) => value >= (values[i - 1] ?? least));

export const checkScores = (scores: Float64Array): void =>
  ensure(scores.length > 0 && isSorted(scores, FINITE[0]), "its training rows' scores are out of order");

function checkProfile(predictors: Predictors, { tallyStart }: Tallies, c: number): void {
  const { roles, bases, timeUnits, labelStart, gaussianStart } = predictors;
  const profile = predictors.profiles.subarray(c * NUMBERS_IN.profile);
  const [low, high, occurring] = [profile[PROFILE.low]!, profile[PROFILE.high]!, profile[PROFILE.occurring]!];
  const labels = labelStart[c + 1]! - labelStart[c]!;
  const isNumber =
    Number.isFinite(low) && Number.isFinite(high) && low / 2 < high / 2 && profile[PROFILE.deviation]! > 0;
  const fitsRole = [
    isNumber,
    labels >= 2 && labels <= MOST_LABELS,
    isNumber,
    Math.abs(low) !== Number.POSITIVE_INFINITY,
  ];
  ensure(
    fitsRole[roles[c]!] &&
      gaussianStart[c + 1]! - gaussianStart[c]! === featureCountOf(predictors, c) &&
      (bases[c] === -1 || (timeUnits[c]! > 0 && timeUnits[bases[c]!]! > 0)) &&
      occurring === occurring >>> 0 &&
      occurring < 2 ** (tallyStart[c + 1]! - tallyStart[c]!),
    `its predictors have an impossible column ${c}`,
  );
}

/** All but the trees' words, which only the addon reads. */
export function checkPredictors(predictors: Predictors, tallies: Tallies, columns: number): void {
  const { predictorCounts, labelStart, gaussianStart, blockStart, entryStart, treeStart } = predictors;
  const [rows = 0, trees = 0, fits = 0] = predictorCounts;
  const lengths: Omit<Record<keyof Predictors, number | undefined>, 'blockStart' | 'usualScores'> = {
    predictorCounts: 3,
    roles: columns,
    bases: columns,
    timeUnits: columns,
    labelStart: columns + 1,
    labelShares: labelStart.at(-1),
    profiles: columns * NUMBERS_IN.profile,
    gaussianStart: columns + 1,
    entryStart: blockStart.length,
    gaussianMeans: fits * gaussianStart.at(-1)!,
    gaussianVariances: fits * gaussianStart.at(-1)!,
    precisions: fits * entryStart.at(-1)!,
    treeInputs: columns * TREE_INPUTS,
    treeStart: columns * trees + 1,
    predictingTrees: treeStart.at(-1),
    columnErrors: fits * columns * NUMBERS_IN.errors,
    measureScales: NUMBERS_IN.scales,
  };
  const widthOf = (block: number): number =>
    gaussianStart[blockStart[block + 1]!]! - gaussianStart[blockStart[block]!]!;
  ensure(
    rows > 0 &&
      trees > 0 &&
      trees % FOLDS === 0 &&
      (fits === 1 || fits === FOLDS) &&
      Object.entries(lengths).every(
        ([name, length]) => predictors[name as keyof Predictors].length === length,
      ) &&
      [labelStart, gaussianStart, blockStart, entryStart, treeStart].every(
        (starts) => starts[0] === 0 && isSorted(starts, 0),
      ) &&
      isAscending(blockStart, 0, columns) &&
      blockStart.at(-1) === columns &&
      entryStart.subarray(1).every((end, block) => end - entryStart[block]! === widthOf(block) ** 2),
    'its predictors do not add up',
  );
  const { labelShares, gaussianMeans, precisions, columnErrors, measureScales, timeUnits } = predictors;
  ensure(
    [labelShares, gaussianMeans, precisions, columnErrors, measureScales, timeUnits].every((all) =>
      all.every(Number.isFinite),
    ),
    'its predictors have impossible weights',
  );
  for (let c = 0; c < columns; c++) checkProfile(predictors, tallies, c);
  checkScores(predictors.usualScores);
}
