/** Opens a model file, checks every tree, and salvages what it can when asked to. */

import { allocateLarge, native } from '../../engine/native.js';
import { TREE_STATE } from '../../engine/tasks/codec.js';
import { EforestError, type Warning } from '../../errors.js';
import { invalid } from '../../model/file/check.js';
import { readModelFile } from '../../model/file/file.js';
import { eachTree, type Model, treeOffsets } from '../../model/model.js';
import { treesOf } from '../../model/parts/scorer.js';
import { splitEvenly } from '../../pool/ranges.js';
import { naming } from '../../runtime/files.js';
import { copyBytes, sliceBytes } from '../../runtime/memory.js';
import { counted, grouped } from '../../wording.js';
import type { Context, WorkOptions } from '../context.js';

export interface LoadOptions extends WorkOptions {
  /** Opens a damaged file without the trees that the damage touched. */
  salvage?: boolean | undefined;
}

const INLINE_BYTES = 2 ** 20;
const SHARD_BYTES = 2 ** 25;

async function checkTrees(model: Model, { pool, signal }: Context): Promise<number[]> {
  const { leaves, checksums, numbers, nodes, binning, general } = model;
  const offsets = treeOffsets(model);
  const ranges = splitEvenly(leaves.length, Math.max(pool.workers, nodes.byteLength / SHARD_BYTES));
  const shards = ranges.map(({ begin, end }) => ({
    leaves: leaves.subarray(begin, end),
    checksums: checksums.subarray(begin, end),
    nodes: sliceBytes(nodes, offsets[begin]!, offsets[end]),
    numbers: numbers?.subarray(begin, end),
    ...binning,
    ...general,
  }));
  return (await pool.run('check', shards, { signal, inline: nodes.byteLength <= INLINE_BYTES })).flat();
}

function checkScorerTrees({ scorer, binning: { binCount } }: Model): void {
  for (const nodes of scorer ? eachTree(treesOf(scorer)) : []) {
    if (!native().checkTree({ nodes, binCount })) throw invalid('a tree of its scorer is malformed');
  }
}

/** Closes the gaps in place, since nobody else has seen this model yet. */
function dropTrees(model: Model, isDropped: (tree: number) => boolean): Model {
  let kept = 0;
  for (const [tree, nodes] of eachTree(model).entries()) {
    if (isDropped(tree)) {
      model.leaves[tree] = 0;
    } else {
      copyBytes(nodes, model.nodes, kept);
      kept += nodes.byteLength;
    }
  }
  return { ...model, nodes: sliceBytes(model.nodes, 0, kept) };
}

async function openModel(
  path: string,
  salvage: boolean,
  context: Context,
): Promise<[Model, Warning | undefined]> {
  const { model: stored, cutOffTrees, damage } = await readModelFile(path, allocateLarge);
  const states = await checkTrees(stored, context);
  if (states.includes(TREE_STATE.invalid))
    throw invalid(`tree ${states.indexOf(TREE_STATE.invalid)} is malformed`);
  checkScorerTrees(stored);
  const damagedTrees = states.filter((state) => state === TREE_STATE.damaged).length;
  const trees = counted(states.length, 'tree');
  if (!salvage && (damage !== undefined || damagedTrees > 0)) {
    const intact = grouped(states.length - cutOffTrees - damagedTrees);
    throw new EforestError(
      'DAMAGED_MODEL',
      `The model is damaged: ${damage ?? 'not every tree matches its checksum'}. ` +
        `--salvage (in the library, { salvage: true }) opens it with ${intact} of its ${trees}.`,
    );
  }
  const model = damagedTrees > 0 ? dropTrees(stored, (tree) => states[tree] === TREE_STATE.damaged) : stored;
  const lost = model.leaves.filter((leaves) => leaves === 0).length;
  if (lost === states.length)
    throw new EforestError('DAMAGED_MODEL', 'The model is damaged, and no tree is left.');
  if (lost > 0) {
    const message = `${path} has lost ${grouped(lost)} of its ${trees} to damage. Codes keep their meaning, but decode less sharply.`;
    return [model, { code: 'LOST_TREES', message }];
  }
  if (damage === undefined) return [model, undefined];
  return [model, { code: 'DAMAGED_COPY', message: `${path} has all its trees, but ${damage}.` }];
}

export async function loadModel(
  path: string,
  { salvage = false }: LoadOptions,
  context: Context,
): Promise<Model> {
  const [model, warning] = await openModel(path, salvage, context).catch((error) => {
    throw naming(path, error);
  });
  if (warning) context.onWarning(warning);
  return model;
}
