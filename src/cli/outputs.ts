/** Checks of where a command writes, made before it does any work. */
import { type BigIntStats, fstat } from 'node:fs';
import { access, constants, readdir, realpath, stat } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { promisify } from 'node:util';
import { imageFormatOf } from '../data/images/frame.js';
import { EforestError } from '../errors.js';
import { naming, STANDARD_STREAM } from '../runtime/files.js';

const DESCRIPTORS = { input: 0, output: 1 };

/** A model is never streamed, so `-` is a file of that name. */
export const modelPath = (path: string): string => (path === STANDARD_STREAM ? `./${path}` : path);

/** The same under every name and link of a file. Pipes and terminals, which hold nothing to lose, have none. */
async function identityOf(path: string, side: keyof typeof DESCRIPTORS): Promise<string | undefined> {
  const asking: Promise<BigIntStats> =
    path === STANDARD_STREAM
      ? promisify(fstat)(DESCRIPTORS[side], { bigint: true })
      : stat(path, { bigint: true });
  const stats = await asking.catch(() => undefined);
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}

/** Those of one extension among the files that are read from a folder: its images, or else its parts. */
async function filesReadFrom(folder: string, extension: string): Promise<string[]> {
  const isImage = imageFormatOf(extension) !== undefined;
  if (!isImage && !/^\.(?:parquet|pq|arrow|feather|csv|tsv|gz)$/i.test(extension)) return [];
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  if (!isImage && names.some((name) => imageFormatOf(extname(name)))) return [];
  if (!isImage && /sv|gz/.test(extension) && names.some((name) => name.endsWith('.parquet'))) return [];
  return names.filter((name) => extname(name) === extension).map((name) => join(folder, name));
}

async function isAmong(inputs: readonly string[], output: string): Promise<boolean> {
  const target = await identityOf(output, 'output');
  if (target === undefined) return false;
  const extension = extname(await realpath(output).catch(() => output));
  const inFolders = await Promise.all(inputs.map((input) => filesReadFrom(input, extension)));
  const files = [...inputs, ...inFolders.flat()];
  return (await Promise.all(files.map((file) => identityOf(file, 'input')))).includes(target);
}

/** No output may be an input. `-` is standard output among the outputs, and standard input among the inputs. */
export async function refuseToOverwrite(
  outputs: readonly string[],
  inputs: readonly string[],
): Promise<void> {
  for (const output of outputs) {
    if (!(await isAmong(inputs, output))) continue;
    const name = output === STANDARD_STREAM ? 'Standard output' : output;
    throw new EforestError('BAD_OPTION', `${name} is also an input, which writing it would destroy.`);
  }
}

/** Better to learn that a file cannot be saved now than after the work. */
export async function checkFolderOf(output: string): Promise<void> {
  await access(dirname(output), constants.W_OK).catch((error) => {
    throw naming(dirname(output), error);
  });
}

export async function checkModelPath(output: string, inputs: readonly string[]): Promise<void> {
  await refuseToOverwrite([modelPath(output)], inputs);
  await checkFolderOf(output);
}

/** Whether the reader of standard output has stopped early, as `head` does. */
export const isOutputClosed = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'EPIPE';
