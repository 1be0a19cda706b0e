/** Rows can lie in a folder of files. */
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { keepAsPrivateAsAll } from '../../runtime/files.js';

export const isFolder = (path: string): Promise<boolean> =>
  stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );

/** All paths below a folder, or undefined if it is none. Hidden ones are left out: macOS puts a "._" file beside each. */
export async function listFolder(path: string): Promise<string[] | undefined> {
  if (!(await isFolder(path))) return undefined;
  const names = await readdir(path, { recursive: true });
  const visible = names.filter((name) => !name.split(sep).some((part) => part.startsWith('.')));
  await keepAsPrivateAsAll([...new Set(visible.map(dirname))].map((folder) => join(path, folder)));
  return visible;
}

export function inNaturalOrder(names: readonly string[]): string[] {
  const byName = new Intl.Collator('en', { numeric: true });
  return names.toSorted((a, b) => byName.compare(a, b) || (a < b ? -1 : 1));
}
