import type { InputOf, ResultOf, TaskName } from '../engine/tasks/codec.js';

export interface RunOptions {
  signal?: AbortSignal | undefined;
  /** Called with each shard's index when it is done. */
  onDone?: ((shard: number) => void) | undefined;
  /** The work takes less time than handing it to another thread would. */
  inline?: boolean | undefined;
}

/** Runs shards: inputs to one task that may run in any order, or all at once. */
export interface Executor {
  /** How many shards it runs at once. Work is cut up to suit, but no result depends on it. */
  readonly workers: number;
  /** Its workers share no memory, so no shard can build on another's. */
  readonly isRemote?: boolean;
  /** @internal */
  run<Name extends TaskName>(
    task: Name,
    shards: readonly InputOf<Name>[],
    options?: RunOptions,
  ): Promise<ResultOf<Name>[]>;
}
