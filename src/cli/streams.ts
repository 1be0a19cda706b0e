/** How commands work through files, a batch at a time. */
import { readFile, stat, writeFile } from 'node:fs/promises';
import { naming, STANDARD_STREAM, writeWhole } from '../data/files.js';
import { type Matrix, rowCount } from '../data/matrix.js';
import { type ReadOptions, readBatches } from '../data/read.js';
import { EforestError } from '../errors.js';
import type { Info } from '../forest/info.js';
import { Meter } from './terminal.js';

const BATCH_BYTES_PER_WORKER = 2 ** 23;
const MOST_BATCH_BYTES = 2 ** 29;

/** Reads files in batches that keep every worker busy, and shows how far it has come. */
export class Feed {
  rows = 0;
  readonly meter = new Meter('row');
  readonly #batchRows: number;

  constructor(info: Info, workers: number) {
    const bytes = Math.min(BATCH_BYTES_PER_WORKER * workers, MOST_BATCH_BYTES);
    this.#batchRows = Math.ceil(bytes / Math.max(info.rowBytes, info.codeBytes));
  }

  async *read(paths: readonly string[], options: ReadOptions): AsyncGenerator<Matrix> {
    let share: number | undefined;
    const onProgress = ({ done, total }: { done: number; total: number }): void => {
      share = done / total;
    };
    for await (const batch of readBatches(paths, { ...options, batchRows: this.#batchRows, onProgress })) {
      yield batch;
      this.rows += rowCount(batch);
      this.meter.show(this.rows, share);
    }
  }
}

export async function refuseToOverwrite(output: string, inputs: readonly string[]): Promise<void> {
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
