/** The main thread's part of a server: it owns the models and the pool, and moves no cell. */
import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import type { Schema } from '../../data/rows/schema.js';
import { messageOf } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import { type ForestParts, partsOf, toTransfer } from '../../forest/transfer.js';
import type { Executor } from '../../pool/executor.js';
import { createPool } from '../../pool/pool.js';
import { singly } from '../../pool/ranges.js';
import type { Task } from '../../pool/task.js';
import { noteOwnedElsewhere } from '../../runtime/garbage.js';
import type { BackEndCalls, FrontEndCalls, ModelVersion } from '../contract.js';
import { ServerMetrics } from '../metrics.js';
import { canScore, compute, mostRows } from '../protocol/operations.js';
import { labelsOf } from '../protocol/portable.js';
import type { QueueCounters } from '../queue-counters.js';
import type { Remote } from '../rpc.js';
import { parseBody, writeReply } from './tasks.js';

/** Labels are strings, which threads cannot share. Each that reads or writes rows needs about 130 bytes for one. */
const MOST_COPIED_LABELS = 50_000;

const hasManyLabels = ({ schema }: Forest): boolean =>
  schema.kind === 'table' &&
  schema.columns.reduce((labels, column) => labels + labelsOf(column).length, 0) > MOST_COPIED_LABELS;

function withoutLabels(schema: Schema): Schema {
  if (schema.kind !== 'table') return schema;
  const columns = schema.columns.map((column) => ('labels' in column ? { ...column, labels: [] } : column));
  return { ...schema, columns };
}

export class BackEnd {
  /** By name. */
  readonly #current = new Map<string, ModelVersion>();
  /** By id. Those that were replaced stay until their requests have ended. */
  readonly #forests = new Map<number, Forest>();
  readonly #frontEnds = new Set<Remote<FrontEndCalls>>();
  readonly #pool: Executor;
  /** One worker reads and writes the rows of all models with many labels, and so has the only copy. */
  readonly #labelsPool = createPool({ workers: 1, lowPriority: true });
  readonly #computing: LimitFunction;
  readonly #metrics: ServerMetrics;
  readonly #log: Logger | undefined;
  #lastId = 0;
  #isDraining = false;

  constructor(forests: ReadonlyMap<string, Forest>, pool: Executor, queue: QueueCounters, log?: Logger) {
    this.#pool = pool;
    // Enough at once to keep every worker busy. More would only make each take longer.
    this.#computing = pLimit(pool.workers + 1);
    this.#metrics = new ServerMetrics(queue);
    this.#log = log;
    for (const [name, forest] of forests) this.#add(name, forest);
  }

  /** Resolves once the front end has the models. It must be removed if it dies. */
  async addFrontEnd(frontEnd: Remote<FrontEndCalls>): Promise<void> {
    this.#frontEnds.add(frontEnd);
    await Promise.all([...this.#current.values()].map((model) => frontEnd('useModel', model)));
    if (this.#isDraining) await frontEnd('drain');
  }

  removeFrontEnd(frontEnd: Remote<FrontEndCalls>): void {
    this.#frontEnds.delete(frontEnd);
    this.#metrics.retire(frontEnd);
  }

  /** Requests that are under way finish with the forest that they began with, which is then closed. */
  async reload(model: string, load: () => Promise<Forest>): Promise<void> {
    const old = this.#current.get(model);
    try {
      const forest = await load();
      const version = this.#add(model, forest);
      await this.#tellAll((frontEnd) => frontEnd('useModel', version));
      this.#metrics.reloads.inc({ model, outcome: 'loaded' });
      this.#log?.info({ model, fingerprint: forest.info.fingerprint }, 'reloaded');
    } catch (error) {
      this.#metrics.reloads.inc({ model, outcome: 'failed' });
      return this.#log?.error({ model, reason: messageOf(error) }, 'reload failed; the old model stays');
    }
    if (old) void this.#close(old.id);
  }

  async drain(): Promise<void> {
    this.#isDraining = true;
    await this.#tellAll((frontEnd) => frontEnd('drain'));
  }

  async stop(): Promise<void> {
    await this.#tellAll((frontEnd) => frontEnd('stop'));
  }

  readonly calls: BackEndCalls = {
    parse: (call, signal) => this.#onWorker(parseBody, call, signal),
    write: (call, signal) => this.#onWorker(writeReply, call, signal),

    // Each request is cut up for its share of the workers, since more tiles would only cost more.
    compute: ({ model, computation }, signal) => {
      const since = performance.now();
      noteOwnedElsewhere(computation.into.buffer);
      noteOwnedElsewhere(computation.input.data.buffer);
      return this.#computing(async () => {
        const queuedSeconds = (performance.now() - since) / 1000;
        const workers = Math.ceil(this.#pool.workers / this.#computing.activeCount);
        const pool: Executor = { workers, run: (...job) => this.#pool.run(...job) };
        return {
          ...(await compute(this.#forests.get(model)!, computation, { pool, signal })),
          queuedSeconds,
        };
      });
    },

    describe: ({ name, mostBytes }) => {
      const described = (name: string): object => {
        const { info } = this.#forests.get(this.#current.get(name)!.id)!;
        return { name, ...info, maxRows: mostRows(info, mostBytes) };
      };
      return JSON.stringify(
        name === undefined ? { models: [...this.#current.keys()].map(described) } : described(name),
      );
    },

    metrics: async () => {
      await this.#tellAll(async (frontEnd) => this.#metrics.update(frontEnd, await frontEnd('snapshot')));
      return this.#metrics.text(this.#current.values());
    },
  };

  async #onWorker<Input, Result>(
    task: Task<{ parts: ForestParts; input: Input }, Result>,
    { model, input }: { model: number; input: Input },
    signal: AbortSignal,
  ): Promise<Result> {
    const forest = this.#forests.get(model)!;
    const pool = hasManyLabels(forest) ? this.#labelsPool : this.#pool;
    const [result] = await pool.run(task, { parts: partsOf(forest), input }, singly(1), { signal });
    return result!;
  }

  #add(name: string, forest: Forest): ModelVersion {
    const version = {
      name,
      id: ++this.#lastId,
      info: { ...forest.info, schema: withoutLabels(forest.schema) },
      canScore: canScore(forest),
      transfer: hasManyLabels(forest) ? undefined : toTransfer(forest),
    };
    this.#forests.set(version.id, forest);
    this.#current.set(name, version);
    return version;
  }

  async #close(id: number): Promise<void> {
    await this.#tellAll((frontEnd) => frontEnd('finishRequests'));
    await this.#forests.get(id)!.close();
    this.#forests.delete(id);
  }

  /** A front end that dies meanwhile has nothing left to do. */
  #tellAll(tell: (frontEnd: Remote<FrontEndCalls>) => Promise<unknown>): Promise<unknown> {
    return Promise.allSettled([...this.#frontEnds].map(tell));
  }
}
