/** What the cases share: data, baselines, the models that several cases need, and every finished trial. */

import { type Matrix, rowCount, widthOf } from '../../src/data/rows/matrix.js';
import { createPool, type Pool } from '../../src/index.js';
import { say } from '../../src/terminal/output.js';
import { firstRows } from '../data.js';
import { once, type Settings } from '../suite.js';
import { type DataSet, openData } from './data/data-sets.js';
import {
  type Baseline,
  NETWORK_SHRINK,
  type NetworkTraining,
  networks,
  pca,
  startBaseline,
} from './methods/baselines.js';
import { classic, compact, type Forests } from './methods/forests.js';
import type { Code, Method, Model } from './methods/method.js';
import { PICTURE_ROWS } from './pictures.js';

/** One method and one way to decode, on one data set's test rows. */
export interface Trial {
  method: Method;
  variant: string;
  codeBytes: number;
  trainSeconds: number;
  encodeSeconds: number;
  decodeSeconds: number;
  error: number;
  /** The first decoded rows, for pictures. */
  sample: Matrix;
}

const ALL = Number.POSITIVE_INFINITY;
const SIZES = {
  full: { trainingRows: ALL, testRows: ALL, words: 5000, trees: [500, 1000], repairedRows: 500 },
  quick: { trainingRows: 2000, testRows: 200, words: 1000, trees: [100, 200], repairedRows: 40 },
} as const;

/** Of the suite's minutes, for each of the four networks that most cases use. */
const NETWORK_SHARE = 0.08;
const WARM_UP_ROWS = 64;

export const bytesOfCode = (code: Code): number =>
  code.reduce((bytes, part) => bytes + part.data.byteLength / rowCount(part), 0);

function remembered<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key)!;
}

export class TrialRunner {
  readonly sizes: (typeof SIZES)[keyof typeof SIZES];
  readonly data: ReturnType<typeof openData>;
  readonly pool: Pool;
  readonly networkSeconds: number;
  readonly linear = once(() => this.#start('PCA', 'sklearn', 'pca.py'));
  readonly torch = once(() => this.#start('The networks', 'torch', 'networks.py'));
  readonly faiss = once(() => this.#start('The quantisers', 'faiss', 'quantisers.py'));
  readonly #started: Baseline[] = [];
  readonly #models = new Map<string, Promise<Model>>();
  readonly #trials = new Map<string, Promise<Trial[]>>();

  constructor(folder: string, { quick, workers, minutes }: Settings) {
    this.sizes = SIZES[quick ? 'quick' : 'full'];
    this.data = openData(folder, this.sizes);
    this.pool = createPool({ workers });
    this.networkSeconds = 60 * minutes * NETWORK_SHARE;
  }

  /** The default trees and the paper's, on which damage and reuse are tried. */
  get standard(): Method<Forests>[] {
    return [
      classic(this.pool, 'oblivious', this.sizes.trees[0]),
      classic(this.pool, 'random', this.sizes.trees[0]),
    ];
  }

  /** The compact forest whose code is as large as the networks'. */
  compactFor(data: DataSet): Method<Forests> {
    return compact(this.pool, widthOf(data.training) / NETWORK_SHRINK);
  }

  async networks(training: Partial<NetworkTraining> = {}): Promise<Method[]> {
    return networks(await this.torch(), { seconds: this.networkSeconds, ...training });
  }

  async gpuNetworks(): Promise<Method[]> {
    const { gpu } = await this.torch();
    return gpu ? this.networks({ gpu }) : [];
  }

  /** The standard forests, then one method of each other family, all with codes of one size. */
  async equalSized(data: DataSet, training: Partial<NetworkTraining> = {}): Promise<Method[]> {
    return [
      ...this.standard,
      this.compactFor(data),
      ...pca(await this.linear(), widthOf(data.training) / NETWORK_SHRINK, '8-bit'),
      ...(await this.networks(training)),
    ];
  }

  /** The baselines' versions, or why they are skipped. */
  async note(): Promise<string> {
    return `${(await this.torch()).note} ${(await this.linear()).note}`;
  }

  /** Only the forests of `equalSized` are held on to. Any other is garbage once its caller is done. */
  model<Trained extends Model>(method: Method<Trained>, data: DataSet): Promise<Trained> {
    const isShared = [...this.standard, this.compactFor(data)].some(({ name }) => name === method.name);
    if (!isShared) return method.train(data);
    return remembered(this.#models, `${data.name}: ${method.name}`, () =>
      method.train(data),
    ) as Promise<Trained>;
  }

  /** Frees the forests of a data set that no other case uses. */
  forget(data: DataSet): void {
    for (const key of this.#models.keys()) if (key.startsWith(`${data.name}: `)) this.#models.delete(key);
  }

  async trials(methods: readonly Method[], data: DataSet): Promise<Trial[]> {
    const trials: Trial[] = [];
    for (const method of methods) {
      const key = `${data.name}: ${method.name}`;
      if (!this.#trials.has(key)) say(`  ${key}`);
      trials.push(...(await remembered(this.#trials, key, () => this.#try(method, data))));
    }
    return trials;
  }

  async close(): Promise<void> {
    for (const { python } of this.#started) python?.stop();
    await this.pool.close();
  }

  async #start(
    ...call: [what: string, library: 'sklearn' | 'torch' | 'faiss', script: string]
  ): Promise<Baseline> {
    const baseline = await startBaseline(...call, this.pool.workers);
    this.#started.push(baseline);
    return baseline;
  }

  async #try(method: Method, data: DataSet): Promise<Trial[]> {
    const model = await this.model(method, data);
    // The first calls make tables and buffers that later ones find ready.
    const few = await model.encode(firstRows(data.test, WARM_UP_ROWS));
    await model.decode(few.result, method.variants.at(-1)!);
    const code = await model.encode(data.test);
    const trials: Trial[] = [];
    for (const variant of method.variants) {
      const { result, seconds } = await model.decode(code.result, variant);
      const { data: pixels, shape } = firstRows(result, PICTURE_ROWS);
      trials.push({
        method,
        variant,
        codeBytes: bytesOfCode(code.result),
        trainSeconds: model.trainSeconds,
        encodeSeconds: code.seconds,
        decodeSeconds: seconds,
        error: data.errorOf(data.test, result),
        // A copy, since a view would keep all the decoded rows alive.
        sample: { data: pixels.slice(), shape },
      });
    }
    return trials;
  }
}
