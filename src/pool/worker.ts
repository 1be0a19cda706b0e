/** The entry of a pool's worker. */
import { workerData } from 'piscina';
import { runTask } from '../engine/tasks/codec.js';
import { collectGarbage } from '../runtime/memory.js';
import { lowerPriority } from '../runtime/priority.js';
import { type Message, unwrap } from './record.js';

if (workerData.lowPriority) lowerPriority();

// A worker allocates too little for V8 ever to collect, yet each shared buffer that it has seen
// stays alive until it does. So the pool says when.
let lastEpoch = 0;

export default function work({ shard, epoch }: Message): unknown {
  if (epoch !== lastEpoch) collectGarbage();
  lastEpoch = epoch;
  return shard && runTask(shard.task, unwrap(shard), shard.isa);
}
