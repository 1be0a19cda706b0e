/** Takes a request from its bytes to those of its reply, and decides where each step runs. */
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { type Matrix, rowCount } from '../data/rows/matrix.js';
import { EforestError, grouped } from '../errors.js';
import type { WorkOptions } from '../forest/context.js';
import type { Forest } from '../forest/forest.js';
import { handOver } from '../forest/transfer.js';
import type { Ticket } from './admission.js';
import { Helpers } from './body-pools.js';
import type { Visit } from './metrics.js';
import { OPERATIONS } from './operations.js';
import {
  type Asked,
  arrived,
  type Replying,
  run,
  type Understood,
  understand,
  type Written,
  write,
} from './request-steps.js';

/** The main thread reads or writes this much in about a millisecond. */
const INLINE_BYTES = 2 ** 16;
/** Trips of a row down a tree that take a worker about ten milliseconds. */
const SMALL_TRIPS = 2 ** 17;
const SMALL_AT_ONCE = 16;
/** For so long after a large job, another is expected. It would come between the steps of a small one. */
const LULL_MS = 1000;

export interface Call {
  ticket: Ticket;
  signal: AbortSignal;
  visit: Visit;
}

export class Desk {
  readonly helpers: Helpers;
  readonly #expressPool: WorkOptions['pool'];
  readonly #small: LimitFunction;
  readonly #large: LimitFunction;
  #turn: Promise<void> | undefined;
  #largeEnded = Number.NEGATIVE_INFINITY;

  /** Small jobs run on `expressPool` while large ones hold the forests' own. */
  constructor(workers: number, expressPool: WorkOptions['pool']) {
    this.helpers = new Helpers(workers);
    this.#expressPool = expressPool;
    // Enough at once to keep every worker busy. More would only make each take longer.
    this.#small = pLimit(Math.max(2 * workers, SMALL_AT_ONCE));
    this.#large = pLimit(workers + 1);
  }

  async answer(forest: Forest, asked: Asked, call: Call): Promise<Written> {
    await this.#nextTurn();
    const understood = await this.#understand(asked, call.signal);
    const { input, packed, replyBytes, warnings } = understood;
    const { operation, wanted: type, info, limits } = asked;
    const rows = rowCount(input);
    call.visit.rows = rows;
    call.ticket.hold(
      input.data.byteLength + rows * (operation === 'decode' ? info.rowBytes : info.codeBytes) + replyBytes,
    );

    const written = await this.#work(
      forest,
      understood,
      { operation, type, packed, warnings, fingerprint: info.fingerprint },
      call,
    );
    if (written.body.length > limits.maxReplyBytes) {
      throw new EforestError(
        'LIMIT',
        `The reply passed the limit of ${grouped(limits.maxReplyBytes)} bytes. Send fewer rows at a time.`,
      );
    }
    return written;
  }

  /**
   * Requests that arrive together take each step together. A walk down the trees empties the cache,
   * so one request after another would each fetch the server's own code anew.
   */
  #nextTurn(): Promise<void> {
    this.#turn ??= setImmediate().then(() => {
      this.#turn = undefined;
    });
    return this.#turn;
  }

  async #understand(asked: Asked, signal: AbortSignal): Promise<Understood> {
    const { body } = asked;
    if (body.length <= INLINE_BYTES) return understand(asked);
    const understood = await this.helpers.run('understand', asked, {
      bytes: body.length,
      signal,
      transfer: body.buffer as ArrayBuffer,
    });
    return { ...understood, input: arrived(understood.input) };
  }

  async #work(
    forest: Forest,
    { input, options, replyBytes: bytes }: Understood,
    replying: Replying,
    call: Call,
  ): Promise<Written> {
    const { signal } = call;
    const { trees, columns } = forest.info;
    const isSmall = rowCount(input) * (trees + columns) * (options.repair ? 20 : 1) <= SMALL_TRIPS;
    if (bytes > INLINE_BYTES && OPERATIONS[replying.operation].isWordy) {
      const errand = { forest: handOver(forest), input, options, replying };
      return this.#inTurn(isSmall, call, () => this.helpers.run('runAndWrite', errand, { bytes, signal }));
    }
    const result = await this.#inTurn(isSmall, call, () => {
      const isCrowded = this.#large.activeCount > 0 || performance.now() < this.#largeEnded + LULL_MS;
      const pool = isSmall && isCrowded ? this.#expressPool : undefined;
      return run(forest, input, { ...options, pool, signal }, replying);
    });
    if (bytes <= INLINE_BYTES) return write(result, replying);
    return this.helpers.run('write', { result: result as Matrix, replying }, { bytes, signal });
  }

  #inTurn<Result>(isSmall: boolean, { signal, visit }: Call, work: () => Promise<Result>): Promise<Result> {
    const queued = performance.now();
    return (isSmall ? this.#small : this.#large)(async () => {
      signal.throwIfAborted();
      const start = performance.now();
      const result = await work();
      if (!isSmall) this.#largeEnded = performance.now();
      visit.queuedSeconds = (start - queued) / 1000;
      visit.computeSeconds = (performance.now() - start) / 1000;
      return result;
    });
  }
}
