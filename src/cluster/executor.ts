/** Runs the heavy shards on other machines, and the rest on a pool of this one. */
import { deserialize } from 'node:v8';
import pLimit from 'p-limit';
import { EforestError } from '../errors.js';
import { asBuffer, type Sections } from '../model/file/sections.js';
import type { Executor, RunOptions } from '../pool/executor.js';
import { type Range, sizeOf } from '../pool/ranges.js';
import { toRecord } from '../pool/record.js';
import type { Task } from '../pool/task.js';
import { copyBytes } from '../runtime/memory.js';
import { unlessAborted } from '../runtime/signals.js';
import { connect } from './redis.js';
import { filledBy, REMOTE_TASKS, type RemoteTask } from './remote-tasks.js';
import { type Part, type Shard, VERSION } from './shard.js';
import { type QueueOptions, ShardQueue } from './shard-queue.js';
import { ALIVE_MS, checkStore, digestOf, JobFolder, partOf, removeAbandonedRows } from './store.js';

export interface ClusterOptions extends QueueOptions {
  url: string;
  store: string;
  /** Says which job this is. A later run with the same one takes up its finished shards. */
  identity: string;
  /** How many cores to cut the work up for. It must not follow those that are up, or shards would not be the same twice. */
  workers: number;
  local: Executor;
}

const FILES_AT_ONCE = 8;
const MOST_TIMES_LOST = 3;

export class Cluster implements Executor {
  readonly workers: number;
  readonly isRemote = true;
  /** The shards that an earlier run had finished. */
  reused = 0;
  readonly #local: Executor;
  readonly #folder: JobFolder;
  readonly #queue: ShardQueue;
  readonly #earlierResults: ReadonlySet<string>;
  readonly #touching: NodeJS.Timeout;
  readonly #files = pLimit(FILES_AT_ONCE);
  /** Most arrays serve every shard, and are hashed and written once. */
  readonly #parts = new WeakMap<ArrayBufferLike, Map<string, Part>>();
  readonly #writes = new Map<string, Promise<void>>();
  /** Batches that are alike have shards that are alike. */
  readonly #running = new Map<string, Promise<Sections>>();

  private constructor(
    options: ClusterOptions,
    folder: JobFolder,
    queue: ShardQueue,
    earlierResults: Set<string>,
  ) {
    this.workers = options.workers;
    this.#local = options.local;
    this.#folder = folder;
    this.#queue = queue;
    this.#earlierResults = earlierResults;
    this.#touching = setInterval(() => this.#folder.touch(), ALIVE_MS.touch);
    // A signal ends the process without a call of `close`.
    process.once('exit', this.#removeRows);
  }

  static async open(options: ClusterOptions): Promise<Cluster> {
    await checkStore(options.store);
    const connection = await connect(options.url);
    await removeAbandonedRows(options.store);
    const folder = new JobFolder(options.store, digestOf(`${VERSION} ${options.identity}`));
    const earlierResults = await folder.open();
    return new Cluster(options, folder, new ShardQueue(connection, options), earlierResults);
  }

  async run<Input, Result>(
    task: Task<Input, Result>,
    input: Input,
    tiles: readonly Range[],
    options: RunOptions = {},
  ): Promise<Result[]> {
    const [name, remote] = [...REMOTE_TASKS].find(([, each]) => each.task.id === task.id) ?? [];
    if (remote === undefined) return this.#local.run(task, input, tiles, options);
    const results = Promise.all(
      tiles.map(async (tile) => {
        const result = await this.#runShard(name!, remote, remote.narrow(input, tile), sizeOf(tile));
        options.signal?.throwIfAborted();
        options.onProgress?.(sizeOf(tile));
        return result.map((finding) => remote.shift(finding, tile.begin)) as Result;
      }),
    );
    return unlessAborted(results, options.signal);
  }

  /** The folder stays only where a job that failed has something to take up. */
  async close(isDone: boolean): Promise<void> {
    clearInterval(this.#touching);
    await this.#queue.close();
    await Promise.allSettled(this.#writes.values());
    process.off('exit', this.#removeRows);
    if (isDone) await this.#folder.remove();
    else this.#removeRows();
  }

  readonly #removeRows = (): void => this.#folder.removeRows();

  async #runShard(task: string, remote: RemoteTask, input: unknown, units: number): Promise<unknown[]> {
    const views: ArrayBufferView[] = [];
    const record = toRecord(input, (view) => [views.push(view) - 1, 0]).toString('base64');
    const outputs = remote.outputs(input);
    const arrays = await this.#files(() =>
      views.map((view) => (outputs.includes(view) ? view.byteLength : this.#partOf(view))),
    );
    const shard: Shard = { version: VERSION, job: this.#folder.job, task, input: record, units, arrays };
    // Not of the record, in which V8 may write one number in two ways.
    const id = digestOf(
      JSON.stringify({ ...shard, input }, (_, value) => (ArrayBuffer.isView(value) ? 0 : value)),
    );
    if (!this.#running.has(id))
      this.#running.set(
        id,
        this.#resultOf(id, shard, views).finally(() => this.#running.delete(id)),
      );
    const sections = await this.#running.get(id)!;
    let place = 0;
    for (const view of filledBy(remote, input)) {
      const filled = sections.get(`${place++}`);
      if (filled?.byteLength !== view.byteLength)
        throw new EforestError('CLUSTER', `${this.#folder.path} holds a wrong result. Remove it.`);
      copyBytes(filled, view);
    }
    return deserialize(asBuffer(sections.get('result')!));
  }

  #partOf(view: ArrayBufferView): Part {
    const known = this.#parts.get(view.buffer) ?? new Map<string, Part>();
    const place = `${view.byteOffset} ${view.byteLength}`;
    if (!known.has(place)) this.#parts.set(view.buffer, known.set(place, partOf(view)));
    return known.get(place)!;
  }

  async #resultOf(id: string, shard: Shard, views: readonly ArrayBufferView[]): Promise<Sections> {
    const read = (): Promise<Sections | undefined> => this.#files(() => this.#folder.readResult(id, shard));
    const earlier = this.#earlierResults.has(id) ? await read() : undefined;
    if (earlier) {
      this.reused++;
      return earlier;
    }
    await Promise.all(
      shard.arrays.map((part, place) => typeof part === 'object' && this.#write(part, views[place]!)),
    );
    for (let lost = 0; lost < MOST_TIMES_LOST; lost++) {
      await this.#queue.run(id, shard);
      const sections = await read();
      if (sections) return sections;
    }
    throw new EforestError(
      'CLUSTER',
      `A shard left the queue ${MOST_TIMES_LOST} times, but its result never came to ${this.#folder.path}. The workers' logs may say why.`,
    );
  }

  async #write(part: Part, view: ArrayBufferView): Promise<void> {
    if (!this.#writes.has(part.id))
      this.#writes.set(
        part.id,
        this.#files(() => this.#folder.writePart(part, view)),
      );
    return this.#writes.get(part.id);
  }
}
