/** The library's face: a forest, and the ways to get one. */
import { type Batched, batchesOf, readAhead } from '../data/batches.js';
import { type Matrix, type MatrixInput, rowCount, toMatrix } from '../data/matrix.js';
import type { Schema } from '../data/schema.js';
import type { Executor } from '../engine/executor.js';
import { defaultPool } from '../engine/pool.js';
import { EforestError, shown } from '../errors.js';
import { saveModel } from '../model/file.js';
import type { Model } from '../model/model.js';
import { type Context, contextOf, type WorkOptions } from './context.js';
import { decodeBatch, type Value } from './decode.js';
import { type Codes, encodeBatch } from './encode.js';
import { type EvaluateOptions, type Evaluation, evaluateBatches } from './evaluate.js';
import { type Info, infoOf } from './info.js';
import { type LoadOptions, loadModel } from './load.js';
import { Prepared } from './prepared.js';
import { Surprises } from './surprises.js';
import { type TrainOptions, trainModel } from './train.js';

export interface DecodeOptions extends WorkOptions {
  /** How to pick a point of each box. `auto` by default. */
  value?: Value | undefined;
  /** That of the model which made the codes. Another than this model's is refused. */
  fingerprint?: string | undefined;
}

async function* matricesOf(rows: Batched<MatrixInput>): AsyncGenerator<Matrix> {
  for await (const batch of readAhead(batchesOf(rows))) yield toMatrix(batch);
}

export class Forest {
  readonly info: Info;
  readonly #prepared: Prepared;
  readonly #pool: Executor;

  /** @internal Forests come from `train` and `load`. */
  constructor(model: Model, pool: Executor) {
    this.info = infoOf(model);
    this.#prepared = new Prepared(model);
    this.#pool = pool;
  }

  get schema(): Schema {
    return this.info.schema;
  }

  /** Gives each row's leaf in each tree. */
  async encode(rows: MatrixInput, options: WorkOptions = {}): Promise<Codes> {
    const context = this.#context(options);
    const surprises = new Surprises(this.#prepared.model);
    const codes = await encodeBatch(this.#prepared, toMatrix(rows), surprises, context);
    surprises.report(context.onWarning);
    return codes;
  }

  /** Gives a point of each code's box, in the type and shape that was trained on. */
  async decode(codes: MatrixInput, options: DecodeOptions = {}): Promise<Matrix> {
    this.#checkFingerprint(options);
    return decodeBatch(
      this.#prepared,
      toMatrix(codes),
      { value: options.value, firstRow: 0 },
      this.#context(options),
    );
  }

  /** Encodes a stream. Errors count rows from its start, and warnings come once, at its end. */
  encodeBatches(batches: AsyncIterable<MatrixInput>, options: WorkOptions = {}): AsyncGenerator<Codes> {
    return readAhead(this.#encodeAll(batches, this.#context(options)));
  }

  /** Decodes a stream. Errors count rows from its start. */
  decodeBatches(batches: AsyncIterable<MatrixInput>, options: DecodeOptions = {}): AsyncGenerator<Matrix> {
    return readAhead(this.#decodeAll(batches, options));
  }

  /** Encodes and decodes rows, or a stream of them, and measures the error. */
  async evaluate(rows: Batched<MatrixInput>, options: EvaluateOptions = {}): Promise<Evaluation> {
    return evaluateBatches(this.#prepared, matricesOf(rows), options, this.#context(options));
  }

  /** The file appears whole or not at all. */
  async save(path: string): Promise<void> {
    await saveModel(path, this.#prepared.model);
  }

  async *#encodeAll(batches: AsyncIterable<MatrixInput>, context: Context): AsyncGenerator<Codes> {
    const surprises = new Surprises(this.#prepared.model);
    for await (const batch of matricesOf(batches))
      yield encodeBatch(this.#prepared, batch, surprises, context);
    surprises.report(context.onWarning);
  }

  async *#decodeAll(batches: AsyncIterable<MatrixInput>, options: DecodeOptions): AsyncGenerator<Matrix> {
    this.#checkFingerprint(options);
    let firstRow = 0;
    for await (const batch of matricesOf(batches)) {
      yield decodeBatch(this.#prepared, batch, { value: options.value, firstRow }, this.#context(options));
      firstRow += rowCount(batch);
    }
  }

  #checkFingerprint({ fingerprint }: DecodeOptions): void {
    const own = this.#prepared.model.fingerprint;
    if (fingerprint === undefined || fingerprint === own) return;
    throw new EforestError(
      'WRONG_MODEL',
      `The codes were made by the model with fingerprint ${shown(fingerprint)}, but this one has "${own}".`,
    );
  }

  #context(options: WorkOptions): Context {
    return contextOf(options, () => this.#pool);
  }
}

/** Grows a forest on rows. It keeps the pool that it was trained on for later calls. */
export async function train(rows: MatrixInput, options: TrainOptions = {}): Promise<Forest> {
  const context = contextOf(options, defaultPool);
  return new Forest(await trainModel(rows, options, context), context.pool);
}

/** Opens a model file, and checks all of it. */
export async function load(path: string, options: LoadOptions = {}): Promise<Forest> {
  const context = contextOf(options, defaultPool);
  return new Forest(await loadModel(path, options, context), context.pool);
}
