/** One release's library, behind calls that take and give plain data. It uses the public API only. */
import { createHash } from 'node:crypto';
import type * as Eforest from '../../src/index.js';
import { now, type Timing } from '../measure.js';

/** How a forest is made. Its strings are paths. */
export type Recipe =
  | { rows: string; labels?: string; train: Eforest.TrainOptions }
  | { rows?: string; forest: string; missing?: number };

export type Work =
  { operation: 'train' | 'load' } | { operation: 'encode' | 'decode' | 'score' | 'rules'; rows: number };

/** For each kind of result, a hash of its bytes, or the code of the error that came in its place. */
export type Digests = Record<string, string>;

const VALUES = ['auto', 'mean', 'median', 'midpoint', 'min', 'max', 'refined'] as const;
/** Each call takes the next batch, since one batch over and over would find its paths in the cache. */
const MOST_BATCHES = 1000;
/** Short calls repeat for so long, or the wait for each message would cool the caches between them. */
const LEAST_RUN_SECONDS = 0.05;
/** Rules with paths are long, and repairs are slow. */
const FEW_ROWS = 24;

const quiet = { onWarning: (): void => {} };

const hashOf = (bytes: string | NodeJS.ArrayBufferView): string =>
  createHash('sha256').update(bytes).digest('hex');

/** JSON would turn NaN into null and -0 into 0, and a table into its records. */
function exactly(_: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return `${value.constructor.name} ${hashOf(value as Uint8Array)}`;
  return typeof value === 'number' ? hashOf(Float64Array.of(value)) : value;
}

function decodedParts(decoded: Eforest.Decoded): unknown[] {
  const { data, shape, ids, repairs } = decoded;
  return [data, shape, ids, repairs, 'records' in decoded && decoded.records()];
}

/** The first codes, with `change` made to every `step`th entry. */
function damaged(
  { data, shape: [, trees] }: Eforest.Codes,
  step: number,
  change: (leaf: number, tree: number) => number,
): Eforest.Matrix {
  const few = data.subarray(0, FEW_ROWS * trees!);
  return {
    data: few.map((leaf, at) => (at % step === 0 ? change(leaf, at % trees!) : leaf)),
    shape: [few.length / trees!, trees!],
  };
}

export class Library {
  readonly #eforest: typeof Eforest;
  readonly #options: typeof quiet & { pool: Eforest.Pool };
  #make!: () => Promise<Eforest.Forest>;
  #forest!: Eforest.Forest;
  #file!: string;
  #calls: (() => Promise<unknown>)[] = [];
  #next = 0;

  constructor(eforest: typeof Eforest, workers: number) {
    this.#eforest = eforest;
    this.#options = { ...quiet, pool: eforest.createPool({ workers }) };
  }

  /** Makes the forest that later calls work with, and saves it. */
  async make(recipe: Recipe, file: string): Promise<void> {
    const { read, train, importForest } = this.#eforest;
    if ('train' in recipe) {
      const rows = await read(recipe.rows, { ...quiet, target: recipe.train.target });
      const labels = recipe.labels === undefined ? undefined : await read(recipe.labels);
      this.#make = () => train(rows, { ...this.#options, ...recipe.train, labels });
    } else {
      const { rows, forest, missing } = recipe;
      const data =
        rows === undefined ? undefined : (schema: Eforest.Schema) => read(rows, { ...quiet, schema });
      this.#make = () => importForest(forest, { ...this.#options, data, missing });
    }
    await (await this.#make()).save(file);
    await this.open(file);
  }

  async open(file: string): Promise<void> {
    this.#file = file;
    this.#forest = await this.#eforest.load(file, this.#options);
  }

  /** Settles what `time` times. */
  async prepare(work: Work, testRows: string): Promise<void> {
    this.#next = 0;
    if (!('rows' in work)) {
      this.#calls = [
        work.operation === 'train' ? this.#make : () => this.#eforest.load(this.#file, this.#options),
      ];
      return;
    }
    const { operation, rows } = work;
    const forest = this.#forest;
    const reading = { ...quiet, schema: forest.schema, batchRows: rows };
    this.#calls = [];
    for await (const batch of this.#eforest.readBatches(testRows, reading)) {
      if (batch.shape[0] !== rows || this.#calls.length === MOST_BATCHES) break;
      const input =
        operation === 'decode' || operation === 'rules' ? await forest.encode(batch, quiet) : batch;
      this.#calls.push(() => forest[operation](input, quiet));
    }
    if (this.#calls.length === 0) throw new Error(`${testRows} gave no batch of ${rows} rows.`);
  }

  /** Its units are calls. */
  async time(): Promise<Timing> {
    const start = now();
    let units = 0;
    do {
      await this.#calls[this.#next++ % this.#calls.length]!();
      units++;
    } while (now() - start < LEAST_RUN_SECONDS);
    return { seconds: now() - start, units };
  }

  async digests(testRows: string): Promise<Digests> {
    const forest = this.#forest;
    const { lost, leaves, fingerprint } = forest.info;
    const rows = await this.#eforest.read(testRows, { ...quiet, schema: forest.schema });
    const codes = await forest.encode(rows, quiet);
    const withLost = damaged(codes, 3, () => lost);
    const withWrong = damaged(codes, 17, (leaf, tree) => (leaf + 1) % leaves[tree]!);
    const decode = async (input: Eforest.Matrix, options: Eforest.DecodeOptions) =>
      decodedParts(await forest.decode(input, { ...quiet, ...options }));
    const results: Record<string, () => Promise<unknown>> = {
      fingerprint: async () => fingerprint,
      codes: async () => codes,
      ...Object.fromEntries(VALUES.map((value) => [`rows by ${value}`, () => decode(codes, { value })])),
      'rows with lost entries': () => decode(withLost, {}),
      repairs: () => decode(withWrong, { repair: true }),
      rules: () => forest.rules(withLost, { ...quiet, paths: true }),
      scores: () => forest.score(rows, quiet),
    };
    const digests: Digests = {};
    for (const [name, result] of Object.entries(results)) {
      digests[name] = await result().then(
        (value) => hashOf(JSON.stringify(value, exactly)),
        (error) => `refused: ${error.code ?? error.message}`,
      );
    }
    return digests;
  }
}
