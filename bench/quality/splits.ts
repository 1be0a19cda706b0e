/** Public tables, and seeded ways to split them. */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { seededRandom } from '../../src/data/rows/drawings.js';
import { type Cell, type ReadOptions, read, type Table } from '../../src/index.js';
import { Skipped } from '../suite.js';

export type Row = Record<string, Cell>;

export interface Setup {
  /** Holds `anomaly/` and `tabular/`. */
  folder: string;
  splits: number;
}

export function existing(path: string): string {
  if (existsSync(path)) return path;
  throw new Skipped(`${path} does not exist. Name the folder of the data sets with --folder.`);
}

export const readRows = async (path: string, options: ReadOptions = {}): Promise<Row[]> =>
  ((await read(existing(path), options)) as Table).records();

export async function tablesIn(folder: string): Promise<{ name: string; path: string }[]> {
  const files = (await readdir(existing(folder))).filter((file) => file.endsWith('.csv')).sort();
  return files.map((file) => ({ name: parse(file).name, path: join(folder, file) }));
}

export function shuffled<Item>(items: readonly Item[], seed: number): Item[] {
  const random = seededRandom(seed);
  return items
    .map((item) => ({ item, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);
}

export function holdOut<Item>(
  items: readonly Item[],
  share: number,
  seed: number,
): { seen: Item[]; unseen: Item[] } {
  const all = shuffled(items, seed);
  const unseen = all.splice(0, Math.round(share * all.length));
  return { seen: all, unseen };
}
