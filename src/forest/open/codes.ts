/** Which model made stored codes. Their own file tells, or in a format that has no place for that, FILE.json beside it. */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { checkFingerprint } from '../../data/formats/typed/header.js';
import type { ReadOptions } from '../../data/io/io.js';
import { EforestError, emitWarning, type OnWarning, warningOf } from '../../errors.js';
import { naming, STANDARD_STREAM } from '../../runtime/files.js';
import { checkJson } from '../../runtime/parse-limits.js';

/** A longer file is some other JSON that happens to have the name. */
const MOST_BYTES = 2 ** 20;

export const pathBeside = (codesPath: string): string => `${codesPath.replace(/\/+$/, '')}.json`;

/** Nothing where there is no such file, and `{}` for one that is too long to read. */
export async function bytesOf(path: string): Promise<Buffer | undefined> {
  try {
    return (await stat(path)).size > MOST_BYTES ? Buffer.from('{}') : await readFile(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw naming(path, error);
  }
}

export async function checksumOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest('hex');
}

/** One that was written for other codes says nothing of these. Release 0.2 wrote no checksum. */
async function fingerprintBeside(codesPath: string, onWarning: OnWarning): Promise<string | undefined> {
  if (codesPath === STANDARD_STREAM) return undefined;
  const path = pathBeside(codesPath);
  const bytes = await bytesOf(path);
  if (bytes === undefined) return undefined;
  let [fingerprint, sha256]: [string?, string?] = [];
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    checkJson(text);
    ({ fingerprint, sha256 } = JSON.parse(text));
  } catch {
    throw naming(path, new EforestError('BAD_FORMAT', 'It is not the JSON that encode writes. Remove it.'));
  }
  // Reading the codes will tell what is wrong with a file that cannot be read.
  if (sha256 === undefined || sha256 === (await checksumOf(codesPath).catch(() => sha256)))
    return fingerprint;
  const reason = `${codesPath} has changed since this was written, so it no longer tells which model made the codes. Remove it.`;
  onWarning(warningOf('NO_FINGERPRINT', reason, { file: path }));
  return undefined;
}

/**
 * Gives the options to read with, and a record that gets the codes' fingerprint as soon as a file names it. Files
 * that name different models are refused.
 */
export async function watchFingerprint<Options extends ReadOptions>(
  paths: string | readonly string[],
  options: Options,
): Promise<[reading: Options, found: { fingerprint?: string }]> {
  const found: { fingerprint?: string } = {};
  const onFingerprint = (fingerprint: string): void => {
    found.fingerprint ??= fingerprint;
    if (fingerprint !== found.fingerprint)
      throw new EforestError('WRONG_MODEL', 'The files hold the codes of more than one model.');
  };
  const reading = { ...options, onFingerprint };
  // What is no path is left for the reader to refuse.
  for (const path of [paths].flat().filter((path) => options.codes && typeof path === 'string'))
    checkFingerprint(await fingerprintBeside(path, options.onWarning ?? emitWarning), reading);
  return [reading, found];
}
