/** Learning how columns relate, for refined values and for compact forests. */

import type { Binning } from '../../model/parts/binning.js';
import type { Codebook, Features, Refinement } from '../../model/parts/estimators.js';
import { wideBytes } from '../../model/trees/grown.js';
import { defineTask } from '../../pool/task.js';
import type { TypedArray } from '../../runtime/dtype.js';
import { sliceBytes } from '../../runtime/memory.js';
import { openBoxes } from '../bins.js';
import {
  type CellSamples,
  type CompactGrowth,
  type Correlations,
  type Decoder,
  type Grouping,
  type Groups,
  native,
  type Panels,
} from '../native.js';
import { type BatchArrays, intersectRows, layoutFor, rowsOf } from './codec.js';
import { type TreeSlots, treeIn, writerTo } from './trees.js';

export const standardise = defineTask(
  import.meta.url,
  'standardise',
  (job: { features: Features; values: TypedArray; panels: Panels }, rows) =>
    native().standardise({ ...job, rows }),
);

export const correlate = defineTask(
  import.meta.url,
  'correlate',
  (job: { features: Features; panels: Panels; correlations: Correlations }, tile) => {
    for (let panel = tile.begin; panel < tile.end; panel++) native().correlate({ ...job, panel });
  },
);

export const relate = defineTask(
  import.meta.url,
  'relate',
  (job: { refinement: Refinement; correlations: Correlations }, columns) =>
    native().relate({ ...job, columns }),
);

type Sampling = BatchArrays & {
  decoder: Decoder;
  refinement: Refinement;
  importance: Float32Array;
  samples: CellSamples;
};

export const drawSamples = defineTask(import.meta.url, 'drawSamples', (job: Sampling, rows) => {
  const { sizes, decoder, refinement, importance, samples } = job;
  const boxes = openBoxes(layoutFor(sizes, rows), sizes.boxBytes);
  intersectRows(decoder, job, rows, boxes);
  const rowFloats = (samples.data.length * sizes.trees) / job.codes.length;
  native().drawSamples({
    ...decoder,
    refinement,
    importance,
    boxes,
    values: rowsOf(job.values, sizes.columns, rows),
    firstRow: rows.begin,
    samples: { ...samples, data: rowsOf(samples.data, rowFloats, rows) },
  });
});

export const fitNetwork = defineTask(
  import.meta.url,
  'fitNetwork',
  (job: { refinement: Refinement; samples: CellSamples }) => native().fitNetwork(job),
);

export const groupColumns = defineTask(import.meta.url, 'groupColumns', (job: Grouping) =>
  native().groupColumns(job),
);

interface CompactForest {
  growth: CompactGrowth;
  codebook: Codebook;
  groups: Groups;
  /** For the trees in the wide layout, with the cuts of the binning that they are grown on. */
  drafts: TreeSlots;
}

const treeOf = ({ growth, codebook, groups: { starts, members } }: CompactForest, tree: number) => ({
  growth,
  codebook,
  tree,
  group: members.subarray(starts[tree], starts[tree + 1]),
});

export const growCompact = defineTask(import.meta.url, 'growCompact', (job: CompactForest, tile) => {
  const { nodes, slotBytes, leaves, sizes } = job.drafts;
  function onTree(tree: number, count: number): void {
    leaves[tree] = count;
    sizes[tree] = wideBytes(count);
  }
  for (let tree = tile.begin; tree < tile.end; tree++) {
    const room = sliceBytes(nodes, tree * slotBytes, (tree + 1) * slotBytes);
    native().growCompact({ ...treeOf(job, tree), room, onTree });
  }
});

export const storeCompact = defineTask(
  import.meta.url,
  'storeCompact',
  (
    {
      drafts,
      slots,
      before,
      after,
    }: Record<'drafts' | 'slots', TreeSlots> & Record<'before' | 'after', Binning>,
    tile,
  ) => {
    const { room, onTree } = writerTo(slots, after.binCount);
    for (let tree = tile.begin; tree < tile.end; tree++) {
      native().coarsenTree({
        before: { binning: before },
        after: { binning: after },
        nodes: treeIn(drafts, tree),
        room,
      });
      onTree(tree, drafts.leaves[tree]!);
    }
  },
);

export const fitCorrections = defineTask(import.meta.url, 'fitCorrections', (job: CompactForest, tile) => {
  for (let tree = tile.begin; tree < tile.end; tree++) native().fitCorrection(treeOf(job, tree));
});
