/** Corrupts one cell of an ordinary row, and sees whether the score finds the row and the cell. */
import { join } from 'node:path';
import { extent, quantile } from 'simple-statistics';
import { type Cell, type Column, train } from '../../../src/index.js';
import { quiet } from '../../jobs.js';
import type { Section } from '../../report/report.js';
import { target } from '../../targets.js';
import { holdOut, type Row, readRows, type Setup } from '../splits.js';

const TABLES = ['churn', 'telco', 'mushroom', 'abalone'];
const TRIALS = 300;

/** Each gives the corrupted cell, or nothing if it does not suit the column. */
const FAULTS: Record<string, (column: Column, cells: Cell[], trial: number) => Cell | undefined> = {
  'a number 3 ranges out'({ kind }, cells, trial) {
    if (kind !== 'number' && kind !== 'integer') return undefined;
    const [low, high] = extent(cells.filter((cell) => cell !== null) as number[]);
    return trial % 2 === 0 ? high + 3 * (high - low) : low - 3 * (high - low);
  },
  'an unseen label': ({ kind }) => (kind === 'category' ? 'never seen' : undefined),
  'a first missing cell': (_column, cells) => (cells.includes(null) ? undefined : null),
};

async function foundShares(rows: Row[]): Promise<[fault: string, percent: number][]> {
  const { seen, unseen } = holdOut(rows, 1 / 3, 0);
  const forest = await train(seen, { trees: 1, ...quiet });
  const columns = forest.schema.kind === 'table' ? forest.schema.columns : [];
  const cellsOf = columns.map(({ name }) => seen.map((row) => row[name] ?? null));
  const topPercent = quantile((await forest.score(unseen, quiet)).scores, 0.99);
  const shares: [string, number][] = [];
  for (const [fault, corrupt] of Object.entries(FAULTS)) {
    const suited = [...columns.keys()].filter((c) => corrupt(columns[c]!, cellsOf[c]!, 0) !== undefined);
    if (suited.length === 0) continue;
    const names: string[] = [];
    const corrupted = unseen.slice(0, TRIALS).map((row, trial) => {
      const c = suited[Math.floor(trial / 2) % suited.length]!;
      names.push(columns[c]!.name);
      return { ...row, [columns[c]!.name]: corrupt(columns[c]!, cellsOf[c]!, trial) as Cell };
    });
    const { scores, percentiles, blame } = await forest.score(corrupted, quiet);
    const found = names.filter(
      (name, i) => scores[i]! > topPercent && percentiles[i]! >= 99 && blame[i]![0]?.column === name,
    );
    shares.push([fault, (100 * found.length) / corrupted.length]);
  }
  return shares;
}

export async function findPlanted({ folder }: Setup): Promise<Section> {
  const lines: [string, string, { value: number }][] = [];
  for (const name of TABLES) {
    const shares = await foundShares(await readRows(join(folder, `tabular/rfae/${name}.csv`)));
    for (const [fault, value] of shares) lines.push([name, fault, { value }]);
  }
  return {
    title: 'Planted faults',
    notes: [
      `Each of ${TRIALS} held-out rows gets one corrupted cell, in each suitable column in turn. It is found if it scores ` +
        'in the top 1% of both the training and the held-out rows, with that column blamed first.',
    ],
    tables: [
      {
        title: 'Found',
        columns: [{ title: 'table' }, { title: 'fault' }, { title: 'found', unit: '%' }],
        rows: lines,
      },
    ],
    targets: lines.map(([name, fault, found]) => target('planted', `${name}: ${fault} is found`, found)),
  };
}
