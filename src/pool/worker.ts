/** The entry of a pool's worker. */
import { workerData } from 'piscina';
import { addon } from '../runtime/addon.js';
import { collectGarbage } from '../runtime/memory.js';
import { lowerPriority } from '../runtime/priority.js';
import type { Range } from './ranges.js';
import { fromParcel, type Parcel } from './record.js';
import { findTask } from './task.js';

export interface Message {
  /** Absent when the worker is only to collect its garbage. */
  work?: { task: string; input: Parcel; tile: Range };
  /** A worker collects its garbage when this differs from the last that it saw. */
  epoch: number;
}

if (workerData.lowPriority) lowerPriority();
addon().useInstructionSet({ index: workerData.isa });

// A worker allocates too little for V8 ever to collect, yet each shared buffer that it has seen
// stays alive until it does. So the pool says when.
let lastEpoch = 0;

export default async function run({ work, epoch }: Message): Promise<unknown> {
  if (epoch !== lastEpoch) collectGarbage();
  lastEpoch = epoch;
  return work && (await findTask(work.task)).run(fromParcel(work.input), work.tile);
}
