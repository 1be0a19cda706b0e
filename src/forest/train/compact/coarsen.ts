/** Keeps only the cuts and tallies that compact trees need. native/core/binning/coarsen.h tells which. */
import type { Picking } from '../../../engine/native.js';
import { COST, planEvenly } from '../../../engine/plan.js';
import { coarsenColumns } from '../../../engine/tasks/binning.js';
import { Domain } from '../../../model/parts/binning.js';
import { allocate, share, sliceBytes } from '../../../runtime/memory.js';
import { type Context, run } from '../../context.js';
import { joinColumns } from '../fit-binning.js';
import type { FittedBinning } from '../training-bins.js';

/** A column of up to so many values keeps a tally for each, and so can give them back exactly. */
const MOST_UNMERGED = 128;

/** 1 for each column whose tallies are to be merged. */
export const toMerge = ({ binning, tallies: { tallyStart } }: FittedBinning): Uint8Array =>
  share(
    binning.domain.map((domain, c) =>
      Number(domain !== Domain.category && tallyStart[c + 1]! - tallyStart[c]! > MOST_UNMERGED),
    ),
  );

/** Without `trees`, no column is tested. */
export async function coarsen(
  picking: Picking,
  merges: Uint8Array,
  trees: { nodes: DataView; treeOfColumn: Uint32Array } | undefined,
  context: Context,
): Promise<FittedBinning> {
  const { domain } = picking.binning;
  const tested = trees ?? {
    nodes: sliceBytes(merges, 0, 0),
    treeOfColumn: allocate('uint32', domain.length),
  };
  const columnCost = (1 + picking.tallies.tallyRows.length / domain.length) * COST.key;
  const plan = planEvenly(domain.length, columnCost, context.pool);
  return joinColumns(domain, await run(coarsenColumns, { picking, merges, ...tested }, plan, context));
}
