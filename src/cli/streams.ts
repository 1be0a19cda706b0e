/** How commands work through files, a batch at a time. */
import { type ReadOptions, read, readBatches, writeBatches } from '../data/io/io.js';
import type { WriteOptions } from '../data/io/write.js';
import { type Batches, readAhead } from '../data/rows/batches.js';
import { type Matrix, rowCount } from '../data/rows/matrix.js';
import { warningOf } from '../errors.js';
import type { Context } from '../forest/context.js';
import { type Forest, load } from '../forest/forest.js';
import { watchFingerprint } from '../forest/open/codes.js';
import { STANDARD_STREAM } from '../runtime/files.js';
import { duration, Meter, say } from '../terminal/output.js';
import { counted } from '../wording.js';
import { type ModelFlags, type OutputFlags, workOptions } from './options.js';
import { modelPath, refuseToOverwrite } from './outputs.js';
import { type RowsFlags, readOptions } from './table-options.js';

const BATCH_BYTES_PER_WORKER = 2 ** 23;
const MOST_BATCH_BYTES = 2 ** 29;

/** About what a row's other cells take, on their way through. */
const KEPT_BYTES = 128;

type Flags = ModelFlags & RowsFlags & Partial<OutputFlags>;

interface Extras {
  /** What is read beside the model and the rows or codes, and so must not be written over. */
  inputs?: readonly string[];
  /** What is written beside the result. */
  outputs?: readonly string[];
  work?: Context;
}

/** A model, and files read for it in batches that keep every worker busy. */
export class FileJob {
  readonly forest: Forest;
  readonly work: Context;
  readonly #paths: readonly string[];
  readonly #flags: Flags;
  readonly #meter = new Meter('row');
  #rows = 0;
  /** Of the files' bytes, where that is known. */
  #share: number | undefined;

  private constructor(forest: Forest, work: Context, paths: readonly string[], flags: Flags) {
    this.forest = forest;
    this.work = work;
    this.#paths = paths;
    this.#flags = flags;
  }

  static async open(
    model: string,
    paths: readonly string[],
    flags: Flags,
    { inputs = [], outputs = [], work = workOptions(flags) }: Extras = {},
  ): Promise<FileJob> {
    await refuseToOverwrite(
      [flags.output ?? STANDARD_STREAM, ...outputs],
      [modelPath(model), ...paths, ...inputs],
    );
    return new FileJob(await load(model, { ...work, salvage: flags.salvage }), work, paths, flags);
  }

  /** `resultBytes` is about what the work makes of one row, where that is more than its code. */
  rows(resultBytes = 0): AsyncGenerator<Matrix> {
    return this.#read({ schema: this.forest.schema }, resultBytes);
  }

  /** With all the file's columns and cells as they are, so that they can be written again. */
  wholeRows(): AsyncGenerator<Matrix> {
    return this.#read(
      { schema: this.forest.schema, keepsAll: true },
      KEPT_BYTES + 2 * this.forest.info.rowBytes,
    );
  }

  /** Other files than the job's own, read alike but all at once. */
  allRows(paths: readonly string[]): Promise<Matrix> {
    return read(paths, { ...readOptions(this.#flags), schema: this.forest.schema, ...this.work });
  }

  /** Those of another model are refused, where their file or the one beside it tells. */
  async *codes(resultBytes = 0): AsyncGenerator<Matrix> {
    const { fingerprint, training } = this.forest.info;
    const options = { codes: true, fingerprint, onWarning: this.work.onWarning };
    const [reading, found] = await watchFingerprint(this.#paths, options);
    yield* this.#read(reading, resultBytes);
    if (found.fingerprint !== undefined || training.method !== 'compact') return;
    const reason =
      'The codes carry no fingerprint, and any bytes are a code of a compact model, so those of another would go unnoticed. ' +
      'Keep codes in Parquet or Arrow, or with the file that encode -o writes beside them.';
    this.work.onWarning(warningOf('NO_FINGERPRINT', reason));
  }

  write(batches: Parameters<typeof writeBatches>[1], options?: WriteOptions): Promise<void> {
    const { output, format } = this.#flags;
    return writeBatches(output!, batches, { ...options, format, ...this.work });
  }

  /** Says what was done, unless the result itself went to the terminal or a pipe. */
  conclude(verb: string, detail = ''): void {
    if (this.#flags.output === STANDARD_STREAM) return;
    say(`${verb} ${counted(this.#rows, 'row')}${detail} in ${duration(this.#meter.seconds)}.`);
  }

  batchRows(resultBytes: number): number {
    const { rowBytes, codeBytes } = this.forest.info;
    const bytes = Math.min(BATCH_BYTES_PER_WORKER * this.work.pool.workers, MOST_BATCH_BYTES);
    return Math.ceil(bytes / Math.max(rowBytes, codeBytes, resultBytes));
  }

  /** Counts the rows of each batch as done once the next is asked for. */
  async *counting(batches: Batches<Matrix>): AsyncGenerator<Matrix> {
    for await (const batch of batches) {
      yield batch;
      this.#rows += rowCount(batch);
      this.#meter.show(this.#rows, this.#share);
    }
  }

  #read(options: ReadOptions, resultBytes: number): AsyncGenerator<Matrix> {
    const batches = readBatches(this.#paths, {
      ...readOptions(this.#flags),
      ...options,
      batchRows: this.batchRows(resultBytes),
      pool: this.work.pool,
      onWarning: this.work.onWarning,
      onProgress: ({ done, total }) => {
        this.#share = done / total;
      },
    });
    return this.counting(readAhead(batches));
  }
}
