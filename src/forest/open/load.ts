/** Opens a model file, checks every tree, and salvages what it can when asked to. */

import { native } from '../../engine/native.js';
import { COST, planEvenly } from '../../engine/plan.js';
import { check, type TreeFault } from '../../engine/tasks/trees.js';
import { EforestError, type Warning } from '../../errors.js';
import { readModelFile } from '../../model/file/file.js';
import { type Model, nodesOf, offsetsOf } from '../../model/model.js';
import { invalid } from '../../model/validity.js';
import { naming } from '../../runtime/files.js';
import { copyBytes, sliceBytes } from '../../runtime/memory.js';
import { counted, grouped } from '../../wording.js';
import { type Context, listed, run, type WorkOptions } from '../context.js';

export interface LoadOptions extends WorkOptions {
  /** Opens a damaged file without the trees that the damage touched. */
  salvage?: boolean | undefined;
}

/** Checking so little takes less time than starting a thread. */
const INLINE_BYTES = 2 ** 20;

async function checkTrees({ binning, trees, checksums }: Model, context: Context): Promise<TreeFault[]> {
  const { leaves, nodes } = trees;
  const plan = planEvenly(leaves.length, (nodes.byteLength / leaves.length) * 8 * COST.byte, context.pool);
  const inline = nodes.byteLength <= INLINE_BYTES;
  return listed(await run(check, { encoder: { binning, trees }, checksums }, { ...plan, inline }, context));
}

function checkScorerTrees({ scorer, binning }: Model): void {
  for (const tree of scorer?.trees.leaves.keys() ?? []) {
    if (!native().isValidTree({ binning, trees: scorer!.trees, tree }))
      throw invalid('a tree of its scorer is malformed');
  }
}

/** Closes the gaps in place, since nobody else has seen this model yet. */
function dropTrees(model: Model, dropped: readonly TreeFault[]): Model {
  const { trees } = model;
  for (const { tree } of dropped) trees.leaves[tree] = 0;
  const offsets = offsetsOf(trees.leaves, (leaves, tree) =>
    leaves > 0 ? nodesOf(trees, tree).byteLength : 0,
  );
  for (const [tree, leaves] of trees.leaves.entries())
    if (leaves > 0) copyBytes(nodesOf(trees, tree), trees.nodes, offsets[tree]);
  return { ...model, trees: { ...trees, offsets, nodes: sliceBytes(trees.nodes, 0, offsets.at(-1)) } };
}

async function openModel(
  path: string,
  salvage: boolean,
  context: Context,
): Promise<[Model, Warning | undefined]> {
  const { model: stored, cutOffTrees, damage } = await readModelFile(path);
  const faults = await checkTrees(stored, context);
  const malformed = faults.find(({ fault }) => fault === 'invalid');
  if (malformed) throw invalid(`tree ${malformed.tree} is malformed`);
  checkScorerTrees(stored);
  const [count, damagedTrees] = [stored.trees.leaves.length, faults.length];
  const trees = counted(count, 'tree');
  if (!salvage && (damage !== undefined || damagedTrees > 0)) {
    const intact = grouped(count - cutOffTrees - damagedTrees);
    throw new EforestError(
      'DAMAGED_MODEL',
      `The model is damaged: ${damage ?? 'not every tree matches its checksum'}. ` +
        `--salvage (in the library, { salvage: true }) opens it with ${intact} of its ${trees}.`,
    );
  }
  const model = damagedTrees > 0 ? dropTrees(stored, faults) : stored;
  const lost = model.trees.leaves.filter((leaves) => leaves === 0).length;
  if (lost === count) throw new EforestError('DAMAGED_MODEL', 'The model is damaged, and no tree is left.');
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
