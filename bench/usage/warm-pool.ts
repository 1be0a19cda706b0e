/** A pool starts threads only as work adds up. What is timed should meet all of them, and pay for none. */
import type { Executor } from '../../src/pool/executor.js';
import { singly } from '../../src/pool/ranges.js';
import { defineTask } from '../../src/pool/task.js';
import { settle } from './threads.js';

const nothing = defineTask(import.meta.url, 'nothing', () => {});

export async function startAllThreads(pool: Executor): Promise<void> {
  await pool.run(nothing, {}, singly(pool.workers));
  await settle();
}
