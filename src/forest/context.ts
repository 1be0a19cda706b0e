import type { ColumnOptions } from '../data/infer/conform.js';
import type { OnWarning } from '../errors.js';
import type { Executor, RunOptions } from '../pool/executor.js';

/** Trees while training, and rows while encoding or decoding. */
export interface Progress {
  done: number;
  total: number;
}

/** What every operation takes. */
export interface WorkOptions {
  /** Where the work runs. By default, on one pool that the whole process shares. */
  pool?: Executor | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** By default, warnings go to `process.emitWarning`. If this throws, the operation fails. */
  onWarning?: OnWarning | undefined;
}

/** For calls that take rows. */
export type RowsOptions = WorkOptions &
  Pick<ColumnOptions, 'id' | 'ignore' | 'badCells' | 'dateOrder' | 'decimal'>;

export interface Context extends WorkOptions {
  pool: Executor;
  onWarning: OnWarning;
}

const emitWarning: OnWarning = ({ code, message }) =>
  process.emitWarning(message, { type: 'EforestWarning', code });

export const contextOf = (
  { pool, signal, onProgress, onWarning }: WorkOptions,
  fallback: () => Executor,
): Context => ({
  pool: pool ?? fallback(),
  signal,
  onProgress,
  onWarning: onWarning ?? emitWarning,
});

/** Options for a run whose shards each bring it `shareOf(shard)` nearer to `total`. */
export function tracking(
  { signal, onProgress }: Context,
  total: number,
  shareOf: (shard: number) => number,
): RunOptions {
  let done = 0;
  const onDone = (shard: number): void => {
    done += shareOf(shard);
    onProgress?.({ done: Math.round(done), total });
  };
  return { signal, onDone };
}
