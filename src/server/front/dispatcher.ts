/** Takes a request from its bytes to those of its reply, and decides where each step runs. */
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { EforestError } from '../../errors.js';
import type { WorkOptions } from '../../forest/context.js';
import type { Forest } from '../../forest/forest.js';
import { toTransfer } from '../../forest/transfer.js';
import { grouped } from '../../wording.js';
import { BodyPools } from '../body-pools.js';
import type { RequestRecord } from '../metrics.js';
import { OPERATIONS } from '../protocol/operations.js';
import {
  type Parsed,
  parse,
  type RawRequest,
  type ReplyForm,
  revive,
  run,
  type WrittenReply,
  write,
} from '../protocol/request-steps.js';
import type { Reservation } from './admission.js';

/** The main thread reads or writes this much in about a millisecond. */
const INLINE_BYTES = 2 ** 16;
/** Trips of a row down a tree that take a worker about ten milliseconds. */
const SMALL_TRIPS = 2 ** 17;
const SMALL_AT_ONCE = 16;
/** For so long after a large job, another is expected. It would come between the steps of a small one. */
const RECENT_MS = 1000;

export interface RequestScope {
  reservation: Reservation;
  signal: AbortSignal;
  record: RequestRecord;
}

export class Dispatcher {
  readonly bodyPools: BodyPools;
  readonly #smallJobPool: WorkOptions['pool'];
  readonly #small: LimitFunction;
  readonly #large: LimitFunction;
  #turn: Promise<void> | undefined;
  #largeEnded = Number.NEGATIVE_INFINITY;

  /** Small jobs run on `smallJobPool` while large ones hold the forests' own. */
  constructor(workers: number, smallJobPool: WorkOptions['pool']) {
    this.bodyPools = new BodyPools(workers);
    this.#smallJobPool = smallJobPool;
    // Enough at once to keep every worker busy. More would only make each take longer.
    this.#small = pLimit(Math.max(2 * workers, SMALL_AT_ONCE));
    this.#large = pLimit(workers + 1);
  }

  async answer(forest: Forest, request: RawRequest, call: RequestScope): Promise<WrittenReply> {
    await this.#nextTurn();
    const parsed = await this.#parse(request, call.signal);
    const { input, packed, replyBytes, warnings } = parsed;
    const { operation, wanted: type, info, limits } = request;
    const rows = rowCount(input);
    call.record.rows = rows;
    call.reservation.hold(
      input.data.byteLength + rows * (operation === 'decode' ? info.rowBytes : info.codeBytes) + replyBytes,
    );

    const written = await this.#work(
      forest,
      parsed,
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

  async #parse(request: RawRequest, signal: AbortSignal): Promise<Parsed> {
    const { body } = request;
    if (body.length <= INLINE_BYTES) return parse(request);
    const parsed = await this.bodyPools.run('parse', request, {
      bytes: body.length,
      signal,
      transfer: body.buffer as ArrayBuffer,
    });
    return { ...parsed, input: revive(parsed.input) };
  }

  async #work(
    forest: Forest,
    { input, options, replyBytes: bytes }: Parsed,
    form: ReplyForm,
    call: RequestScope,
  ): Promise<WrittenReply> {
    const { signal } = call;
    const { trees, columns } = forest.info;
    const isSmall = rowCount(input) * (trees + columns) * (options.repair ? 20 : 1) <= SMALL_TRIPS;
    if (bytes > INLINE_BYTES && OPERATIONS[form.operation].returnsObjects) {
      const job = { forest: toTransfer(forest), input, options, form };
      return this.#inTurn(isSmall, call, () => this.bodyPools.run('runAndWrite', job, { bytes, signal }));
    }
    const result = await this.#inTurn(isSmall, call, () => {
      const isCrowded = this.#large.activeCount > 0 || performance.now() < this.#largeEnded + RECENT_MS;
      const pool = isSmall && isCrowded ? this.#smallJobPool : undefined;
      return run(forest, input, { ...options, pool, signal }, form);
    });
    if (bytes <= INLINE_BYTES) return write(result, form);
    return this.bodyPools.run('write', { result: result as Matrix, form }, { bytes, signal });
  }

  #inTurn<Result>(
    isSmall: boolean,
    { signal, record }: RequestScope,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const queued = performance.now();
    return (isSmall ? this.#small : this.#large)(async () => {
      signal.throwIfAborted();
      const start = performance.now();
      const result = await work();
      if (!isSmall) this.#largeEnded = performance.now();
      record.queuedSeconds = (start - queued) / 1000;
      record.computeSeconds = (performance.now() - start) / 1000;
      return result;
    });
  }
}
