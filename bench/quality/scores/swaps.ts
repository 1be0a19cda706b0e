/** Rows that are odd only in combination: one of their cells has another row's value. */
import { join } from 'node:path';
import { mean, standardDeviation } from 'simple-statistics';
import { seededRandom } from '../../../src/data/rows/drawings.js';
import type { Cell, Column } from '../../../src/index.js';
import type { Section } from '../../report/report.js';
import { target } from '../../targets.js';
import { coded, isLabelled, labelFlags, numbersOf, runPython } from '../python.js';
import { type Row, readTable, type Setup, shuffled, tablesIn } from '../splits.js';
import { compare, type Labelled, meansOf, SETTINGS, scoresOf, type Trial, tableOf } from './detectors.js';

const MOST_ROWS = 6000;
const SPOILT_SHARE = 0.05;

type Spoilt = Labelled & { column?: string };

/** The new value differs in its label, or by over half a standard deviation. */
function spoil(rows: Row[], columns: Column[], seed: number): Spoilt[] {
  const random = seededRandom(seed);
  const any = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)]!;
  const choices = columns.map((column) => {
    const cells = rows.map((row) => row[column.name] ?? null);
    const least = isLabelled(column) ? undefined : standardDeviation(cells as number[]) / 2;
    const differ = (a: Cell, b: Cell) =>
      least === undefined ? a !== b : Math.abs(Number(a) - Number(b)) > least;
    return { name: column.name, cells, differ };
  });
  return rows.map((row) => {
    const { name, cells, differ } = any(choices);
    const others = random() < SPOILT_SHARE ? cells.filter((cell) => differ(cell, row[name]!)) : [];
    if (others.length === 0) return { row, isOdd: false };
    return { row: { ...row, [name]: any(others) }, isOdd: true, column: name };
  });
}

export async function* spoiltTables({ folder, splits }: Setup) {
  for (const { name, path } of await tablesIn(join(folder, 'tabular/rfae'))) {
    const table = await readTable(path);
    const { columns } = table;
    const rows = shuffled(table.records(), 0).slice(0, MOST_ROWS);
    const inputs = { rows: coded(rows, columns), labels: labelFlags(columns) };
    const isPredicted = numbersOf((await runPython('sklearn', 'scores/predictable.py', inputs)).predicted);
    const predicted = columns.filter((_, c) => isPredicted[c]);
    if (predicted.length > 0)
      yield {
        name,
        columns,
        spoilt: Array.from({ length: splits }, (_, seed) => spoil(rows, predicted, seed + 1)),
      };
  }
}

/** For each spoilt row, whether its swapped cell is blamed first, and whether at all. */
export async function blameOf(trial: Trial): Promise<[first: number, any: number][]> {
  const { blame } = await scoresOf(trial, 0);
  return (trial.scored as Spoilt[]).flatMap(({ column }, row) => {
    const place = blame[row]!.findIndex((blamed) => blamed.column === column);
    return column === undefined ? [] : [[Number(place === 0), Number(place >= 0)]];
  });
}

export async function rankSwaps(setup: Setup): Promise<Section> {
  const settings = Object.entries(SETTINGS).map(([name, split]) => ({ name, split, lines: new Map() }));
  const blamed: number[][] = [];
  for await (const { name, columns, spoilt } of spoiltTables(setup)) {
    for (const { split, lines } of settings)
      lines.set(name, await compare(spoilt.map(split), columns, setup));
    blamed.push(meansOf(await blameOf(settings[0]!.split(spoilt[0]!, 0))));
  }
  const [first, any] = [0, 1].map((which) => Math.round(100 * mean(blamed.map((shares) => shares[which]!))));
  return {
    title: 'Swapped cells',
    notes: [
      "In one row of twenty, a cell gets another row's value: a different label, or a number over half a standard deviation " +
        `away. Its column is one of whose error LightGBM removes 30%. Means over ${setup.splits} splits of at most 6,000 rows.`,
      `The swapped cell is blamed first in ${first}% of those rows, and is among the three blamed in ${any}%.`,
    ],
    tables: settings.map(({ name, lines }) => tableOf(name, lines, setup)),
    targets: settings.map(({ name, lines }) =>
      target('aucOfSwaps', `ROC AUC of swaps, ${name}`, { value: meansOf([...lines.values()])[0]! }),
    ),
  };
}
