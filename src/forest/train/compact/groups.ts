/** Deals columns out to groups, related ones together. */
import type { Matrix } from '../../../data/rows/matrix.js';
import type { Grouping, Groups } from '../../../engine/native.js';
import { COST, planOneTile } from '../../../engine/plan.js';
import { groupColumns } from '../../../engine/tasks/estimators.js';
import { startsOf } from '../../../model/parts/binning.js';
import { allocate, share } from '../../../runtime/memory.js';
import { type Context, run } from '../../context.js';
import { correlate } from '../correlate.js';

export const groupsOf = (lists: readonly (readonly number[])[]): Groups => ({
  starts: startsOf(lists.map(({ length }) => length)),
  members: share(Uint32Array.from(lists.flat())),
});

export const listsOf = ({ starts, members }: Groups): number[][] =>
  Array.from({ length: starts.length - 1 }, (_, group) => [
    ...members.subarray(starts[group], starts[group + 1]),
  ]);

/** Also writes each feature's tree, and each tree's predictors, into the codebook. */
export async function groupRelated(
  matrix: Matrix,
  wanted: Omit<Grouping, 'groups' | 'correlations'>,
  context: Context,
): Promise<Groups> {
  const { codebook, importance, trees } = wanted;
  const groups = {
    starts: allocate('uint32', trees + 1),
    members: allocate('uint32', codebook.featureStart.length - 1),
  };
  const correlations = await correlate(matrix, codebook, context);
  await run(
    groupColumns,
    { ...wanted, groups, correlations },
    planOneTile(importance.length * COST.relatedColumn),
    context,
  );
  return groups;
}
