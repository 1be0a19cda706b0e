/** Writes FILE.json, which says which model made the codes beside it, in a format that has no place for that. */
import { rm } from 'node:fs/promises';
import { chooseFormat } from '../data/formats/index.js';
import { imageFormatOf } from '../data/images/frame.js';
import { EforestError } from '../errors.js';
import type { Info } from '../forest/info.js';
import { bytesOf, checksumOf, pathBeside } from '../forest/open/codes.js';
import { STANDARD_STREAM, writeWhole } from '../runtime/files.js';
import type { OutputFlags } from './options.js';
import { checkFolderOf } from './outputs.js';

/** A stream has no fingerprint file. */
export const filesBeside = (codesPath: string): string[] =>
  codesPath === STANDARD_STREAM ? [] : [pathBeside(codesPath)];

/** The user named only the codes, so nothing but an earlier fingerprint file may be replaced. */
async function checkReplaceable(path: string): Promise<void> {
  const old = await bytesOf(path);
  if (!old?.length) return;
  if (!old.includes('"fingerprint"')) {
    throw new EforestError(
      'BAD_OPTION',
      `The fingerprint of the codes would replace ${path}, which holds something else. Give -o another name.`,
    );
  }
  // Only replacing it shows that the system allows that.
  await writeWhole(path, (file) => file.writeFile(old));
}

/** The fingerprint takes its room on the disk before the codes are begun, so that a failure of either keeps both old files. */
export async function writeWithFingerprint(
  { output, format }: OutputFlags,
  { fingerprint, trees, codeType, lost }: Info,
  writeCodes: () => Promise<void>,
): Promise<void> {
  if (output === STANDARD_STREAM) return writeCodes();
  const path = pathBeside(output);
  await checkFolderOf(output);
  const isImage = output.endsWith('/') || imageFormatOf(format ?? output) !== undefined;
  if (!isImage && chooseFormat('write', output, format).format.tableWriter?.family === 'typed') {
    await writeCodes();
    if ((await bytesOf(path))?.includes('"codeType"')) await rm(path);
    return;
  }
  await checkReplaceable(path);
  const textWith = (sha256: string | undefined): string =>
    `${JSON.stringify({ fingerprint, trees, codeType, lost, sha256 }, null, 2)}\n`;
  await writeWhole(path, async (file) => {
    await file.writeFile(textWith(isImage ? undefined : '0'.repeat(64)));
    await file.sync();
    await writeCodes();
    if (!isImage) await file.write(textWith(await checksumOf(output)), 0);
  });
}
