/** Opens a model file, checks every tree, and salvages what it can when asked to. */

import { native } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { check, type TreeFault } from '../../engine/tasks/trees.js';
import { EforestError, type Warning, warningOf } from '../../errors.js';
import { readModelFile, type StoredModel } from '../../model/file/file.js';
import { type Model, unrotated } from '../../model/model.js';
import { nodesOf, offsetsOf } from '../../model/trees/packed.js';
import { invalid } from '../../model/validity.js';
import { keepAsPrivateAsAll, naming } from '../../runtime/files.js';
import { allocate, copyBytes, discard, sliceBytes } from '../../runtime/memory.js';
import { counted, grouped } from '../../wording.js';
import { type Context, listed, run, type WorkOptions } from '../context.js';
import { pickingOf } from '../picking.js';

export interface LoadOptions extends WorkOptions {
  /** Opens a damaged file without the trees that the damage touched. */
  salvage?: boolean | undefined;
}

/** Checking so little takes less time than starting a thread. */
const INLINE_BYTES = 2 ** 20;

/** Trees of an older format get today's layout meanwhile. A tree that fails has the size 0. */
async function checkTrees(
  { model, checksums, mayBeWide: repacks }: StoredModel,
  context: Context,
): Promise<{ faults: TreeFault[]; sizes: Float64Array }> {
  const { binning, trees } = unrotated(model);
  const { leaves, nodes } = trees;
  const sizes = allocate('float64', leaves.length);
  const plan = planEvenly(leaves.length, (nodes.byteLength / leaves.length) * 8 * COST.byte, context.pool);
  const inline = nodes.byteLength <= INLINE_BYTES;
  const job = { binning, trees, checksums, sizes, repacks };
  return { faults: listed(await run(check, job, { ...plan, inline }, context)), sizes };
}

function checkScorerTrees(model: Model): void {
  const { predictors, isolationScorer: scorer, binning } = model;
  if (predictors && !native().arePredictingTreesValid({ model: { ...pickingOf(model), predictors } }))
    throw invalid('a tree of its predictors is malformed');
  for (const tree of scorer?.trees.leaves.keys() ?? []) {
    if (!native().isValidTree({ binning, trees: scorer!.trees, tree }))
      throw invalid('a tree of its scorer is malformed');
  }
}

/** In place, since nobody else has seen this model yet. */
function closeGaps(model: Model, sizes: Float64Array): Model {
  const { trees } = model;
  const offsets = offsetsOf(trees.leaves, (_, tree) => sizes[tree]!);
  for (const [tree, size] of sizes.entries()) {
    if (offsets[tree] !== trees.offsets[tree])
      copyBytes(sliceBytes(nodesOf(trees, tree), 0, size), trees.nodes, offsets[tree]);
  }
  discard(sliceBytes(trees.nodes, offsets.at(-1)!));
  return { ...model, trees: { ...trees, offsets, nodes: sliceBytes(trees.nodes, 0, offsets.at(-1)) } };
}

async function openModel(
  path: string,
  salvage: boolean,
  context: Context,
): Promise<[Model, Warning | undefined]> {
  const file = await readModelFile(path);
  const { model: stored, cutOffTrees, damage } = file;
  const { faults, sizes } = await checkTrees(file, context);
  const malformed = faults.find(({ fault }) => fault === 'invalid');
  if (malformed) throw invalid(`tree ${malformed.tree} is malformed`);
  checkScorerTrees(stored);
  const [count, damagedTrees] = [stored.trees.leaves.length, faults.length];
  const trees = counted(count, 'tree');
  if (!salvage && (damage !== undefined || damagedTrees > 0)) {
    const intact = grouped(count - cutOffTrees - damagedTrees);
    throw new EforestError(
      'DAMAGED_MODEL',
      `The model is damaged: ${damage ?? 'not every tree matches its checksum'}.`,
      { remedies: [{ option: 'salvage', value: true, effect: `to open it with ${intact} of its ${trees}` }] },
    );
  }
  for (const { tree } of faults) stored.trees.leaves[tree] = 0;
  const model = closeGaps(stored, sizes);
  const lost = model.trees.leaves.filter((leaves) => leaves === 0).length;
  if (lost === count) throw new EforestError('DAMAGED_MODEL', 'The model is damaged, and no tree is left.');
  if (lost > 0) {
    const reason = `It has lost ${grouped(lost)} of its ${trees} to damage. Codes keep their meaning, but decode less sharply.`;
    return [model, warningOf('LOST_TREES', reason, { file: path })];
  }
  if (damage === undefined) return [model, undefined];
  return [model, warningOf('DAMAGED_COPY', `It has all its trees, but ${damage}.`, { file: path })];
}

export async function loadModel(
  path: string,
  { salvage = false }: LoadOptions,
  context: Context,
): Promise<Model> {
  const [model, warning] = await openModel(path, salvage, context).catch((error) => {
    throw naming(path, error);
  });
  await keepAsPrivateAsAll([path]);
  if (warning) context.onWarning(warning);
  return model;
}
