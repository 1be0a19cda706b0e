/** Takes shards from the queue, and runs them on this machine's pool. */

import { existsSync } from 'node:fs';
import { serialize } from 'node:v8';
import { UnrecoverableError, Worker } from 'bullmq';
import { dataOfError, EforestError, messageOf } from '../errors.js';
import type { Sections } from '../model/file/sections.js';
import type { Executor } from '../pool/executor.js';
import { fromRecord } from '../pool/record.js';
import type { Problem } from '../problems.js';
import { Leases } from '../runtime/leases.js';
import { allocateBytes, discard } from '../runtime/memory.js';
import { shown } from '../wording.js';
import { textOfFailure } from './failures.js';
import { startHeartbeat } from './heartbeat.js';
import { connect, isForbidden, refusal } from './redis.js';
import { filledBy, REMOTE_TASKS } from './remote-tasks.js';
import { type Part, QUEUE, type Shard, VERSION } from './shard.js';
import { ALIVE_MS, checkStore, JobFolder, removeAbandonedRows } from './store.js';

/** The shard of a worker that died goes to another within about the sum of the first two. */
const QUEUE_OPTIONS = { lockDuration: 5000, stalledInterval: 2000, maxStalledCount: 3, runRetryDelay: 500 };
/** A part that served several shards is likely a model or a data set, and will serve more. */
const KEEP_MS = { once: 2000, often: 60_000 };

interface CachedPart {
  view: Promise<DataView>;
  uses: number;
  users: number;
  usedAt: number;
}

/** The parts that this machine has read, so that all its shards share one copy. */
class PartCache {
  readonly #entries = new Map<string, CachedPart>();

  /** It stays at least until the leases are released. */
  take(folder: JobFolder, part: Part, leases: Leases): Promise<DataView> {
    const entry = this.#entries.get(part.id) ?? { view: folder.readPart(part), uses: 0, users: 0, usedAt: 0 };
    this.#entries.set(part.id, Object.assign(entry, { uses: entry.uses + 1, users: entry.users + 1 }));
    leases.keep({
      release: () => Object.assign(entry, { users: entry.users - 1, usedAt: performance.now() }),
    });
    entry.view.catch(() => this.#entries.delete(part.id));
    return entry.view;
  }

  sweep(): void {
    for (const [id, { view, uses, users, usedAt }] of this.#entries) {
      if (users > 0 || performance.now() - usedAt < KEEP_MS[uses > 1 ? 'often' : 'once']) continue;
      this.#entries.delete(id);
      view.then(discard, () => {});
    }
  }
}

async function runShard(
  id: string,
  shard: Shard,
  store: string,
  cache: PartCache,
  pool: Executor,
): Promise<void> {
  if (shard.version !== VERSION) {
    throw new UnrecoverableError(
      `it is eforest ${VERSION}, but the job comes from ${shown(shard.version)}. Use one version everywhere.`,
    );
  }
  const remote = REMOTE_TASKS.get(shard.task);
  if (remote === undefined) throw new UnrecoverableError(`it has no task ${shown(shard.task)}.`);
  const folder = new JobFolder(store, shard.job);
  if (!existsSync(folder.path)) {
    throw new UnrecoverableError(
      `it cannot see ${folder.path}. Its store must be the same folder as the job's.`,
    );
  }
  const leases = new Leases();
  try {
    const arrays = await Promise.all(
      shard.arrays.map((part) =>
        typeof part === 'number' ? allocateBytes(part) : cache.take(folder, part, leases),
      ),
    );
    const input = fromRecord(Buffer.from(shard.input, 'base64'), (place) => arrays[place]!.buffer);
    const { tiles, cost } = remote.plan(input, shard.units, pool);
    const results = await pool.run(remote.task, input, tiles, { cost });
    const outputs: Sections = new Map([...filledBy(remote, input)].map((view, place) => [`${place}`, view]));
    await folder.writeResult(
      id,
      shard,
      outputs.set('result', serialize(results.flatMap((found) => found ?? []))),
    );
  } finally {
    leases.release();
  }
}

export interface WorkerOptions {
  url: string;
  store: string;
  pool: Executor;
  onNote(note: string): void;
  /** Hears why a shard failed. */
  onFailure(problem: Problem): void;
}

/** `stop` finishes the shards that it has taken. */
export async function startWorker(options: WorkerOptions): Promise<{ host: string; stop(): Promise<void> }> {
  const { url, store, pool, onNote, onFailure } = options;
  await checkStore(store);
  const connection = await connect(url);
  const { redis, host } = connection;
  const cache = new PartCache();
  setInterval(() => cache.sweep(), KEEP_MS.once).unref();
  await removeAbandonedRows(store);
  setInterval(() => removeAbandonedRows(store), ALIVE_MS.touch).unref();
  const worker: Worker<Shard> = new Worker<Shard>(
    QUEUE,
    ({ id, data }) => {
      // Enough shards to fill its threads, and one more, so that reading and writing parts leaves none idle.
      worker.concurrency = Math.ceil(pool.workers / Math.max(data.units, 1)) + 1;
      return runShard(id!, data, store, cache, pool).catch((error) => {
        const problem = error instanceof EforestError ? dataOfError(error) : { reason: messageOf(error) };
        onFailure(problem);
        const text = textOfFailure(problem);
        throw error instanceof UnrecoverableError ? new UnrecoverableError(text) : new Error(text);
      });
    },
    { ...QUEUE_OPTIONS, connection: redis, concurrency: 2 },
  );
  let isConnected = true;
  const onChange = (connected: boolean): void => {
    if (connected !== isConnected)
      onNote(connected ? `Found Redis at ${host} again.` : `Lost Redis at ${host}, and trying again.`);
    isConnected = connected;
  };
  redis.on('ready', () => onChange(true)).on('reconnecting', () => onChange(false));
  // A worker that may not take shards must not keep a job waiting.
  let isAllowed = true;
  worker.on('active', () => {
    isAllowed = true;
  });
  worker.on('error', (error) => {
    if (isForbidden(error)) isAllowed = false;
    if (redis.status === 'ready') onNote(`Redis at ${host}: ${error.message}`);
  });
  try {
    await worker.waitUntilReady();
    const stopHeartbeat = await startHeartbeat(redis, () => isAllowed);
    return { host, stop: () => worker.close(!isConnected).finally(stopHeartbeat) };
  } catch (error) {
    throw refusal(connection, 'this worker', error);
  }
}
