/** The main thread's part of a server: it owns the models and the pool, and moves no more than a batch's rows. */
import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { messageOf } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import { partsOf, toTransfer } from '../../forest/transfer.js';
import type { Executor } from '../../pool/executor.js';
import { singly } from '../../pool/ranges.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { noteOwnedElsewhere, reportToCollector } from '../../runtime/garbage.js';
import type { BackEndCalls, FrontEndCalls, ModelVersion } from '../contract.js';
import { ServerMetrics } from '../metrics.js';
import { type Computation, type Computed, compute } from '../protocol/operations.js';
import type { QueueCounters } from '../queue-counters.js';
import type { Remote } from '../rpc.js';
import { Batcher } from './batcher.js';
import { parseBody, writeReply } from './tasks.js';

export class BackEnd implements BackEndCalls {
  /** By name. */
  readonly #current = new Map<string, ModelVersion>();
  /** By id. Those that were replaced stay until their requests have ended. */
  readonly #forests = new Map<number, Forest>();
  readonly #frontEnds = new Set<Remote<FrontEndCalls>>();
  readonly #batchers = new Map<string, Batcher>();
  readonly #pool: Executor;
  readonly #alone: LimitFunction;
  readonly #metrics: ServerMetrics;
  readonly #log: Logger | undefined;
  #lastId = 0;

  constructor(forests: ReadonlyMap<string, Forest>, pool: Executor, queue: QueueCounters, log?: Logger) {
    this.#pool = pool;
    // Enough at once to keep every worker busy. More would only make each take longer.
    this.#alone = pLimit(pool.workers + 1);
    this.#metrics = new ServerMetrics(queue);
    this.#log = log;
    for (const [name, forest] of forests) this.#add(name, forest);
  }

  /** Resolves once the front end has the models. It must be removed if it dies. */
  async addFrontEnd(frontEnd: Remote<FrontEndCalls>): Promise<void> {
    this.#frontEnds.add(frontEnd);
    await Promise.all([...this.#current.values()].map((model) => frontEnd('useModel', model)));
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

  async stop(): Promise<void> {
    await this.#tellAll((frontEnd) => frontEnd('stop', undefined));
  }

  parse: BackEndCalls['parse'] = async ({ model, request }, signal) => {
    const [parsed] = await this.#pool.run(
      parseBody,
      { parts: partsOf(this.#forests.get(model)!), request },
      singly(1),
      { signal },
    );
    reportToCollector(parsed!.input.data.buffer);
    return parsed!;
  };

  write: BackEndCalls['write'] = async ({ model, reply }, signal) => {
    const [written] = await this.#pool.run(
      writeReply,
      { parts: partsOf(this.#forests.get(model)!), reply },
      singly(1),
      { signal },
    );
    reportToCollector(written!.body.buffer);
    return written!;
  };

  compute: BackEndCalls['compute'] = ({ model, computation }, signal) => {
    const forest = this.#forests.get(model)!;
    const { operation, input, into, options, isBatched } = computation;
    noteOwnedElsewhere(into!.buffer);
    if (!isBatched) return this.#computeAlone(forest, computation, signal);
    noteOwnedElsewhere(input.data.buffer);
    const key = [
      model,
      operation,
      options.value,
      options.fingerprint,
      dtypeOf(input.data),
      input.shape.slice(1),
    ].join();
    const batcher =
      this.#batchers.get(key) ?? new Batcher(forest, this.#pool.workers, () => this.#batchers.delete(key));
    this.#batchers.set(key, batcher);
    return batcher.add(computation, signal);
  };

  async metrics(): Promise<string> {
    await this.#tellAll(async (frontEnd) =>
      this.#metrics.update(frontEnd, await frontEnd('snapshot', undefined)),
    );
    return this.#metrics.text();
  }

  /** Each request is cut up for its share of the workers, since more tiles would only cost more. */
  #computeAlone(forest: Forest, computation: Computation, signal: AbortSignal): Promise<Computed> {
    const since = performance.now();
    reportToCollector(computation.input.data.buffer);
    return this.#alone(async () => {
      const queuedSeconds = (performance.now() - since) / 1000;
      const workers = Math.ceil(this.#pool.workers / this.#alone.activeCount);
      const pool: Executor = { workers, run: (...job) => this.#pool.run(...job) };
      return { ...(await compute(forest, computation, { pool, signal })), queuedSeconds };
    });
  }

  #add(name: string, forest: Forest): ModelVersion {
    const version = { name, id: ++this.#lastId, transfer: toTransfer(forest) };
    this.#forests.set(version.id, forest);
    this.#current.set(name, version);
    return version;
  }

  async #close(id: number): Promise<void> {
    await this.#tellAll((frontEnd) => frontEnd('finishRequests', undefined));
    await this.#forests.get(id)!.close();
    this.#forests.delete(id);
  }

  /** A front end that dies meanwhile has nothing left to do. */
  #tellAll(tell: (frontEnd: Remote<FrontEndCalls>) => Promise<unknown>): Promise<unknown> {
    return Promise.allSettled([...this.#frontEnds].map(tell));
  }
}
