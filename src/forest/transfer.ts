/** A forest on its way to another thread, which works with it in place and on its own. */

import type { Model } from '../model/model.js';
import type { Executor } from '../pool/executor.js';
import { createPool } from '../pool/pool.js';
import { fromParcel, type Parcel, toParcel } from '../pool/record.js';
import { Forest } from './forest.js';

export type ForestTransfer = Parcel;

export const toTransfer = (forest: Forest): Parcel => toParcel(Forest.modelOf(forest));

export function fromTransfer(model: Parcel): Forest {
  const pool = createPool({ workers: 1 });
  const thisThread: Executor = {
    workers: 1,
    run: (task, input, tiles) => pool.run(task, input, tiles, { inline: true }),
  };
  return new Forest(fromParcel(model) as Model, thisThread);
}
