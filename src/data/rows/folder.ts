/** Rows can lie in a folder of files. */
import { readdir, stat } from 'node:fs/promises';
import { sep } from 'node:path';

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );

/**
 * All paths below a folder in natural order, or undefined if it is none. Hidden ones are left out:
 * macOS puts a "._" file beside each file.
 */
export async function listFolder(path: string): Promise<string[] | undefined> {
  if (!(await isFolder(path))) return undefined;
  const byName = new Intl.Collator('en', { numeric: true });
  return (await readdir(path, { recursive: true }))
    .filter((name) => !name.split(sep).some((part) => part.startsWith('.')))
    .sort((a, b) => byName.compare(a, b) || (a < b ? -1 : 1));
}
