/** Grows a compact forest: one tree, and so one byte of the code, for each group of related columns. */
import type { Matrix } from '../../data/rows/matrix.js';
import { sampleOf } from '../../engine/tasks/sample.js';
import { checksum } from '../../model/file/sections.js';
import { eachTree, MAX_LEAVES, type Model, type Trees, treeBytes, treeOffsets } from '../../model/model.js';
import { blankCodebook, type Codebook, MAX_COMPACT_LEAVES } from '../../model/parts/estimators.js';
import { chooseFeatures } from '../../model/parts/features.js';
import { allocate, allocateBytes, copyBytes, share, sliceBytes } from '../../runtime/memory.js';
import { type Context, tracking } from '../context.js';
import { correlate, standardise } from './correlate.js';
import { binRows } from './training-bins.js';

/** A tree has few leaves, so more rows than this would not change it much. */
const SAMPLE = { rows: 2 ** 18, cells: 2 ** 26, leastRows: 1024 };
const GROUPING_EFFORT = { perRow: 4000, least: 1e7, most: 4e8 };

function closeUp(slots: DataView[], counts: readonly number[]): Trees {
  const leaves = share(Uint32Array.from(counts));
  const trees = { leaves, nodes: allocateBytes(treeOffsets({ leaves }).at(-1)!) };
  const checksums = eachTree(trees).map((nodes, tree) => {
    copyBytes(sliceBytes(slots[tree]!, 0, nodes.byteLength), nodes);
    return checksum(nodes);
  });
  return { ...trees, checksums: share(Uint32Array.from(checksums)) };
}

export async function growCompact(
  matrix: Matrix,
  { schema, training, binning, tallies }: Pick<Model, 'schema' | 'training' | 'binning' | 'tallies'>,
  trees: number,
  context: Context,
): Promise<Trees & { codebook: Codebook }> {
  const { pool, signal } = context;
  const { features, importance } = chooseFeatures(binning, tallies, training.rows, schema.kind === 'matrix');
  const described = { ...features, domain: binning.domain };
  const codebook = blankCodebook(features, trees);
  const effort = Math.min(
    Math.max(GROUPING_EFFORT.perRow * training.rows, GROUPING_EFFORT.least),
    GROUPING_EFFORT.most,
  );
  const grouping = {
    ...codebook,
    ...(await correlate(matrix, described, context)),
    importance,
    trees,
    effort,
  };

  const affordable = Math.min(
    SAMPLE.rows,
    Math.floor(SAMPLE.cells / Math.max(importance.length, binning.domain.length)),
  );
  const sample = sampleOf(matrix, Math.max(affordable, SAMPLE.leastRows));
  const [[groups], { whole: bins }, panels] = await Promise.all([
    pool.run('groupColumns', [grouping], { signal }),
    binRows(sample, binning, context),
    standardise(sample, described, context),
  ]);
  const slotBytes = treeBytes(MAX_COMPACT_LEAVES);
  const slots = allocateBytes(trees * slotBytes);
  const members = share(Uint32Array.from(groups!.flat()));
  const common = {
    ...binning,
    ...codebook,
    ...bins,
    ...panels,
    importance,
    trees,
    maxDepth: training.maxDepth ?? MAX_LEAVES,
    minLeaf: training.minLeaf,
    leafOfRow: allocate('uint8', trees * panels.rows),
  };
  let taken = 0;
  const shards = groups!.map(({ length }, tree) => {
    taken += length;
    const nodes = sliceBytes(slots, tree * slotBytes, (tree + 1) * slotBytes);
    return { ...common, tree, nodes, group: members.subarray(taken - length, taken) };
  });
  const leaves = await pool.run(
    'growCompact',
    shards,
    tracking(context, trees, () => 1),
  );
  await pool.run('learnContext', shards, { signal });
  return {
    ...closeUp(
      shards.map(({ nodes }) => nodes),
      leaves,
    ),
    codebook,
  };
}
