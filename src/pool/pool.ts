import { Piscina } from 'piscina';
import { checkWhole, EforestError } from '../errors.js';
import { addon, chooseInstructionSet, type InstructionSet, instructionSets } from '../runtime/addon.js';
import { usableCores } from '../runtime/cores.js';
import { unlessAborted } from '../runtime/signals.js';
import type { Executor, RunOptions } from './executor.js';
import { type Range, sizeOf } from './ranges.js';
import { toParcel } from './record.js';
import type { Task } from './task.js';
import type { Message } from './worker.js';

export interface PoolOptions {
  /** By default `EFOREST_WORKERS`, else the cores that this process may use. */
  workers?: number | undefined;
  /** By default `EFOREST_ISA`, else the fastest that the processor has. */
  isa?: InstructionSet | undefined;
  /** @internal Its threads run at a lower priority. */
  lowPriority?: boolean | undefined;
}

export const MAX_WORKERS = 4096;
/** Workers collect their garbage after this much new shared memory for each of them, and when idle. */
const EPOCH_BYTES = 2 ** 25;
const IDLE_MS = 500;

function defaultWorkers(): number {
  const text = process.env.EFOREST_WORKERS?.trim();
  if (!text) return usableCores();
  return checkWhole('EFOREST_WORKERS', /^\d+$/.test(text) ? Number(text) : text, 1, MAX_WORKERS);
}

/** Worker threads. They start with the first real job, and never keep the process alive. */
export class Pool implements Executor {
  readonly workers: number;
  readonly isa: InstructionSet;
  readonly #isaIndex: number;
  readonly #lowPriority: boolean;
  readonly #seen = new WeakSet<ArrayBufferLike>();
  #threads: Piscina<Message> | undefined;
  #closed = false;
  #running = 0;
  #epoch = 0;
  #epochBytes = 0;
  #idleTimer: NodeJS.Timeout | undefined;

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
    { signal, onProgress, inline }: RunOptions = {},
  ): Promise<Result[]> {
    signal?.throwIfAborted();
    const parcel = inline ? undefined : toParcel(input);
    const results = new Array<Result>(tiles.length);
    let next = 0;
    // A job has one tile in the queue for each worker, so jobs take turns and none can starve.
    const feed = async (): Promise<void> => {
      try {
        while (next < tiles.length) {
          const [index, tile] = [next, tiles[next++]!];
          this.#checkOpen();
          if (inline) addon().useInstructionSet({ index: this.#isaIndex });
          results[index] = await (parcel
            ? this.#send<Result>({ task: task.id, input: parcel, tile })
            : task.run(input, tile));
          signal?.throwIfAborted();
          onProgress?.(sizeOf(tile));
        }
      } finally {
        next = tiles.length;
      }
    };
    await unlessAborted(
      Promise.all(Array.from({ length: Math.min(this.workers, tiles.length) }, feed)),
      signal,
    );
    return results;
  }

  /** Stops the workers. Jobs that are still running fail. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#idleTimer);
    await this.#threads?.destroy();
  }

  #checkOpen(): void {
    if (this.#closed)
      throw new EforestError(
        'POOL_CLOSED',
        'The pool is closed. Give the call another as its option "pool".',
      );
  }

  async #send<Result>(work: NonNullable<Message['work']>): Promise<Result> {
    for (const buffer of work.input.buffers) {
      if (!this.#seen.has(buffer)) this.#epochBytes += buffer.byteLength;
      this.#seen.add(buffer);
    }
    if (this.#epochBytes >= EPOCH_BYTES * this.workers) this.#nextEpoch();
    this.#running++;
    try {
      return await this.#start().run({ work, epoch: this.#epoch });
    } catch (error) {
      this.#checkOpen();
      if ((error as Error).message !== 'std::bad_alloc') throw error;
      throw new EforestError('OUT_OF_MEMORY', 'A worker ran out of memory. Use fewer --workers.', {
        cause: error,
      });
    } finally {
      if (--this.#running === 0) this.#idleTimer?.refresh();
    }
  }

  #start(): Piscina<Message> {
    if (this.#threads !== undefined) return this.#threads;
    this.#threads = new Piscina({
      filename: new URL('worker.js', import.meta.url).href,
      minThreads: this.workers,
      maxThreads: this.workers,
      workerData: { lowPriority: this.#lowPriority, isa: this.#isaIndex },
      recordTiming: false,
      // The caller's flags, such as --input-type or a loader, are not meant for these threads.
      execArgv: [],
    });
    // Piscina replaces a worker that dies, and fails the tile that it was running.
    this.#threads.on('error', () => {});
    this.#idleTimer = setTimeout(() => this.#sweep(), IDLE_MS).unref();
    return this.#threads;
  }

  #nextEpoch(): void {
    this.#epoch++;
    this.#epochBytes = 0;
  }

  /** All workers are idle, so each gets one of these messages. */
  #sweep(): void {
    if (this.#running > 0 || this.#closed) return;
    this.#nextEpoch();
    for (let i = 0; i < this.workers; i++) this.#threads?.run({ epoch: this.#epoch }).catch(() => {});
  }
}

export const createPool = (options?: PoolOptions): Pool => new Pool(options);

let sharedPool: Pool | undefined;

/** The pool of calls that name none. */
export function defaultPool(): Pool {
  sharedPool ??= new Pool();
  return sharedPool;
}
