/** Runs the heavy shards on other machines, and the rest on a pool of this one. */
import { deserialize } from 'node:v8';
import pLimit from 'p-limit';
import type { InputOf, ResultOf, TaskName } from '../engine/tasks/codec.js';
import { EforestError } from '../errors.js';
import { asBuffer, type Sections } from '../model/file/sections.js';
import type { Executor, RunOptions } from '../pool/executor.js';
import { dtypeOf, isTypedArray } from '../runtime/dtype.js';
import { copyBytes } from '../runtime/memory.js';
import { unlessAborted } from '../runtime/signals.js';
import { connect } from './redis.js';
import { isRemoteTask, OUTPUTS, type Part, type RemoteTask, type Shard, VERSION } from './shard.js';
import { type QueueOptions, ShardQueue } from './shard-queue.js';
import { checkStore, digestOf, JobFolder, partOf } from './store.js';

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
  readonly #job: string;
  readonly #local: Executor;
  readonly #folder: JobFolder;
  readonly #queue: ShardQueue;
  readonly #stored: { parts: Set<string>; results: Set<string> };
  readonly #files = pLimit(FILES_AT_ONCE);
  /** Most arrays serve every shard, and are hashed and written once. */
  readonly #parts = new WeakMap<ArrayBufferLike, Map<string, Part>>();
  readonly #writes = new Map<string, Promise<void>>();
  /** Batches that are alike have shards that are alike. */
  readonly #running = new Map<string, Promise<Sections>>();
  #finished = 0;

  private constructor(
    options: ClusterOptions,
    job: string,
    queue: ShardQueue,
    stored: { parts: Set<string>; results: Set<string> },
  ) {
    this.workers = options.workers;
    this.#job = job;
    this.#local = options.local;
    this.#folder = new JobFolder(options.store, job);
    this.#queue = queue;
    this.#stored = stored;
  }

  static async open(options: ClusterOptions): Promise<Cluster> {
    await checkStore(options.store);
    const connection = await connect(options.url);
    const job = digestOf(`${VERSION} ${options.identity}`);
    const stored = await new JobFolder(options.store, job).open();
    return new Cluster(options, job, new ShardQueue(connection, options), stored);
  }

  async run<Name extends TaskName>(
    task: Name,
    shards: readonly InputOf<Name>[],
    options: RunOptions = {},
  ): Promise<ResultOf<Name>[]> {
    if (!isRemoteTask(task)) return this.#local.run(task, shards, options);
    const results = Promise.all(
      shards.map(async (shard, index) => {
        const result = await this.#runShard(task, shard as Record<string, unknown>);
        options.signal?.throwIfAborted();
        options.onDone?.(index);
        return result as ResultOf<Name>;
      }),
    );
    return unlessAborted(results, options.signal);
  }

  /** The folder stays only where a job that failed has something to take up. */
  async close(isDone: boolean): Promise<void> {
    await this.#queue.close();
    await Promise.allSettled(this.#writes.values());
    if (isDone || this.#finished + this.#stored.results.size === 0) await this.#folder.remove();
  }

  async #runShard(task: RemoteTask, shard: Record<string, unknown>): Promise<unknown> {
    const order = await this.#files(() => this.#describe(task, shard));
    const id = digestOf(JSON.stringify(order));
    if (!this.#running.has(id)) {
      this.#running.set(
        id,
        this.#resultOf(id, order, shard).finally(() => this.#running.delete(id)),
      );
    }
    const sections = await this.#running.get(id)!;
    for (const { name, bytes } of order.outputs) {
      const filled = sections.get(name);
      if (filled === undefined || filled.byteLength > bytes)
        throw new EforestError('CLUSTER', `${this.#folder.path} holds a wrong result. Remove it.`);
      copyBytes(filled, shard[name] as ArrayBufferView);
    }
    return deserialize(asBuffer(sections.get('result')!));
  }

  #describe(task: RemoteTask, shard: Record<string, unknown>): Shard {
    const order: Shard = { version: VERSION, job: this.#job, task, fields: {}, inputs: [], outputs: [] };
    for (const [name, value] of Object.entries(shard)) {
      if (!ArrayBuffer.isView(value)) {
        order.fields[name] = value;
        continue;
      }
      const dtype = isTypedArray(value) ? dtypeOf(value) : null;
      if (OUTPUTS[task].some((output) => output === name))
        order.outputs.push({ name, dtype, bytes: value.byteLength });
      else order.inputs.push({ name, dtype, ...this.#partOf(value) });
    }
    return order;
  }

  #partOf(view: ArrayBufferView): Part {
    const known = this.#parts.get(view.buffer) ?? new Map<string, Part>();
    const place = `${view.byteOffset} ${view.byteLength}`;
    if (!known.has(place)) this.#parts.set(view.buffer, known.set(place, partOf(view)));
    return known.get(place)!;
  }

  async #resultOf(id: string, order: Shard, shard: Record<string, unknown>): Promise<Sections> {
    const read = (): Promise<Sections | undefined> => this.#files(() => this.#folder.readResult(id));
    const earlier = this.#stored.results.has(id) ? await read() : undefined;
    if (earlier) {
      this.reused++;
      return earlier;
    }
    await Promise.all(order.inputs.map((part) => this.#write(part, shard[part.name] as ArrayBufferView)));
    for (let lost = 0; lost < MOST_TIMES_LOST; lost++) {
      await this.#queue.run(id, order);
      const sections = await read();
      if (sections === undefined) continue;
      this.#finished++;
      return sections;
    }
    throw new EforestError(
      'CLUSTER',
      `A shard left the queue ${MOST_TIMES_LOST} times, but its result never came to ${this.#folder.path}. The workers' logs may say why.`,
    );
  }

  async #write(part: Part, view: ArrayBufferView): Promise<void> {
    if (this.#stored.parts.has(part.id)) return;
    if (!this.#writes.has(part.id))
      this.#writes.set(
        part.id,
        this.#files(() => this.#folder.writePart(part, view)),
      );
    return this.#writes.get(part.id);
  }
}
