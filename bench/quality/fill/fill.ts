/** Hides cells, and measures how well they are filled in. */
import { join } from 'node:path';
import { mean, rootMeanSquare, standardDeviation } from 'simple-statistics';
import { seededRandom } from '../../../src/data/rows/drawings.js';
import { type Column, createPool, type Table, train } from '../../../src/index.js';
import { quiet } from '../../jobs.js';
import { secondsOf } from '../../measure.js';
import type { Section } from '../../report/report.js';
import { type GoalName, target } from '../../targets.js';
import type { ImageSet } from '../images.js';
import { coded, isLabelled, labelFlags, numbersOf, runPython } from '../python.js';
import { holdOut, type Row, readTable, type Setup, shuffled, tablesIn } from '../splits.js';

const HIDDEN_SHARE = 0.2;

export interface Holes {
  /** Complete rows to learn from. Where there are none, it is the rows with the holes. */
  seen: Row[];
  truth: Row[];
  holed: Row[];
}

export function hide(rows: Row[], share: number): Holes {
  const { seen, unseen: truth } = holdOut(rows, share, 1);
  const random = seededRandom(2);
  const holed = truth.map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([name, cell]) => [name, random() < HIDDEN_SHARE ? null : cell]),
    ),
  );
  return { seen, truth, holed };
}

/** Means over the columns: of the root mean squared error in standard deviations, and of the share of wrong labels. */
export function errorsOf(filled: number[], { truth, holed }: Holes, columns: readonly Column[]) {
  const [right, given] = [coded(truth, columns), coded(holed, columns)];
  const errors = { numbers: [] as number[], labels: [] as number[] };
  for (const [c, column] of columns.entries()) {
    const misses = right.flatMap((cells, row) =>
      Number.isNaN(given[row]![c]) ? filled.at((row - right.length) * columns.length + c)! - cells[c]! : [],
    );
    const spread = standardDeviation(right.map((cells) => cells[c]!));
    if (isLabelled(column)) errors.labels.push(mean(misses.map((miss) => Number(miss !== 0))));
    else if (spread > 0) errors.numbers.push(rootMeanSquare(misses) / spread);
  }
  const meanOf = (all: number[]): number => (all.length > 0 ? mean(all) : Number.NaN);
  return { numbers: meanOf(errors.numbers), labels: meanOf(errors.labels) };
}

/** On one worker, with the training of a usual model. */
export async function fillHoles(
  { seen, holed }: Holes,
  columns: readonly Column[],
): Promise<[number, number[]]> {
  const pool = createPool({ workers: 1 });
  try {
    await train(holed, { trees: 100, pool, ...quiet });
    const [seconds, filled] = await secondsOf(async () =>
      (await train(seen.length > 0 ? seen : holed, { pool, ...quiet })).fill(holed, quiet),
    );
    return [seconds, coded((filled as Table).records(), columns).flat()];
  } finally {
    await pool.close();
  }
}

export async function peersOn(holes: Holes, columns: readonly Column[]) {
  const inputs = { rows: coded([...holes.seen, ...holes.holed], columns), labels: labelFlags(columns) };
  const { forest, nearest, seconds } = await runPython('sklearn', 'fill/imputers.py', inputs);
  return { forest: numbersOf(forest), nearest: numbersOf(nearest), seconds: numbersOf(seconds)[0]! };
}

/** Whole numbers are filled with whole numbers, so the peers' are rounded too. */
export const inKind = (cells: number[], columns: readonly Column[]): number[] =>
  cells.map((cell, at) => (columns[at % columns.length]!.kind === 'integer' ? Math.round(cell) : cell));

const RATIOS = [
  'numbers against missForest',
  'labels against missForest',
  'numbers against KNNImputer',
  'numbers against missForest unrounded',
  'speed against missForest',
];

async function ratiosOn(holes: Holes, columns: readonly Column[]): Promise<number[]> {
  const [seconds, filled] = await fillHoles(holes, columns);
  const peers = await peersOn(holes, columns);
  const errors = (cells: number[]) => errorsOf(cells, holes, columns);
  const [ours, forest] = [errors(filled), errors(inKind(peers.forest, columns))];
  return [
    ours.numbers / forest.numbers,
    ours.labels / forest.labels,
    ours.numbers / errors(inKind(peers.nearest, columns)).numbers,
    ours.numbers / errors(peers.forest).numbers,
    peers.seconds / seconds,
  ];
}

export async function fillTables({ folder }: Setup, mostRows: number, hasHoles: boolean): Promise<Section> {
  const lines = new Map<string, number[]>();
  for (const { name, path } of await tablesIn(join(folder, 'tabular/rfae'))) {
    const table = await readTable(path);
    const holes = hide(shuffled(table.records(), 0).slice(0, mostRows), hasHoles ? 1 : 1 / 3);
    lines.set(name, await ratiosOn(holes, table.columns));
  }
  const ratiosAt = (at: number): number[] =>
    [...lines.values()].map((line) => line[at]!).filter(Number.isFinite);
  const against: GoalName = hasHoles ? 'fillWithHoles' : 'fillAgainstForest';
  const setting = hasHoles ? 'trained on the rows with the holes' : 'trained on complete rows';
  const meanTarget = (goal: GoalName, at: number) =>
    target(goal, `${RATIOS[at]}, ${setting}`, { value: mean(ratiosAt(at)) });
  return {
    title: `Filling tables, ${setting}`,
    notes: [
      `A fifth of the cells are hidden in ${hasHoles ? 'all' : 'a third'} of at most ${mostRows} rows. missForest has 100 ` +
        'trees and four sweeps, and sees all rows. Each side has one thread and is timed once, training included.',
    ],
    tables: [
      {
        title: 'Ratios of errors, and of speed',
        columns: [{ title: 'table' }, ...RATIOS.map((title) => ({ title, unit: '×' }))],
        rows: [...lines].map(([name, line]) => [
          name,
          ...line.map((value) => (Number.isFinite(value) ? { value } : '-')),
        ]),
      },
    ],
    targets: [
      meanTarget(against, 0),
      meanTarget(against, 1),
      meanTarget('fillAgainstNeighbours', 2),
      target('fillSpeed', `least ${RATIOS[4]}, ${setting}`, { value: Math.min(...ratiosAt(4)) }),
    ],
  };
}

export async function fillImages({ name, training, test }: ImageSet): Promise<Section> {
  const forest = await train(training, { trees: 1 });
  const random = seededRandom(0);
  const pixels = forest.info.columns;
  const masks = {
    'half at random': Uint8Array.from({ length: test.data.length }, () => Number(random() < 0.5)),
    'the bottom half': Uint8Array.from({ length: test.data.length }, (_, at) =>
      Number(at % pixels >= pixels / 2),
    ),
  };
  const rows: [string, { value: number }][] = [];
  for (const [hidden, data] of Object.entries(masks)) {
    const filled = await forest.fill(test, { mask: { data, shape: test.shape }, ...quiet });
    let [squares, count] = [0, 0];
    for (let at = 0; at < data.length; at++) {
      squares += (Number(filled.data[at]) - Number(test.data[at])) ** 2;
      count += data[at]!;
    }
    rows.push([hidden, { value: Math.sqrt(squares / count) / 255 }]);
  }
  return {
    title: `Filling ${name}`,
    notes: [
      `The error is that of the hidden pixels, on a scale of 0 to 1. The model keeps ${forest.info.keptRows} images.`,
    ],
    tables: [
      { title: 'Test images', columns: [{ title: 'hidden' }, { title: 'root mean squared error' }], rows },
    ],
    targets: [target('fillImages', 'error with half the pixels hidden at random', rows[0]![1])],
  };
}
