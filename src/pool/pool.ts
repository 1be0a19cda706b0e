import { checkWhole, EforestError } from '../errors.js';
import { addon, chooseInstructionSet, type InstructionSet, instructionSets } from '../runtime/addon.js';
import { usableCores } from '../runtime/cores.js';

import type { Executor, RunOptions } from './executor.js';
import { type Range, sizeOf } from './ranges.js';
import { Scheduler } from './scheduler.js';
import type { Task } from './task.js';

export interface PoolOptions {
  /** By default `EFOREST_WORKERS`, else the cores that this process may use. */
  workers?: number | undefined;
  /** By default `EFOREST_ISA`, else the fastest that the processor has. */
  isa?: InstructionSet | undefined;
  /** @internal Its threads run at a lower priority. */
  lowPriority?: boolean | undefined;
}

export const MAX_WORKERS = 4096;

function defaultWorkers(): number {
  const text = process.env.EFOREST_WORKERS?.trim();
  if (!text) return usableCores();
  return checkWhole('EFOREST_WORKERS', /^\d+$/.test(text) ? Number(text) : text, 1, MAX_WORKERS);
}

const closed = (): EforestError =>
  new EforestError('POOL_CLOSED', 'The pool is closed. Give the call another as its option "pool".');

/** Worker threads. They start when there is work enough for them, and never keep the process alive. */
export class Pool implements Executor {
  readonly workers: number;
  readonly isa: InstructionSet;
  readonly #isaIndex: number;
  readonly #lowPriority: boolean;
  #scheduler: Scheduler | undefined;
  #closed = false;

  constructor(options: PoolOptions = {}) {
    const { workers, isa, lowPriority = false } = options;
    this.#lowPriority = lowPriority;
    this.workers = workers === undefined ? defaultWorkers() : checkWhole('workers', workers, 1, MAX_WORKERS);
    this.isa = chooseInstructionSet(isa);
    this.#isaIndex = instructionSets().indexOf(this.isa);
  }

  /** @internal */
  async run<Input, Result>(
    task: Task<Input, Result>,
    input: Input,
    tiles: readonly Range[],
    options: RunOptions = {},
  ): Promise<Result[]> {
    const { signal, onProgress, inline } = options;
    signal?.throwIfAborted();
    if (this.#closed) throw closed();
    if (!inline && tiles.length > 0) {
      this.#scheduler ??= new Scheduler(this.workers, {
        isa: this.#isaIndex,
        lowPriority: this.#lowPriority,
      });
      const results = await this.#scheduler.run(task.id, input, tiles, options);
      signal?.throwIfAborted();
      return results as Result[];
    }
    const results: Result[] = [];
    for (const tile of tiles) {
      addon().useInstructionSet({ index: this.#isaIndex });
      results.push(await task.run(input, tile));
      signal?.throwIfAborted();
      onProgress?.(sizeOf(tile));
    }
    return results;
  }

  /** Stops the workers. Jobs that are still running fail. */
  async close(): Promise<void> {
    const scheduler = this.#scheduler;
    [this.#closed, this.#scheduler] = [true, undefined];
    await scheduler?.close(closed());
  }
}

export const createPool = (options?: PoolOptions): Pool => new Pool(options);

let sharedPool: Pool | undefined;

/** The pool of calls that name none. */
export function defaultPool(): Pool {
  sharedPool ??= new Pool();
  return sharedPool;
}
