/** Public tables, and seeded ways to split them. */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { seededRandom } from '../../src/data/rows/drawings.js';
import { type Cell, type ReadOptions, read, type Table, type train } from '../../src/index.js';
import { quiet } from '../jobs.js';
import { Skipped } from '../suite.js';

export type Row = Record<string, Cell>;

export interface Setup {
  /** Holds `anomaly/` and `tabular/`. */
  folder: string;
  splits: number;
  /** Another release, whose scores are shown beside ours. */
  earlier?: { name: string; train: typeof train } | undefined;
}

export function existing(path: string): string {
  if (existsSync(path)) return path;
  throw new Skipped(`${path} does not exist. Name the folder of the data sets with --folder.`);
}

/** By default `?` is a label like any other, since peers need complete rows. */
export const readTable = async (path: string, options: ReadOptions = { missing: '' }): Promise<Table> =>
  (await read(existing(path), { ...options, ...quiet })) as Table;

export const readRows = async (path: string, options: ReadOptions = {}): Promise<Row[]> =>
  (await readTable(path, options)).records();

export async function tablesIn(...folders: string[]): Promise<{ name: string; path: string }[]> {
  const tables = [];
  for (const folder of folders) {
    for (const file of (await readdir(existing(folder))).sort()) {
      const name = /^(.+)\.csv(?:\.gz)?$/.exec(file)?.[1];
      if (name) tables.push({ name, path: join(folder, file) });
    }
  }
  return tables;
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
