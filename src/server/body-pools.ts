/** The threads that keep large bodies off the main one. */
import { Piscina } from 'piscina';
import { EforestError } from '../errors.js';
import type { BodyJobs, Outcome } from './body-worker.js';

/** Bodies above this have threads of their own, so that those of a few megabytes do not wait behind them. */
const HUGE_BYTES = 2 ** 23;
/** A thread that ends gives back all that it has seen. */
const IDLE_MS = { large: 10_000, huge: 1000 };

type Size = keyof typeof IDLE_MS;

export class BodyPools {
  readonly #most: Record<Size, number>;
  #pools: Partial<Record<Size, Piscina>> = {};

  /** Parsing a huge body takes about ten times its size, so few do that at once. */
  constructor(workers: number) {
    this.#most = { large: workers, huge: Math.ceil(workers / 4) };
  }

  async run<Name extends keyof BodyJobs>(
    name: Name,
    call: Parameters<BodyJobs[Name]>[0],
    { bytes, signal, transfer }: { bytes: number; signal: AbortSignal; transfer?: ArrayBuffer },
  ): Promise<Awaited<ReturnType<BodyJobs[Name]>>> {
    const outcome: Outcome<Awaited<ReturnType<BodyJobs[Name]>>> = await this.#pool(
      bytes > HUGE_BYTES ? 'huge' : 'large',
    ).run({ name, call }, { signal, transferList: transfer ? [transfer] : [] });
    if ('refusal' in outcome) throw new EforestError(outcome.refusal.code, outcome.refusal.message);
    return outcome.value;
  }

  /** Lets the present threads finish and end. Later jobs get new ones. */
  async retire(): Promise<void> {
    const pools = Object.values(this.#pools);
    this.#pools = {};
    await Promise.all(pools.map((pool) => pool.close()));
  }

  #pool(size: Size): Piscina {
    this.#pools[size] ??= new Piscina({
      filename: new URL('body-worker.js', import.meta.url).href,
      minThreads: 0,
      maxThreads: this.#most[size],
      idleTimeout: IDLE_MS[size],
      closeTimeout: 2 ** 31 - 1,
      recordTiming: false,
      execArgv: [],
    }).on('error', () => {}); // The job that a dying thread was doing fails, and a new thread takes the next.
    return this.#pools[size];
  }
}
