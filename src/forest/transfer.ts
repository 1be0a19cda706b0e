/** A forest on its way to another thread, which works with it in place and on its own. */

import type { Model } from '../model/model.js';
import type { Executor } from '../pool/executor.js';
import { createPool } from '../pool/pool.js';
import { Forest } from './forest.js';

/** The nodes travel as their bounds, because structured cloning cuts a view's length modulo 2^32. */
export type ForestTransfer = Omit<Model, 'nodes'> & {
  nodes: [buffer: ArrayBufferLike, offset: number, bytes: number];
};

export function toTransfer(forest: Forest): ForestTransfer {
  const model = Forest.modelOf(forest);
  return { ...model, nodes: [model.nodes.buffer, model.nodes.byteOffset, model.nodes.byteLength] };
}

export function fromTransfer({ nodes, ...model }: ForestTransfer): Forest {
  const pool = createPool({ workers: 1 });
  const thisThread: Executor = {
    workers: 1,
    run: (task, shards) => pool.run(task, shards, { inline: true }),
  };
  return new Forest({ ...model, nodes: new DataView(...nodes) }, thisThread);
}
