/** Learns from the kept rows what only filling needs. native/core/analyse/fill.h tells how that is used. */
import type { Filler, Points } from '../../engine/native.js';
import { planEvenly } from '../../engine/plan.js';
import { filledRowCost } from '../../engine/tasks/fill.js';
import { complete } from '../../engine/tasks/kept-rows.js';
import { startsOf, varyingColumns } from '../../model/parts/binning.js';
import { blankRefinement, type Features, THE_VALUE } from '../../model/parts/estimators.js';
import { keptRowsOf, MAX_TREE_POINTS, Role, type Sample } from '../../model/parts/sample.js';
import { attachable } from '../../pool/attachments.js';
import { allocate, share } from '../../runtime/memory.js';
import { type Context, run } from '../context.js';
import type { PreparedModel } from '../prepared-model.js';
import { allocatePoints, growSmallForest, placePoints } from '../sample/points.js';
import { learnRelations } from '../train/refine.js';

/** A row too wide for the least count does without trees. */
const TREES = { inAll: 2048, leastPerColumn: 8, mostPerColumn: 32, leastPoints: 512 };
const LEAF_POINTS = 3;
const MOST_TRIES = 8;

/** Each column's coordinate is one feature. That of a label is always 0, as labels have no order. */
function featuresOf({ roles }: Sample['profiles']): Features {
  return {
    featureStart: startsOf(new Uint8Array(roles.length).fill(1)),
    featureLabel: allocate('float64', roles.length).fill(THE_VALUE),
    featureCentre: allocate('float64', roles.length),
    featureScale: share(Float64Array.from(roles, (role) => (role === Role.label ? 0 : 1))),
  };
}

/** Fills the points' own holes with what the filler knows so far. */
async function completed(filler: Filler, context: Context): Promise<Points> {
  const [{ count }, columns] = [filler.points, filler.profiles.roles.length];
  const points = allocatePoints(count, columns);
  const plan = planEvenly(count, filledRowCost(columns, count), context.pool);
  await run(complete, { filler, completed: points }, plan, context);
  return points;
}

export async function learnFiller(prepared: PreparedModel, context: Context): Promise<Filler> {
  const { binning, tallies, training } = prepared.model;
  const sample = prepared.model.sample!;
  const { profiles } = sample;
  const [count, columns] = [keptRowsOf(sample), profiles.roles.length];
  const features = featuresOf(profiles);
  const varying = varyingColumns(binning, tallies);
  const perColumn = Math.min(Math.floor(TREES.inAll / varying.length), TREES.mostPerColumn);
  const predicted = share(perColumn < TREES.leastPerColumn ? new Uint32Array() : varying);
  const treePoints = Math.min(count, Math.max(Math.ceil(count / 2), TREES.leastPoints), MAX_TREE_POINTS);
  const placed = await placePoints(sample, { count, stopsClocks: false }, context);

  /** Trees and neighbours still tell a guessed cell from a known one, by the placed rows. */
  async function learnFrom({ byRow, byColumn }: Points, trees: number): Promise<Filler> {
    const points = { ...placed, byColumn };
    const forest = { isolating: 0, predicted, perColumn: trees, treePoints };
    const tries = Math.min(Math.ceil(columns / 2), MOST_TRIES);
    const growth = { profiles, points, forest, seed: training.seed, leafPoints: LEAF_POINTS, tries };
    return {
      ...prepared.picking,
      ...growth,
      relations: await learnRelations({ data: byRow, shape: [count, columns] }, features, context),
      trees: await growSmallForest(growth, context),
    };
  }

  if (binning.missingRows.every((rows) => rows === 0)) return attachable(await learnFrom(placed, perColumn));
  const byNeighbours: Filler = {
    ...prepared.picking,
    profiles,
    points: placed,
    relations: blankRefinement(features),
    forest: { isolating: 0, predicted: allocate('uint32', 0), perColumn, treePoints },
    trees: { nodes: allocate('uint32', 0), starts: allocate('uint32', 1) },
  };
  const rough = await learnFrom(await completed(byNeighbours, context), TREES.leastPerColumn);
  return attachable(await learnFrom(await completed(rough, context), perColumn));
}
