/** Grows a forest's trees on the pool, and gathers them in one buffer. */
import type { Growth } from '../../engine/native.js';
import { COST, planEvenly, planGrowth } from '../../engine/plan.js';
import { gather, grow, type TreeSlots } from '../../engine/tasks/trees.js';
import { type GrownTrees, type Model, offsetsOf } from '../../model/model.js';
import { grownTreeBytes, grownTrees } from '../../model/trees/grown.js';
import { sizeOf, splitEvenly } from '../../pool/ranges.js';
import {
  allocate,
  allocateBytes,
  allocateLarge,
  checkMemory,
  concatenate,
  discard,
} from '../../runtime/memory.js';
import { allSettled } from '../../runtime/signals.js';
import { type Context, run, tracking } from '../context.js';

export const SHRINK_ADVICE =
  'Use fewer --trees, or smaller ones: --rows-per-tree, --min-leaf or --max-depth.';

/** The system backs only those pages of a slot that its tree touches, but refuses one huge buffer. */
const MOST_SLOTS_BYTES = 2 ** 32;

export type Grown = Pick<Model<GrownTrees>, 'trees' | 'checksums'>;

export function slotsFor(
  firstTree: number,
  trees: number,
  mostLeaves: number,
  allocateNodes = allocateBytes,
): TreeSlots {
  const slotBytes = grownTreeBytes(mostLeaves);
  const [leaves, checksums] = [allocate('uint32', trees), allocate('uint32', trees)];
  return { firstTree, leaves, checksums, slotBytes, nodes: allocateNodes(trees * slotBytes) };
}

export async function gatherTrees(runs: readonly TreeSlots[], context: Context): Promise<Grown> {
  const joined = (name: 'leaves' | 'checksums') =>
    concatenate(
      'uint32',
      runs.map((slots) => slots[name]),
    );
  const leaves = joined('leaves');
  const offsets = offsetsOf(leaves, grownTreeBytes);
  checkMemory(offsets.at(-1)!, 'The model', SHRINK_ADVICE);
  const nodes = allocateLarge(offsets.at(-1)!);
  const treeCost = COST.key + (2 * COST.byte * nodes.byteLength) / leaves.length;
  for (const slots of runs) {
    await run(
      gather,
      { slots, nodes, offsets },
      planEvenly(slots.leaves.length, treeCost, context.pool),
      context,
    );
    discard(slots.nodes);
  }
  return { trees: grownTrees(leaves, nodes, offsets), checksums: joined('checksums') };
}

export interface TreeSize {
  mostLeaves: number;
  /** Whether every tree will have exactly that many, and so can stay in its slot. */
  isExact: boolean;
  /** Of growing one, for each of its rows. */
  rowCost: number;
}

export async function growTrees(
  growth: Growth,
  trees: number,
  { mostLeaves, isExact, rowCost }: TreeSize,
  context: Context,
): Promise<Grown> {
  const buffers = isExact ? 1 : Math.max(1, (trees * grownTreeBytes(mostLeaves)) / MOST_SLOTS_BYTES);
  const runs = splitEvenly(trees, buffers).map((range) =>
    slotsFor(range.begin, sizeOf(range), mostLeaves, isExact ? allocateLarge : allocateBytes),
  );
  const treeCost = growth.rowsPerTree * rowCost + growth.bins.rows;
  const onProgress = tracking(context, trees);
  await allSettled(
    runs.map((slots) =>
      run(
        grow,
        { growth, slots, treeCost },
        planGrowth(slots.leaves.length, treeCost, context.pool),
        context,
        onProgress,
      ),
    ),
  );
  if (!isExact) return gatherTrees(runs, context);
  const { leaves, nodes, checksums } = runs[0]!;
  return { trees: grownTrees(leaves, nodes), checksums };
}
