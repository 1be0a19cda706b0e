/** What scoring and filling both make of the kept rows: points, and small trees over them. */
import type { Points } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { growSmallTrees, place, type SmallGrowth } from '../../engine/tasks/kept-rows.js';
import { scattered } from '../../engine/tasks/sample.js';
import { startsOf } from '../../model/parts/binning.js';
import { type Sample, type SmallTrees, treeCountOf } from '../../model/parts/sample.js';
import { allocate, concatenate, share } from '../../runtime/memory.js';
import { type Context, run } from '../context.js';

const STRIP_POINTS = 64;

export function allocatePoints(count: number, columns: number): Points {
  // With an even count of strips, the columns of one strip would share a few cache sets.
  const stride = (Math.ceil(count / STRIP_POINTS) | 1) * STRIP_POINTS;
  return {
    count,
    stride,
    byRow: allocate('float32', count * columns),
    byColumn: allocate('float32', stride * columns),
  };
}

export async function placePoints(
  { rows, profiles }: Pick<Sample, 'rows' | 'profiles'>,
  { count, stopsClocks }: { count: number; stopsClocks: boolean },
  context: Context,
): Promise<Points> {
  const columns = profiles.roles.length;
  const points = allocatePoints(count, columns);
  const plan = planEvenly(count, columns * COST.cell, context.pool, { unit: STRIP_POINTS });
  await run(place, { profiles, points, rows, stopsClocks }, plan, context);
  return points;
}

/** At most so many of the columns, evenly spread, and ascending. */
export function someOf(columns: Uint32Array, most: number): Uint32Array {
  if (columns.length <= most) return share(columns);
  const placeOf = (i: number): number => Math.floor(((i + scattered(i)) * columns.length) / most);
  return share(Uint32Array.from(new Set(Array.from({ length: most }, (_, i) => columns[placeOf(i)]!))));
}

export async function growSmallForest(growth: SmallGrowth, context: Context): Promise<SmallTrees> {
  const sizes = allocate('uint32', treeCountOf(growth.forest));
  const plan = planEvenly(sizes.length, growth.forest.treePoints * COST.smallTreeRow, context.pool, {
    rounds: 4,
  });
  const nodes = await run(growSmallTrees, { ...growth, sizes }, plan, context);
  return { nodes: concatenate('uint32', nodes), starts: startsOf(sizes) };
}
