/** Checks of where a command writes, made before it does any work. */
import { type BigIntStats, fstat } from 'node:fs';
import { access, constants, realpath, stat } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { promisify } from 'node:util';
import { isImageName } from '../data/images/frame.js';
import { listParts } from '../data/io/parts.js';
import { listFolder } from '../data/rows/folder.js';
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

/** A folder's parts, or else its images. */
async function filesReadFrom(folder: string): Promise<string[]> {
  const parts = await listParts(folder, undefined);
  if (parts.length > 0) return parts.map(({ path }) => path);
  return ((await listFolder(folder)) ?? []).filter(isImageName).map((name) => join(folder, name));
}

async function isAmong(inputs: readonly string[], output: string): Promise<boolean> {
  const target = await identityOf(output, 'output');
  if (target === undefined) return false;
  // A folder that cannot be listed is left for its reader to report.
  const inFolders = await Promise.all(inputs.map((input) => filesReadFrom(input).catch(() => [])));
  const extension = extname(await realpath(output).catch(() => output));
  const files = [...inputs, ...inFolders.flat().filter((file) => extname(file) === extension)];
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
