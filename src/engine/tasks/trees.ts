/** Growing, gathering and checking trees. A tile is a run of them. */
import { checksum } from '../../model/file/sections.js';
import { nodesOf } from '../../model/model.js';
import { grownTreeBytes } from '../../model/trees/grown.js';
import type { Range } from '../../pool/ranges.js';
import { defineTask } from '../../pool/task.js';
import { copyBytes, sliceBytes } from '../../runtime/memory.js';
import { type Encoder, type Growth, native, type TreeRoom } from '../native.js';

/** Room for the trees from `firstTree` on. */
export interface TreeSlots extends TreeRoom {
  firstTree: number;
  checksums: Uint32Array;
}

export const slotsOf = (slots: TreeSlots, { begin, end }: Range): TreeSlots => ({
  ...slots,
  firstTree: slots.firstTree + begin,
  leaves: slots.leaves.subarray(begin, end),
  checksums: slots.checksums.subarray(begin, end),
  nodes: sliceBytes(slots.nodes, begin * slots.slotBytes, end * slots.slotBytes),
});

export const treeIn = ({ nodes, leaves, slotBytes }: TreeSlots, slot: number): DataView =>
  sliceBytes(nodes, slot * slotBytes, slot * slotBytes + grownTreeBytes(leaves[slot]!));

export function noteChecksums(slots: TreeSlots): void {
  for (const slot of slots.leaves.keys()) slots.checksums[slot] = checksum(treeIn(slots, slot));
}

export const grow = defineTask(
  import.meta.url,
  'grow',
  (job: { growth: Growth; slots: TreeSlots; treeCost: number }, tile): undefined => {
    const slots = slotsOf(job.slots, tile);
    native().grow({ ...slots, growth: job.growth });
    noteChecksums(slots);
  },
);

/** Moves trees from their slots to where `offsets` says. */
export const gather = defineTask(
  import.meta.url,
  'gather',
  (job: { slots: TreeSlots; nodes: DataView; offsets: Float64Array }, tile) => {
    const { slots, nodes, offsets } = job;
    for (let slot = tile.begin; slot < tile.end; slot++)
      copyBytes(treeIn(slots, slot), nodes, offsets[slots.firstTree + slot]);
  },
);

export type TreeFault = { tree: number; fault: 'damaged' | 'invalid' };

export const check = defineTask(
  import.meta.url,
  'check',
  (job: { encoder: Encoder; checksums: Uint32Array }, tile) => {
    const faults: TreeFault[] = [];
    for (let tree = tile.begin; tree < tile.end; tree++) {
      const nodes = nodesOf(job.encoder.trees, tree);
      if (nodes.byteLength === 0) continue;
      if (checksum(nodes) !== job.checksums[tree]) faults.push({ tree, fault: 'damaged' });
      else if (!native().isValidTree({ ...job.encoder, tree })) faults.push({ tree, fault: 'invalid' });
    }
    return faults.length > 0 ? faults : undefined;
  },
);
