/** Grows a forest's trees on the pool, and gathers them in one buffer. */

import { allocateLarge, type Growth } from '../../engine/native.js';
import { type Trees, treeBytes, treeOffsets } from '../../model/model.js';
import { sizeOf, splitTapering } from '../../pool/ranges.js';
import { allocate, checkMemory, sliceBytes } from '../../runtime/memory.js';
import { type Context, tracking } from '../context.js';

export const SHRINK_ADVICE =
  'Use fewer --trees, or smaller ones: --rows-per-tree, --min-leaf or --max-depth.';

/** How many rows a shard's trees are grown on in all, which takes a fraction of a second. */
const SHARD_ROWS = { random: 4_000_000, supervised: 400_000, least: 10_000 };

/** On tall data a shard's scratch memory costs as much as a tree, so it should serve several. */
const SCRATCH_TREES = 10;

export interface TreeSize {
  mostLeaves: number;
  /** Whether every tree will have exactly that many. */
  isExact: boolean;
}

export async function growTrees(
  growth: Growth,
  trees: number,
  size: TreeSize,
  context: Context,
): Promise<Trees> {
  const { pool, signal } = context;
  const leaves = allocate('uint32', trees);
  const checksums = allocate('uint32', trees);
  const slot = treeBytes(size.mostLeaves);
  const mostRows = 'labels' in growth ? SHARD_ROWS.supervised : SHARD_ROWS.random;
  const ranges = splitTapering(
    trees,
    pool.workers,
    SHARD_ROWS.least / growth.rows,
    Math.max(mostRows / growth.rowsPerTree, SCRATCH_TREES),
  );

  // Trees of a known size grow in place. Others get room for the worst case, of which the system
  // backs only the pages that they touch, and are moved together afterwards.
  const inPlace = size.isExact ? allocateLarge(trees * slot) : undefined;
  const shards = ranges.map(({ begin, end }) => ({
    ...growth,
    firstTree: begin,
    leaves: leaves.subarray(begin, end),
    checksums: checksums.subarray(begin, end),
    nodes: inPlace
      ? sliceBytes(inPlace, begin * slot, end * slot)
      : new DataView(new SharedArrayBuffer((end - begin) * slot)),
  }));
  await pool.run(
    'grow',
    shards,
    tracking(context, trees, (shard) => sizeOf(ranges[shard]!)),
  );
  if (inPlace) return { leaves, checksums, nodes: inPlace };

  const offsets = treeOffsets({ leaves });
  checkMemory(offsets[trees]!, 'The model', SHRINK_ADVICE);
  const nodes = allocateLarge(offsets[trees]!);
  const moves = ranges.map(({ begin, end }, shard) => {
    const to = sliceBytes(nodes, offsets[begin]!, offsets[end]);
    return { from: sliceBytes(shards[shard]!.nodes, 0, to.byteLength), to };
  });
  await pool.run('copy', moves, { signal });
  return { leaves, checksums, nodes };
}
