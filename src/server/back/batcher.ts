/**
 * Runs requests that are waiting together as one batch, which reads each tree once for all of them.
 * Nothing waits on an idle server: a batch is whatever came while the last one ran.
 */
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import type { Forest } from '../../forest/forest.js';
import { dtypeOf, viewAs } from '../../runtime/dtype.js';
import { Leases } from '../../runtime/leases.js';
import { copyBytes } from '../../runtime/memory.js';
import { type Computation, type Computed, compute, type RowsResult } from '../protocol/operations.js';

/** Of a batch's rows and results. More would gain nothing, and keep its requests waiting. */
const MOST_BYTES_PER_WORKER = 2 ** 22;
/** The second fills the workers that the first leaves idle between its steps. */
const MOST_RUNNING = 2;

interface Member {
  computation: Computation;
  signal: AbortSignal;
  since: number;
  resolve(computed: Computed): void;
  reject(error: unknown): void;
}

const bytesOf = ({ computation: { input, into } }: Member): number =>
  input.data.byteLength + into!.byteLength;
const totalBytes = (members: readonly Member[]): number =>
  members.reduce((bytes, member) => bytes + bytesOf(member), 0);

/** Aborts once all members have left. */
function signalOfAll(members: readonly Member[]): AbortSignal {
  const all = new AbortController();
  const onLeave = (): void => {
    if (members.every(({ signal }) => signal.aborted)) all.abort();
  };
  for (const { signal } of members) signal.addEventListener('abort', onLeave);
  return all.signal;
}

/** The requests for one forest that have one operation, options and type of row. */
export class Batcher {
  readonly #forest: Forest;
  readonly #mostBytes: number;
  readonly #running = new Set<Member[]>();
  readonly #onIdle: () => void;
  #waiting: Member[] = [];

  constructor(forest: Forest, workers: number, onIdle: () => void) {
    this.#forest = forest;
    this.#mostBytes = workers * MOST_BYTES_PER_WORKER;
    this.#onIdle = onIdle;
  }

  add(computation: Computation, signal: AbortSignal): Promise<Computed> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ computation, signal, since: performance.now(), resolve, reject });
      // Those that one message brought go together.
      if (this.#running.size < MOST_RUNNING) queueMicrotask(() => this.#start());
    });
  }

  #start(): void {
    if (this.#waiting.length === 0 || this.#running.size === MOST_RUNNING) return;
    // A small batch beside a large one would only read the trees once more.
    const [running = []] = this.#running;
    if (this.#waiting.length < running.length) return;
    let bytes = 0;
    const beyond = this.#waiting.findIndex((member) => {
      bytes += bytesOf(member);
      return bytes > this.#mostBytes;
    });
    const batch = this.#waiting.splice(0, beyond < 0 ? this.#waiting.length : Math.max(beyond, 1));
    this.#running.add(batch);
    void this.#run(batch).then(() => {
      this.#running.delete(batch);
      this.#start();
      if (this.#running.size === 0) this.#onIdle();
    });
  }

  /** A batch that fails is halved until each failure is one request's own. */
  async #run(given: readonly Member[]): Promise<void> {
    for (const { signal, reject } of given) if (signal.aborted) reject(signal.reason);
    const members = given.filter(({ signal }) => !signal.aborted);
    const [first] = members;
    if (first === undefined) return;
    const start = performance.now();
    try {
      const results =
        members.length > 1
          ? await this.#together(members)
          : [(await compute(this.#forest, first.computation, { signal: first.signal })).result];
      for (const [place, { resolve, since }] of members.entries())
        resolve({ result: results[place], warnings: [], queuedSeconds: (start - since) / 1000 });
    } catch (error) {
      if (members.length === 1) return first.reject(error);
      const half = members.length >> 1;
      await Promise.all([this.#run(members.slice(0, half)), this.#run(members.slice(half))]);
    }
  }

  async #together(members: readonly Member[]): Promise<RowsResult[]> {
    const leases = new Leases();
    try {
      const { computation } = members[0]!;
      const input = stack(
        members.map((member) => member.computation.input),
        leases,
      );
      const into = leases.bytes(totalBytes(members) - input.data.byteLength);
      const { result } = await compute(
        this.#forest,
        { ...computation, input: { ...computation.input, ...input }, into },
        { signal: signalOfAll(members) },
      );
      const whole = result as RowsResult;
      let row = 0;
      return members.map(({ computation: { input, into } }) => {
        const { data, shape } = sliceRows(whole, row, row + rowCount(input));
        row += rowCount(input);
        copyBytes(data, into!);
        return { ...whole, data: viewAs(dtypeOf(data), into!.buffer, into!.byteOffset, data.length), shape };
      });
    } finally {
      leases.release();
    }
  }
}

function stack(parts: readonly Matrix[], leases: Leases): Matrix {
  const { data, shape } = parts[0]!;
  const memory = leases.bytes(parts.reduce((bytes, part) => bytes + part.data.byteLength, 0));
  let [at, rows] = [0, 0];
  for (const part of parts) {
    copyBytes(part.data, memory, at);
    at += part.data.byteLength;
    rows += rowCount(part);
  }
  return {
    data: viewAs(dtypeOf(data), memory.buffer, 0, at / data.BYTES_PER_ELEMENT),
    shape: [rows, ...shape.slice(1)],
  };
}
