/** Flags that hand a command's work to other machines. */
import { type Command, Option } from 'commander';
import { EforestError } from '../errors.js';
import type { Context } from '../forest/context.js';
import { usableCores } from '../runtime/cores.js';
import { wholeNumber } from '../terminal/flags.js';
import { say } from '../terminal/output.js';
import { counted } from '../wording.js';
import { type CommonFlags, workOptions } from './options.js';

export interface ClusterFlags {
  redis?: string;
  store?: string;
  patience: number;
}

const CLUSTER_WORKERS = 32;

export const redisOption = (): Option =>
  new Option('--redis <url>', 'the Redis that holds the queue (default: EFOREST_REDIS_URL)');
export const storeOption = (): Option => new Option('--store <folder>', 'a folder that all machines mount');

export function redisUrl({ redis }: Pick<ClusterFlags, 'redis'>): string {
  const url = redis ?? process.env.EFOREST_REDIS_URL;
  if (url) return url;
  throw new EforestError('BAD_OPTION', '--store needs --redis URL, or EFOREST_REDIS_URL.');
}

export function addClusterOptions(command: Command): Command {
  return command
    .optionsGroup('On other machines:')
    .addOption(redisOption())
    .addOption(storeOption())
    .option(
      '--patience <seconds>',
      'how long Redis, or every worker, may be away',
      wholeNumber(3, 86_400),
      15,
    );
}

/** Lends the context to work in. `job` is the command's name, and the files that it reads. */
export async function withWork(
  flags: CommonFlags & ClusterFlags,
  job: (string | string[])[],
  use: (work: Context) => Promise<void>,
): Promise<void> {
  const { redis, store, patience, ...others } = flags;
  if (store === undefined) {
    if (redis !== undefined)
      throw new EforestError('BAD_OPTION', '--redis needs --store FOLDER, which all machines mount.');
    return use(workOptions(flags));
  }
  const workers = flags.workers ?? CLUSTER_WORKERS;
  const work = workOptions({ ...flags, workers: Math.min(workers, usableCores()) });
  // Imported here, so that BullMQ is loaded only when it is used.
  const { Cluster } = await import('../cluster/executor.js');
  const pool = await Cluster.open({
    url: redisUrl(flags),
    store,
    identity: JSON.stringify([process.cwd(), job, Object.entries(others).sort()]),
    workers,
    local: work.pool,
    patienceMs: 1000 * patience,
    onNote: say,
  });
  let isDone = false;
  try {
    await use({ ...work, pool });
    isDone = true;
  } finally {
    await pool.close(isDone);
  }
  if (pool.reused > 0) say(`Reused ${counted(pool.reused, 'finished shard')} of an earlier run.`);
}
