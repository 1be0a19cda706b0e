/** How commands work through files, a batch at a time. */
import { access, constants, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type ReadOptions, readBatches } from '../data/io/io.js';
import { readAhead } from '../data/rows/batches.js';
import { type Matrix, rowCount } from '../data/rows/matrix.js';
import { EforestError } from '../errors.js';
import type { Context } from '../forest/context.js';
import { type Forest, load } from '../forest/forest.js';
import type { Info } from '../forest/info.js';
import { naming, STANDARD_STREAM, writeWhole } from '../runtime/files.js';
import { duration, Meter, say } from '../terminal/output.js';
import { counted } from '../wording.js';
import { type ModelFlags, workOptions } from './options.js';
import { type RowsFlags, readOptions } from './table-options.js';

const BATCH_BYTES_PER_WORKER = 2 ** 23;
const MOST_BATCH_BYTES = 2 ** 29;

type Flags = ModelFlags & RowsFlags & { output?: string | undefined };

/** A model, and files read for it in batches that keep every worker busy. */
export class FileJob {
  readonly forest: Forest;
  readonly work: Context;
  readonly #paths: readonly string[];
  readonly #flags: Flags;
  readonly #meter = new Meter('row');
  #rows = 0;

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
    work = workOptions(flags),
  ): Promise<FileJob> {
    await refuseToOverwrite(flags.output ?? STANDARD_STREAM, [model, ...paths]);
    return new FileJob(await load(model, { ...work, salvage: flags.salvage }), work, paths, flags);
  }

  /** `resultBytes` is about what the work makes of one row, where that is more than its code. */
  rows(resultBytes = 0): AsyncGenerator<Matrix> {
    return this.#read({ schema: this.forest.schema }, resultBytes);
  }

  codes(resultBytes = 0): AsyncGenerator<Matrix> {
    return this.#read({ codes: true }, resultBytes);
  }

  /** Says what was done, unless the result itself went to the terminal or a pipe. */
  conclude(verb: string, detail = ''): void {
    if (this.#flags.output === STANDARD_STREAM) return;
    say(`${verb} ${counted(this.#rows, 'row')}${detail} in ${duration(this.#meter.seconds)}.`);
  }

  async *#read(options: ReadOptions, resultBytes: number): AsyncGenerator<Matrix> {
    const { rowBytes, codeBytes } = this.forest.info;
    const bytes = Math.min(BATCH_BYTES_PER_WORKER * this.work.pool.workers, MOST_BATCH_BYTES);
    let share: number | undefined;
    const batches = readBatches(this.#paths, {
      ...readOptions(this.#flags),
      ...options,
      batchRows: Math.ceil(bytes / Math.max(rowBytes, codeBytes, resultBytes)),
      pool: this.work.pool,
      onWarning: this.work.onWarning,
      onProgress({ done, total }) {
        share = done / total;
      },
    });
    for await (const batch of readAhead(batches)) {
      yield batch;
      this.#rows += rowCount(batch);
      this.#meter.show(this.#rows, share);
    }
  }
}

async function refuseToOverwrite(output: string, inputs: readonly string[]): Promise<void> {
  const identify = (path: string): Promise<string | undefined> =>
    stat(path, { bigint: true }).then(
      ({ dev, ino }) => `${dev}:${ino}`,
      () => undefined,
    );
  const target = output === STANDARD_STREAM ? undefined : await identify(output);
  if (target !== undefined && (await Promise.all(inputs.map(identify))).includes(target)) {
    throw new EforestError('BAD_OPTION', `${output} is also an input, which writing it would destroy.`);
  }
}

/** Better to learn that a model cannot be saved now than after the work. */
export async function checkModelPath(output: string, inputs: readonly string[]): Promise<void> {
  await refuseToOverwrite(output, inputs);
  await access(dirname(output), constants.W_OK).catch((error) => {
    throw naming(dirname(output), error);
  });
}

/** FILE.json, beside a file of codes, says which model made them. */
export async function writeSidecar(
  codesPath: string,
  { fingerprint, trees, codeType, lost }: Info,
): Promise<void> {
  const text = `${JSON.stringify({ fingerprint, trees, codeType, lost }, null, 2)}\n`;
  await writeWhole(`${codesPath}.json`, (file) => writeFile(file, text));
}

export async function fingerprintBeside(codesPath: string): Promise<string | undefined> {
  if (codesPath === STANDARD_STREAM) return undefined;
  const path = `${codesPath}.json`;
  try {
    const { fingerprint } = JSON.parse(new TextDecoder().decode(await readFile(path)));
    return fingerprint;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw naming(
      path,
      code ? error : new EforestError('BAD_FORMAT', 'It is not the JSON that encode writes. Remove it.'),
    );
  }
}
