/** A peer that holds rows, grows trees on them and encodes with those. */
import { rowCount } from '../../src/data/rows/matrix.js';
import type { Matrix } from '../../src/index.js';
import { ensure } from '../jobs.js';
import type { Contender } from '../measure.js';
import { LIBRARIES, type Library, Python } from './peer.js';

interface Timed {
  seconds: number;
  processorSeconds: number;
  trees: number;
}

/** The slack is for the processor clock's coarse ticks. */
function ensureOneThread({ seconds, processorSeconds }: Timed): void {
  ensure(processorSeconds <= 1.25 * seconds + 0.05, 'the peer to work on one thread');
}

export class Peer extends Python {
  readonly name: string;
  /** The trees that are kept for encoding. */
  trees = 0;
  readonly #rowCounts = new Map<string, number>();

  constructor(library: Library) {
    super(library, 'peers/python/peer.py', 1);
    this.name = LIBRARIES[library];
  }

  async versions(): Promise<string> {
    const versions = await this.call<Record<string, string>>('versions', {});
    return Object.entries(versions)
      .map((entry) => entry.join(' '))
      .join(', ');
  }

  /** Rows with labels grow supervised trees. */
  async load(name: string, rows: Matrix, labels?: Matrix): Promise<void> {
    const path = await this.store(name, rows);
    await this.call('load', { name, path, labels: labels && (await this.store(`${name}-labels`, labels)) });
    this.#rowCounts.set(name, rowCount(rows));
  }

  /** Grows trees to encode with, untimed. */
  async prepare(name: string, trees: number, threads: number): Promise<void> {
    this.trees = (await this.call<Timed>('grow', { name, trees, threads })).trees;
  }

  /** Its units are trees. */
  growing(name: string, trees: number): Contender {
    return {
      warmUp: () => this.call('grow', { name, trees: 1 }),
      run: async () => {
        const reply = await this.call<Timed>('grow', { name, trees });
        ensureOneThread(reply);
        ensure(reply.trees === trees, `${trees} grown trees from ${this.name}`);
        return { seconds: reply.seconds, units: trees };
      },
    };
  }

  /** Each run takes the next batch. Its units are calls. */
  encoding(name: string, count: number): Contender {
    const batches = Math.floor(this.#rowCounts.get(name)! / count);
    let batch = 0;
    return {
      warmUp: () => this.call('apply', { name, first: 0, count: Math.min(count, 100) }),
      run: async () => {
        const first = (batch++ % batches) * count;
        const reply = await this.call<Timed & { rows: number }>('apply', { name, first, count });
        ensureOneThread(reply);
        ensure(reply.rows === count && reply.trees === this.trees, `a code for each row from ${this.name}`);
        return { seconds: reply.seconds, units: 1 };
      },
    };
  }
}
