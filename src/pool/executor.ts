import type { Range } from './ranges.js';
import type { Task } from './task.js';

export interface RunOptions {
  signal?: AbortSignal | undefined;
  /** Told how many more of the tiles' units are done. */
  onProgress?: ((units: number) => void) | undefined;
  /** Runs on the calling thread, for work that takes less time than handing it over would. */
  inline?: boolean | undefined;
  /** About how many nanoseconds it takes one core. By default, each tile is worth starting a thread for. */
  cost?: number | undefined;
}

/** Runs jobs. A job is a task, one input, and tiles that may run in any order or all at once. */
export interface Executor {
  /** How many tiles it runs at once. Work is cut up to suit, but no result depends on it. */
  readonly workers: number;
  /** Its workers share no memory, so no tile can build on another's. */
  readonly isRemote?: boolean;
  /** @internal Gives each tile's result. The input's arrays must lie in shared memory, and are free again once it settles. */
  run<Input, Result>(
    task: Task<Input, Result>,
    input: Input,
    tiles: readonly Range[],
    options?: RunOptions,
  ): Promise<Result[]>;
}
