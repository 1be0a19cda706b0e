/**
 * Checks what a model file says, after its checksums have shown that it says what was written.
 * The native code trusts all of this. The trees themselves are checked on the pool.
 */

import { MAX_COLUMNS, MAX_RANK, product } from '../../data/rows/matrix.js';
import { isTableSchema, type Schema } from '../../data/rows/schema.js';
import { type Column, DATE_UNITS } from '../../data/rows/table.js';
import { EforestError } from '../../errors.js';
import { bytesPer, type Dtype, isDtype, isFloat } from '../../runtime/dtype.js';
import { LIBRARIES } from '../import/library-forest.js';
import { LOST, MAX_LEAVES, MAX_TREES, METHODS, type Model, storageOf, type Training } from '../model.js';
import {
  type Binning,
  countBelow,
  Domain,
  domainOf,
  MAX_BINS,
  stepsOf,
  type Tallies,
} from '../parts/binning.js';
import {
  type Codebook,
  type Features,
  leafLengths,
  MAX_COMPACT_LEAVES,
  NO_FEATURE,
  type Refinement,
  relationLengths,
  THE_VALUE,
} from '../parts/estimators.js';
import type { Scorer } from '../parts/scorer.js';
import { type GeneralTests, MAX_GENERAL_LEAVES } from '../trees/imported.js';

export const invalid = (reason: string): EforestError =>
  new EforestError('BAD_MODEL', `The model is not valid: ${reason}.`);

function ensure(holds: unknown, fault: string): asserts holds {
  if (!holds) throw invalid(fault);
}

/** The furthest that a JavaScript date lies from 1970, in milliseconds. */
const MAX_DATE = 8.64e15;

const FINITE: [number, number] = [-Number.MAX_VALUE, Number.MAX_VALUE];

/** Pruning leaves gaps among an imported tree's numbers, but decoding needs a table of them all. */
const NUMBERS = { anyway: 2 ** 26, perLeaf: 64 };

/** Fields that nothing reads are still copied and printed, which takes stack for each level. */
const MAX_NESTING = 16;

const total = (counts: Uint32Array): number => counts.reduce((sum, count) => sum + count, 0);

const isShallow = (value: unknown, levels = MAX_NESTING): boolean =>
  typeof value !== 'object' ||
  value === null ||
  (levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1)));

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

function checkSchema(schema: Schema): void {
  if (isTableSchema(schema)) return;
  ensure(schema?.kind === 'matrix' && isDtype(schema.dtype), 'its schema is of an unknown kind');
  const { shape } = schema;
  ensure(Array.isArray(shape) && shape.length < MAX_RANK && shape.every(isCount), 'its schema has no shape');
  ensure(product(shape) >= 1 && product(shape) <= MAX_COLUMNS, 'its rows have an impossible width');
}

function checkTraining(training: Training): void {
  ensure(METHODS.includes(training?.method), 'it was trained in an unknown way');
  const { rows, seed, minLeaf, maxDepth, rowsPerTree } = training;
  ensure([rows, seed, minLeaf, maxDepth ?? 0, rowsPerTree ?? 0].every(isCount), 'its options are not counts');
  if (training.method !== 'imported') return;
  ensure(LIBRARIES.includes(training.library!), 'it was imported from an unknown library');
  ensure(Number.isFinite(training.missing ?? 0), 'its missing value is no number');
}

/** Whether a column's domain and training range can be written in the schema's type. */
function fits(dtype: Dtype, domain: number, value: number): boolean {
  if (dtype === 'float32') return domain === Domain.float32 && Math.fround(value) === value;
  if (domain === Domain.category) return dtype === 'float64' && Number.isSafeInteger(value) && value >= 0;
  if (domain !== Domain.integer) return dtype === 'float64' && domain === Domain.float64;
  const bits = 8 * bytesPer(dtype);
  const least = dtype.startsWith('u') ? 0 : -(2 ** (bits - 1));
  const inType = isFloat(dtype) || (value >= least && value < least + 2 ** bits);
  return Number.isInteger(value) && Math.abs(value) <= 2 ** 53 && inType;
}

function isAscending(values: ArrayLike<number>, least: number, most: number): boolean {
  for (let i = 1; i < values.length; i++) if (!(values[i]! > values[i - 1]!)) return false;
  return values.length === 0 || (values[0]! >= least && values[values.length - 1]! <= most);
}

/** The runs of `array` that `starts` marks out, one for each column. */
function runsOf<Run extends Uint32Array | Float64Array>(
  starts: Uint32Array,
  array: Run,
): (column: number) => Run {
  const inOrder = starts.every((start, i) => start >= (starts[i - 1] ?? 0));
  ensure(inOrder && starts.at(-1) === array.length, 'its columns do not line up with their values');
  return (column) => array.subarray(starts[column], starts[column + 1]) as Run;
}

function checkCuts(binning: Binning, dtype: Dtype): void {
  const cutsOf = runsOf(binning.cutStart, binning.cuts);
  for (const [column, domain] of binning.domain.entries()) {
    const [lowest, highest, scale] = [
      binning.lowest[column]!,
      binning.highest[column]!,
      binning.scale[column]!,
    ];
    const steps = stepsOf(binning, column);
    const cuts = cutsOf(column);
    const hasRange = Number.isFinite(lowest) && Number.isFinite(highest) && lowest <= highest;
    const hasType = fits(dtype, domain, lowest) && fits(dtype, domain, highest);
    const hasSteps = steps >= 1 && binning.binCount[column]! <= MAX_BINS;
    // JavaScript and C++ round a tie differently.
    const hasOrigin = scale >= 1 && Math.abs((lowest * scale) % 1) !== 0.5;
    const isGrid = hasOrigin && Math.round(highest * scale) - Math.round(lowest * scale) === steps - 1;
    const isListed = scale === 0 && cuts.length === steps - 1 && isAscending(cuts, lowest, highest);
    ensure(hasRange && hasType && hasSteps, `column ${column} has an impossible range`);
    ensure(isGrid || (isListed && cuts.at(-1) !== highest), `column ${column} has impossible cuts`);
    ensure(isFloat(dtype) || binning.missingRows[column] === 0, `column ${column} cannot be missing`);
  }
}

/** Whatever is decoded must stand for a cell of its column. */
function checkColumns(schema: Schema, { domain, lowest, highest }: Binning): void {
  ensure(schema.kind === 'table' || !domain.includes(Domain.category), 'its matrix has a category');
  for (const [c, column] of schema.kind === 'table' ? schema.columns.entries() : []) {
    const [least, most] = rangeOf(column);
    ensure(
      domain[c] === domainOf(column) && lowest[c]! >= least && highest[c]! <= most,
      `column ${c} does not fit its kind`,
    );
  }
}

function rangeOf(column: Column): [number, number] {
  if (column.kind === 'date')
    return [-MAX_DATE / DATE_UNITS[column.unit], MAX_DATE / DATE_UNITS[column.unit]];
  if (column.kind === 'category') return [0, Math.max(column.labels.length - 1, 0)];
  return column.kind === 'boolean' ? [0, 1] : FINITE;
}

function checkTallies(tallies: Tallies, binning: Binning, areInRange: boolean): void {
  const stepsIn = runsOf(tallies.tallyStart, tallies.tallyStep);
  const rowsIn = runsOf(tallies.tallyStart, tallies.tallyRows);
  const meansIn = runsOf(tallies.tallyStart, tallies.tallyMean);
  for (let column = 0; column < binning.domain.length; column++) {
    const [least, most] = areInRange ? [binning.lowest[column]!, binning.highest[column]!] : FINITE;
    ensure(
      isAscending(stepsIn(column), 0, stepsOf(binning, column) - 1) &&
        isAscending(meansIn(column), least, most) &&
        !rowsIn(column).includes(0) &&
        total(rowsIn(column)) <= MAX_LEAVES,
      `column ${column} has impossible tallies`,
    );
  }
}

/** Its cuts need not lie in a column's range, which is NaN where nothing is known of the column. */
function checkImported(model: Omit<Model, 'nodes'>, { sentinel, sentinelBin }: GeneralTests): void {
  const { schema, binning, leaves, numbers, codeType } = model;
  ensure(
    storageOf(schema).dtype === 'float64' && !model.scorer && !model.refinement,
    'it has parts that no imported forest has',
  );
  ensure(sentinel.length === 1 && Number.isFinite(sentinel[0]), 'it has no sentinel');
  ensure(
    numbers?.length === leaves.length &&
      numbers.every(
        (count, tree) => count <= LOST[codeType] && leaves[tree]! <= Math.min(count, MAX_GENERAL_LEAVES),
      ) &&
      total(numbers) <= Math.min(NUMBERS.anyway + NUMBERS.perLeaf * total(leaves), LOST.uint32),
    'its leaves have impossible numbers',
  );
  const cutsOf = runsOf(binning.cutStart, binning.cuts);
  for (const [c, domain] of binning.domain.entries()) {
    const [lowest, highest, steps] = [binning.lowest[c]!, binning.highest[c]!, stepsOf(binning, c)];
    const kind = schema.kind === 'table' ? schema.columns[c]!.kind : undefined;
    const kinds =
      domain === Domain.category ? ['category', 'integer'] : domain === Domain.float64 && ['number'];
    ensure(kinds && (kind === undefined || kinds.includes(kind)), `column ${c} does not fit its kind`);
    ensure(
      Number.isNaN(lowest)
        ? Number.isNaN(highest)
        : lowest >= FINITE[0] && lowest <= highest && highest <= FINITE[1],
      `column ${c} has an impossible range`,
    );
    ensure(
      binning.scale[c] === 0 &&
        cutsOf(c).length === steps - 1 &&
        isAscending(cutsOf(c), ...FINITE) &&
        (sentinelBin[c] === 0 || sentinelBin[c] === countBelow(cutsOf(c), sentinel[0]!) + 1),
      `column ${c} has impossible cuts`,
    );
  }
}

function checkFeatures(estimates: Features, columns: number, lengths: Record<string, number>): void {
  const { featureStart, featureLabel, featureScale } = estimates;
  const labelsOf = runsOf(featureStart, featureLabel);
  const expected = {
    featureStart: columns + 1,
    featureCentre: featureLabel.length,
    featureScale: featureLabel.length,
    ...lengths,
  };
  ensure(
    Object.entries(expected).every(([name, length]) => estimates[name as keyof Features].length === length),
    'it does not describe every feature',
  );
  ensure(
    Object.values(estimates).every((array) => array === featureLabel || array.every(Number.isFinite)) &&
      featureScale.every((scale) => scale > 0),
    'its features have impossible weights',
  );
  for (let column = 0; column < columns; column++) {
    ensure(labelsOf(column).lastIndexOf(THE_VALUE) <= 0, `column ${column} has impossible features`);
  }
}

function checkRefinement(refinement: Refinement, columns: number): void {
  const features = refinement.featureLabel.length;
  checkFeatures(refinement, columns, relationLengths(features));
  ensure(
    refinement.neighbours.every((f) => f < features) &&
      refinement.unexplained.every((share) => share > 0 && share <= 1),
    'its features have impossible neighbours',
  );
}

function checkCodebook(codebook: Codebook, columns: number, leaves: Uint32Array): void {
  const features = codebook.featureLabel.length;
  checkFeatures(codebook, columns, leafLengths(features, leaves.length));
  ensure(
    leaves.every((count) => count <= MAX_COMPACT_LEAVES) &&
      codebook.treeOfFeature.every((tree) => tree < leaves.length) &&
      codebook.context.every((f) => f < features || f === NO_FEATURE),
    'its trees have impossible groups',
  );
}

function checkScorer({ scorerLeaves, scorerNodes, rowsBeforeLeaf, depthScale, sampleScores }: Scorer): void {
  let first = 0;
  for (const leaves of scorerLeaves) {
    const counts = rowsBeforeLeaf.subarray(first, first + leaves + 1);
    const addsUp = leaves > 0 && counts[0] === 0 && counts[leaves] === sampleScores.length;
    ensure(addsUp && isAscending(counts, 0, sampleScores.length), "its scorer's counts do not add up");
    first += leaves + 1;
  }
  ensure(first > 0 && scorerNodes.length === first - 2 * scorerLeaves.length, 'its scorer lacks nodes');
  ensure(
    depthScale.length === 2 && depthScale.every(Number.isFinite) && depthScale[1]! > 0,
    'its scorer has no scale',
  );
  ensure(
    sampleScores.every((score, i) => score >= (sampleScores[i - 1] ?? FINITE[0])),
    "its scorer's scores are out of order",
  );
}

export function checkCatalogue(model: Omit<Model, 'nodes'>): void {
  const { schema, binning, tallies, leaves, codeType } = model;
  ensure(isShallow([schema, model.training]), 'its section "about" is nested too deeply');
  checkSchema(schema);
  checkTraining(model.training);
  ensure(
    typeof model.fingerprint === 'string' && /^[0-9a-f]{32}$/.test(model.fingerprint),
    'it has no fingerprint',
  );
  ensure(typeof codeType === 'string' && Object.hasOwn(LOST, codeType), 'its code type is unknown');
  ensure(leaves.length >= 1 && leaves.length <= MAX_TREES, 'it has an impossible number of trees');
  ensure(model.checksums.length === leaves.length, 'its trees lack checksums');
  const mostLeaves = Math.min(LOST[codeType], MAX_LEAVES);
  ensure(
    leaves.every((count) => count <= mostLeaves),
    'a tree has too many leaves',
  );

  const columns = product(storageOf(schema).shape);
  const { cuts: _cuts, cutStart, ...perColumn } = binning;
  ensure(
    Object.values(perColumn).every((array) => array.length === columns) &&
      [cutStart, tallies.tallyStart].every((starts) => starts.length === columns + 1),
    'it does not describe every column',
  );
  if (model.general) {
    checkImported(model, model.general);
  } else {
    checkCuts(binning, storageOf(schema).dtype);
    checkColumns(schema, binning);
  }
  checkTallies(tallies, binning, !model.general);
  if (model.refinement) checkRefinement(model.refinement, columns);
  if (model.codebook) checkCodebook(model.codebook, columns, leaves);
  if (model.scorer) checkScorer(model.scorer);
}
