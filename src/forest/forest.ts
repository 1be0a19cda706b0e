/** The library's face: a forest, and the ways to get one. */

import { conformRows, type RowsInput } from '../data/infer/conform.js';
import { type Batched, type Batches, batchesOf, readAhead, untilAborted } from '../data/rows/batches.js';
import { type Matrix, type MatrixInput, rowCount, toMatrix } from '../data/rows/matrix.js';
import { checkRowShape, type Schema } from '../data/rows/schema.js';
import type { Table } from '../data/rows/table.js';
import type { Repair } from '../engine/tasks/repair.js';
import { EforestError, type Warning } from '../errors.js';
import { saveModel } from '../model/file/file.js';
import type { Model } from '../model/model.js';
import type { Executor } from '../pool/executor.js';
import { defaultPool } from '../pool/pool.js';
import { unlessAborted } from '../runtime/signals.js';
import { shown } from '../wording.js';
import { decodeBatch, resolveValue, type Value } from './codec/decode.js';
import { type Codes, encodeBatch, inspectBatch, inspectOnPool } from './codec/encode.js';
import { InputWarnings, type Purpose } from './codec/input-warnings.js';
import { checkRepairable, RepairFailures, repairBatch } from './codec/repair.js';
import {
  type BatchContext,
  type Context,
  contextOf,
  type RowsOptions,
  type WorkOptions,
  withLeases,
} from './context.js';
import { type EvaluateOptions, type Evaluation, evaluateBatches } from './evaluate/evaluate.js';
import { FillJob, type FillOptions } from './fill/fill.js';
import { type Info, infoOf } from './info.js';
import { type ImportOptions, importModel } from './open/import.js';
import { type LoadOptions, loadModel } from './open/load.js';
import { checkOptions } from './options.js';
import { PreparedModel } from './prepared-model.js';
import { gatherRules } from './rules/gather.js';
import { type Rule, type RuleBatch, ruleBatchOf } from './rules/rules.js';
import { allScores, checkScorable, type ScoredBatch, type Scores, scoreBatch } from './score/score.js';
import { RowIndex } from './similar/row-index.js';
import { type TrainOptions, trainModel } from './train/train.js';

/** For calls that take codes. */
export interface CodesOptions extends WorkOptions {
  /** That of the model which made the codes. Another than this model's is refused. */
  fingerprint?: string | undefined;
}

export interface DecodeOptions extends CodesOptions {
  /** How to pick a point of each box. `auto` by default. */
  value?: Value | undefined;
  /** Sets aside the entries that contradict the rest, in place of refusing their code. */
  repair?: boolean | undefined;
}

/** With `repair`, also what was done to each code that needed it. */
export type Decoded = (Matrix | Table) & { repairs?: Repair[] };

export interface RulesOptions extends CodesOptions {
  /** Also give each tree's own path. */
  paths?: boolean | undefined;
  /** @internal Rules that would take more than this as JSON are refused. For work on the calling thread. */
  mostBytes?: number | undefined;
}

type OnRows<Result> = (batch: Matrix, inputWarnings: InputWarnings, context: BatchContext) => Promise<Result>;
type OnCodes<Result> = (batch: Matrix, firstRow: number, context: BatchContext) => Promise<Result>;

type LastWord = () => Warning | undefined;

function warnOf(warning: Warning | undefined, { onWarning }: Context): void {
  if (warning) onWarning(warning);
}

/** One call's work on each batch, and what it has to say after the last. */
interface Operation<Batch, Result> {
  work(batch: Batch): Promise<Result>;
  finish(): void;
}

async function once<Batch, Result>(
  batch: Batch,
  { work, finish }: Operation<Batch, Result>,
): Promise<Result> {
  const result = await work(batch);
  finish();
  return result;
}

async function* overAll<Batch, Result>(
  batches: Batches<Batch>,
  { signal }: WorkOptions,
  { work, finish }: Operation<Batch, Result>,
): AsyncGenerator<Result> {
  for await (const batch of signal ? untilAborted(batches, signal) : batches) yield work(batch);
  finish();
}

/**
 * Each operation has a form for one batch and a form for a stream of them. In a stream, errors count
 * rows from its start, and warnings come once, at its end.
 */
export class Forest {
  readonly info: Info;
  readonly #prepared: PreparedModel;
  readonly #pool: Executor;
  readonly #running = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  /** @internal Forests come from `train`, `importForest` and `load`. */
  constructor(model: Model | PreparedModel, pool: Executor) {
    this.#prepared = model instanceof PreparedModel ? model : new PreparedModel(model);
    this.info = infoOf(this.#prepared.model);
    this.#pool = pool;
  }

  /** @internal */
  static preparedOf(forest: Forest): PreparedModel {
    return forest.#prepared;
  }

  get schema(): Schema {
    return this.info.schema;
  }

  /** Gives each row's leaf in each tree. */
  async encode(rows: RowsInput, options: RowsOptions = {}): Promise<Codes> {
    checkOptions('encode', options);
    return once(rows, this.#encoding(options));
  }

  async *encodeBatches(batches: Batches<RowsInput>, options: RowsOptions = {}): AsyncGenerator<Codes> {
    checkOptions('encode', options);
    yield* readAhead(overAll(batches, options, this.#encoding(options)));
  }

  /** @internal Refuses and warns as `encode` would, without walking the trees. */
  async inspect(rows: RowsInput, options: RowsOptions): Promise<void> {
    return once(
      rows,
      this.#onRows(options, 'encode', async (batch, warnings) =>
        inspectBatch(this.#prepared, batch, warnings),
      ),
    );
  }

  /** Gives a point of each code's box: a table, or a matrix of the type and shape that was trained on. */
  async decode(codes: MatrixInput, options: DecodeOptions = {}): Promise<Decoded> {
    checkOptions('decode', options);
    return once(codes, this.#decoding(options));
  }

  async *decodeBatches(batches: Batches<MatrixInput>, options: DecodeOptions = {}): AsyncGenerator<Decoded> {
    checkOptions('decode', options);
    yield* readAhead(overAll(batches, options, this.#decoding(options)));
  }

  /** Gives each code's box as a rule that people can read. */
  async rules(codes: MatrixInput, options: RulesOptions = {}): Promise<Rule[]> {
    checkOptions('rules', options);
    return once(codes, this.#ruling(options));
  }

  async *rulesBatches(batches: Batches<MatrixInput>, options: RulesOptions = {}): AsyncGenerator<Rule[]> {
    checkOptions('rules', options);
    yield* overAll(batches, options, this.#ruling(options));
  }

  /** @internal For a caller that makes the rules where it writes them. */
  pendingRules(batches: Batches<MatrixInput>, options: RulesOptions): AsyncGenerator<RuleBatch> {
    return overAll(
      batches,
      options,
      this.#onCodes(options, async (batch, firstRow) =>
        ruleBatchOf(this.#prepared, batch, options, firstRow),
      ),
    );
  }

  /** Tells how unusual each row is, and which columns make it so. */
  async score(rows: RowsInput, options: RowsOptions = {}): Promise<Scores> {
    checkOptions('score', options);
    return once(rows, this.#scoring(options, allScores));
  }

  async *scoreBatches(batches: Batches<RowsInput>, options: RowsOptions = {}): AsyncGenerator<Scores> {
    checkOptions('score', options);
    yield* readAhead(overAll(batches, options, this.#scoring(options, allScores)));
  }

  /** @internal For a caller that makes the objects where it writes them. */
  scoreArrays(
    batches: Batches<RowsInput>,
    options: RowsOptions,
  ): AsyncGenerator<ScoredBatch & Pick<Matrix, 'ids'>> {
    return readAhead(
      overAll(
        batches,
        options,
        this.#scoring(options, (scored, ids) => ({ ...scored, ids })),
      ),
    );
  }

  /** Gives the rows with their missing cells filled in, and every other cell as it was. */
  async fill(rows: RowsInput, options: FillOptions = {}): Promise<Matrix | Table> {
    checkOptions('fill', options);
    return once(rows, this.#filling(options));
  }

  async *fillBatches(batches: Batches<RowsInput>, options: FillOptions = {}): AsyncGenerator<Matrix | Table> {
    checkOptions('fill', options);
    yield* readAhead(overAll(batches, options, this.#filling(options)));
  }

  /** Prepares rows to be searched for those that are similar to others. */
  async index(rows: RowsInput, options: RowsOptions = {}): Promise<RowIndex> {
    checkOptions('index', options);
    return once(
      rows,
      this.#onRows(options, 'compare', async (batch, warnings, context) => {
        await inspectOnPool(this.#prepared, batch, warnings, context);
        return RowIndex.of(this.#prepared, batch, context);
      }),
    );
  }

  /** Encodes and decodes rows, or a stream of them, and measures the error. */
  async evaluate(rows: Batched<RowsInput>, options: EvaluateOptions & RowsOptions = {}): Promise<Evaluation> {
    checkOptions('evaluate', options);
    this.#checkOpen();
    return evaluateBatches(this.#prepared, options, (use) =>
      overAll(batchesOf(rows), options, this.#onRows(options, 'encode', use)),
    );
  }

  /** The file appears whole or not at all. */
  async save(path: string): Promise<void> {
    await this.#use(this.#context({}), async (context) => {
      const { model } = this.#prepared;
      const { predictors } = model.keptRows ? await this.#prepared.predicting(context) : model;
      await saveModel(path, { ...model, predictors });
    });
  }

  /** Waits for the batches that are under way, and gives the model's memory back. Later calls fail. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#running).then(() => this.#prepared.discard());
    return this.#closing;
  }

  #checkOpen(): void {
    if (this.#closing) throw new EforestError('FOREST_CLOSED', 'The forest is closed. Load it again.');
  }

  /** The batch counts as under way from the moment of the call, so that `close` waits for it. */
  async #use<Result>(context: Context, work: (context: BatchContext) => Promise<Result>): Promise<Result> {
    this.#checkOpen();
    const running = withLeases(context, work);
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  #encoding(options: RowsOptions): Operation<RowsInput, Codes> {
    return this.#onRows(options, 'encode', (...call) => encodeBatch(this.#prepared, ...call));
  }

  #scoring<Result>(
    options: RowsOptions,
    finish: (scored: ScoredBatch, ids: Matrix['ids']) => Result,
  ): Operation<RowsInput, Result> {
    checkScorable(this.#prepared.model, this.#context(options).onWarning);
    return this.#onRows(options, 'score', async (batch, ...call) =>
      finish(await scoreBatch(this.#prepared, batch, ...call), batch.ids),
    );
  }

  #filling(options: FillOptions): Operation<RowsInput, Matrix | Table> {
    const job = new FillJob(this.#prepared, options);
    return this.#onRows(
      { ...options, keepsAll: true },
      'compare',
      (...call) => job.fill(...call),
      () => job.finish(),
    );
  }

  #decoding(options: DecodeOptions): Operation<MatrixInput, Decoded> {
    const prepared = this.#prepared;
    const value = resolveValue(prepared.model, options.value);
    if (!options.repair)
      return this.#onCodes(options, (batch, firstRow, context) =>
        decodeBatch(prepared, batch, { value, firstRow }, context),
      );
    checkRepairable(prepared);
    const failures = new RepairFailures();
    const repairAndDecode: OnCodes<Decoded> = async (batch, firstRow, context) => {
      checkRowShape(batch, [prepared.sizes.trees], 'code');
      const { codes, repairs } = await repairBatch(prepared, batch, firstRow, context);
      failures.add(repairs);
      const rows = await decodeBatch(
        prepared,
        codes,
        { value, firstRow },
        { ...context, onProgress: undefined },
      );
      return Object.assign(rows, { repairs });
    };
    return this.#onCodes(options, repairAndDecode, () => failures.warning);
  }

  #ruling(options: RulesOptions): Operation<MatrixInput, Rule[]> {
    return this.#onCodes(options, (batch, firstRow, context) =>
      gatherRules(ruleBatchOf(this.#prepared, batch, options, firstRow), context),
    );
  }

  #onRows<Result>(
    options: RowsOptions & { keepsAll?: boolean },
    purpose: Purpose,
    use: OnRows<Result>,
    lastWord?: LastWord,
  ): Operation<RowsInput, Result> {
    const { model } = this.#prepared;
    const context = this.#context(options);
    const conforming = { ...options, onWarning: context.onWarning };
    const inputWarnings = new InputWarnings(model, purpose);
    return {
      work: (batch) => {
        const rows = conformRows(batch, model.schema, conforming);
        return this.#use(context, (leased) => use(rows, inputWarnings, leased));
      },
      finish() {
        inputWarnings.report(context.onWarning);
        warnOf(lastWord?.(), context);
      },
    };
  }

  #onCodes<Result>(
    options: CodesOptions,
    use: OnCodes<Result>,
    lastWord?: LastWord,
  ): Operation<MatrixInput, Result> {
    this.#checkFingerprint(options.fingerprint);
    const context = this.#context(options);
    let rows = 0;
    return {
      work: (given) => {
        const [batch, firstRow] = [toMatrix(given), rows];
        this.#checkFingerprint((given as Matrix).fingerprint);
        rows += rowCount(batch);
        return this.#use(context, (leased) => use(batch, firstRow, leased));
      },
      finish: () => warnOf(lastWord?.(), context),
    };
  }

  #checkFingerprint(given: string | undefined): void {
    const own = this.#prepared.model.fingerprint;
    if (given === undefined || given === own) return;
    throw new EforestError(
      'WRONG_MODEL',
      `The codes were made by the model with fingerprint ${shown(given)}, but this one has "${own}".`,
    );
  }

  #context(options: WorkOptions): Context {
    return contextOf(options, () => this.#pool);
  }
}

/** Grows a forest on rows. It keeps the pool that it was trained on for later calls. */
export async function train(rows: RowsInput, options: TrainOptions = {}): Promise<Forest> {
  checkOptions('train', options);
  const context = contextOf(options, defaultPool);
  return new Forest(await withLeases(context, (leased) => trainModel(rows, options, leased)), context.pool);
}

/** Reads the trees of XGBoost, LightGBM or scikit-learn. Codes are that library's own leaf numbers. */
export async function importForest(path: string, options: ImportOptions = {}): Promise<Forest> {
  checkOptions('importForest', options);
  const context = contextOf(options, defaultPool);
  return new Forest(await importModel(path, options, context), context.pool);
}

/** Opens a model file, and checks all of it. */
export async function load(path: string, options: LoadOptions = {}): Promise<Forest> {
  checkOptions('load', options);
  const context = contextOf(options, defaultPool);
  return new Forest(await unlessAborted(loadModel(path, options, context), options.signal), context.pool);
}
