/** Posts jobs to a pool's workers, and settles each once no worker is in it any more. */
import { randomUUID } from 'node:crypto';
import { BroadcastChannel } from 'node:worker_threads';
import { EforestError } from '../errors.js';
import { onAbort } from '../runtime/signals.js';
import { Attachments } from './attachments.js';
import type { RunOptions } from './executor.js';
import { Job } from './job.js';
import { FAN_OUT, type JobNotice, type Notice, POOL, type Report, type WorkerSetup } from './protocol.js';
import type { Range } from './ranges.js';
import { Threads } from './threads.js';

/** Another thread is started for each so many nanoseconds of work, which is about what starting one takes. */
const THREAD_COST = 40e6;
/** Workers collect their garbage after this much shared memory for each of them, and when idle. */
const GARBAGE_BYTES = { each: 2 ** 25, whenIdle: 2 ** 22 };
const IDLE_MS = 500;
const POLL_MS = 1;

interface Open {
  job: Job;
  /** Held here, since its attached values must not be collected while it runs. */
  input: unknown;
  settle(): void;
}

export class Scheduler {
  readonly #workers: number;
  readonly #channel = new BroadcastChannel(`eforest ${randomUUID()}`);
  readonly #counters: Int32Array;
  readonly #threads: Threads;
  readonly #open = new Map<number, Open>();
  readonly #idle = setTimeout(() => this.#onIdle(), IDLE_MS).unref();
  readonly #attachments = new Attachments(() => this.#idle.refresh());
  #serial = 0;
  #collections = 0;
  #lastId = 0;
  #costSoFar = 0;
  #isClosed = false;

  constructor(workers: number, setup: Pick<WorkerSetup, 'isa' | 'lowPriority'>) {
    this.#workers = workers;
    this.#channel.unref();
    this.#counters = new Int32Array(
      new SharedArrayBuffer((POOL.workers + workers) * Int32Array.BYTES_PER_ELEMENT),
    );
    this.#threads = new Threads(
      workers,
      { ...setup, channel: this.#channel.name, counters: this.#counters },
      {
        catchUp: () =>
          this.#noticeOf(
            this.#attachments.all(),
            [...this.#open.values()].map(({ job }) => job.notice),
          ),
        onReport: (report) => this.#take(report),
        onDeath: (job) => this.#replaceWorker(job),
        onCannotStart: (error) => void this.#failAll(error),
      },
    );
  }

  run(
    task: string,
    input: unknown,
    tiles: readonly Range[],
    { signal, onProgress, cost }: RunOptions,
  ): Promise<unknown[]> {
    // Ids fit the counters, and are never 0.
    const id = (this.#lastId % (2 ** 31 - 1)) + 1;
    this.#lastId = id;
    const job = new Job({ id, task, ...this.#attachments.pack(input) }, tiles, onProgress);
    return new Promise((resolve, reject) => {
      const stopListening = signal && onAbort(signal, () => this.#stop(id, signal.reason));
      const settle = (): void => {
        stopListening?.();
        if (job.failure) reject(job.failure.error);
        else resolve(job.results);
      };
      this.#open.set(id, { job, input, settle });
      this.#channel.ref();
      this.#broadcast(
        [job.notice],
        this.#attachments.garbageBytes > GARBAGE_BYTES.each * this.#threads.count,
      );
      this.#costSoFar += cost ?? tiles.length * THREAD_COST;
      this.#startThreads();
    });
  }

  async close(error: unknown): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#idle);
    await this.#failAll(error);
    this.#channel.close();
  }

  #startThreads(): void {
    if (this.#threads.count === this.#workers) return;
    const tiles = [...this.#open.values()].reduce(
      (sum, { job }) => sum + (job.failure ? 0 : job.tilesLeft),
      0,
    );
    this.#threads.growTo(Math.min(this.#workers, tiles, Math.floor(this.#costSoFar / THREAD_COST) || 1));
  }

  #noticeOf(changes: Pick<Notice, 'attach' | 'detach'>, jobs: JobNotice[]): Notice {
    return { serial: this.#serial, ...changes, jobs, collections: this.#collections };
  }

  #broadcast(jobs: JobNotice[], collects: boolean): void {
    this.#serial++;
    if (collects) [this.#collections, this.#attachments.garbageBytes] = [this.#collections + 1, 0];
    this.#channel.postMessage(this.#noticeOf(this.#attachments.takeChanges(), jobs));
    Atomics.add(this.#counters, POOL.notices, 1);
    Atomics.notify(
      this.#counters,
      POOL.notices,
      collects ? undefined : Math.min(jobs[0]!.tiles.length / 2, FAN_OUT),
    );
  }

  #onIdle(): void {
    if (!this.#isClosed && this.#open.size === 0 && this.#attachments.garbageBytes > GARBAGE_BYTES.whenIdle)
      this.#broadcast([], true);
  }

  #take(report: Report): void {
    const job = this.#open.get(report.job)?.job;
    if (job === undefined) return;
    job.take(report);
    job.showProgress();
    this.#settleIfOver(report.job);
  }

  #stop(id: number, error: unknown): void {
    this.#open.get(id)?.job.stop(error);
    this.#settleIfOver(id);
  }

  /** Once a job has settled, its memory may be reused. So a failed one waits for its running tiles. */
  #settleIfOver(id: number): void {
    const open = this.#open.get(id);
    if (open === undefined || (!open.job.failure && open.job.tilesLeft > 0)) return;
    if (open.job.failure && this.#threads.isAnyIn(id))
      return void setTimeout(() => this.#settleIfOver(id), POLL_MS);
    const others = new Set<number>();
    this.#threads.drain((report) => {
      this.#open.get(report.job)?.job.take(report);
      others.add(report.job);
    });
    this.#open.delete(id);
    open.job.showProgress();
    open.settle();
    if (this.#open.size === 0 && !this.#isClosed) {
      this.#channel.unref();
      this.#idle.refresh();
    }
    for (const job of others) this.#take({ job });
  }

  #replaceWorker(job: number): void {
    this.#stop(
      job,
      new EforestError('INTERNAL', 'A worker thread died during the work. It may have run out of memory.'),
    );
    // It may have been woken for a job, or have been about to wake others.
    Atomics.notify(this.#counters, POOL.notices);
    this.#startThreads();
  }

  async #failAll(error: unknown): Promise<void> {
    for (const { job } of this.#open.values()) job.stop(error);
    const failed = [...this.#open.keys()];
    await this.#threads.stop();
    for (const id of failed) this.#settleIfOver(id);
    if (!this.#isClosed) this.#startThreads();
  }
}
