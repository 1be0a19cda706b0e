/** Chooses the rows that a model keeps, and learns to score against them. */
import { type Matrix, rowCount, widthOf } from '../../data/rows/matrix.js';
import type { Picking } from '../../engine/native.js';
import { COST, planEvenly, planOneTile } from '../../engine/plan.js';
import { calibrate, measure } from '../../engine/tasks/kept-rows.js';
import { scoredRowCost } from '../../engine/tasks/score.js';
import type { Model } from '../../model/model.js';
import { type Binning, Domain, varyingColumns } from '../../model/parts/binning.js';
import { MAX_KEPT_ROWS, NUMBERS_IN, Role, type Sample, type SmallForest } from '../../model/parts/sample.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { allocate, concatenate } from '../../runtime/memory.js';
import { type Context, run } from '../context.js';
import { growSmallForest, placePoints, someOf } from '../sample/points.js';
import { learnProfiles } from '../sample/profiles.js';
import { sampleOf } from './sample.js';

const KEPT = { bytes: 2_400_000, leastRows: 128, mostRows: 10_000 };
/** Scoring measures a row against all these points, so their cells bound its time. */
const POINTS = { cells: 2 ** 17, least: 512, most: 8192 };
const TREES = { isolating: 128, predicting: 640, leastPerColumn: 8, mostPerColumn: 32, points: 512 };
const LEAF_POINTS = 4;
const MOST_TRIES = 12;
/** Depth, distance and rarity. */
const MEASURES_BESIDE_ERRORS = 3;

const within = (count: number, least: number, most: number): number =>
  Math.min(Math.max(Math.floor(count), least), most);

/** A file holds whole numbers up to 255 as bytes, whatever their type. */
function usualCount({ data }: Matrix, { domain, lowest, highest, missingRows }: Binning): number {
  const areBytes = domain.every(
    (own, c) => own >= Domain.integer && lowest[c]! >= 0 && highest[c]! <= 255 && missingRows[c] === 0,
  );
  const rowBytes = domain.length * (areBytes ? 1 : data.BYTES_PER_ELEMENT);
  return within(KEPT.bytes / rowBytes, KEPT.leastRows, KEPT.mostRows);
}

function forestFor(columns: Uint32Array, points: number): SmallForest {
  const predicted = someOf(columns, TREES.predicting / TREES.leastPerColumn);
  return {
    isolating: TREES.isolating,
    predicted,
    perColumn: within(TREES.predicting / predicted.length, TREES.leastPerColumn, TREES.mostPerColumn),
    // At most half, so that each point has trees that never saw it.
    treePoints: Math.min(Math.floor(points / 2), TREES.points),
  };
}

/** `mostRows` is the user's, or else it follows from the size of a row. */
export async function keepSample(
  matrix: Matrix,
  { schema, training, picking }: Pick<Model, 'schema' | 'training'> & { picking: Picking },
  mostRows: number | undefined,
  context: Context,
): Promise<Sample | undefined> {
  if (mostRows === 0) return undefined;
  const { binning, tallies } = picking;
  const columns = widthOf(matrix);
  const kept = await sampleOf(
    matrix,
    Math.min(mostRows ?? usualCount(matrix, binning), MAX_KEPT_ROWS),
    context,
  );
  // The training rows themselves are the caller's.
  const rows = kept === matrix ? concatenate(dtypeOf(kept.data), [kept.data]) : kept.data;
  const varying = varyingColumns(binning, tallies);
  const profiles = await learnProfiles(kept, schema, { picking, varying }, context);

  const count = Math.min(rowCount(kept), within(POINTS.cells / columns, POINTS.least, POINTS.most));
  const points = await placePoints({ rows, profiles }, { count, stopsClocks: true }, context);
  const forest = forestFor(
    varying.filter((c) => profiles.roles[c] !== Role.clock),
    count,
  );
  const growth = {
    profiles,
    points,
    forest,
    seed: training.seed,
    leafPoints: LEAF_POINTS,
    tries: Math.min(columns, MOST_TRIES),
  };
  const trees = await growSmallForest(growth, context);

  const calibration = {
    scales: allocate('float64', NUMBERS_IN.scales),
    errorWeights: allocate('float64', forest.predicted.length),
    scores: allocate('float64', count),
  };
  const scorer = { ...picking, profiles, points, forest, trees, calibration };
  const measures = allocate('float32', count * (MEASURES_BESIDE_ERRORS + forest.predicted.length));
  await run(
    measure,
    { scorer, rows, measures },
    planEvenly(count, scoredRowCost(columns), context.pool),
    context,
  );
  await run(calibrate, { scorer, measures }, planOneTile(measures.length * COST.key), context);
  return { rows, profiles, forest, trees, calibration };
}
