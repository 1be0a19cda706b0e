/** Encoding with an imported forest, against the leaf prediction of the library that grew it. */
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { seededRandom } from '../../../src/data/rows/drawings.js';
import { rowCount, shownShape, widthOf } from '../../../src/data/rows/matrix.js';
import { EforestError } from '../../../src/errors.js';
import { importForest, type Matrix, type Pool, read, write } from '../../../src/index.js';
import { allocate } from '../../../src/runtime/memory.js';
import { counted, grouped } from '../../../src/wording.js';
import { type Labelled, takeRows, withFolder } from '../../data.js';
import { encodeJob, ensure, quiet, roundTripOf, withPools } from '../../jobs.js';
import { alternate, type Contender, timed } from '../../measure.js';
import { ROOT } from '../../paths.js';
import type { Section } from '../../report/report.js';
import { ratioOf, scaled } from '../../statistics.js';
import { paceOf, type Settings, sizeFor } from '../../suite.js';
import { target } from '../../targets.js';
import { installedPython } from '../peer.js';
import type { Images } from './images.js';

const PREDICTORS = [
  { name: 'scikit-learn', call: 'apply', trees: 100 },
  { name: 'XGBoost', call: 'pred_leaf', trees: 300 },
  { name: 'LightGBM', call: 'pred_leaf', trees: 300 },
] as const;
type Predictor = (typeof PREDICTORS)[number];

/** Of the suite's time, for each library. */
const LIBRARY_SHARE = 0.015;
const TRAINING_IMAGES = 5000;
const NUMBER_COLUMNS = 16;
const CATEGORY_SIZES = [2, 3, 5, 8, 12, 20, 40, 100];

interface Task {
  name: string;
  training: Labelled;
  test: Matrix;
  categories: number[];
}

type Ask = <Reply>(call: string, options?: object) => Promise<Reply>;

/** Amounts, counts and skewed categories. Every third column lacks a tenth of its cells. */
function mixedTable(count: number, seed: number): Labelled {
  const random = seededRandom(seed);
  const bell = (): number => 2 * (random() + random() + random()) - 3;
  const cellOf = (column: number): number => {
    if (column % 3 === 0 && random() < 0.1) return Number.NaN;
    if (column >= NUMBER_COLUMNS) return Math.floor(CATEGORY_SIZES[column - NUMBER_COLUMNS]! * random() ** 2);
    return column % 2 === 0 ? Math.exp(bell()) : Math.floor(4 * Math.exp(bell()));
  };
  const effectOf = (cell: number, column: number): number => {
    if (Number.isNaN(cell)) return 0.5;
    return Math.sin(column + (column < NUMBER_COLUMNS ? 3 * Math.log1p(cell) : 7 * cell));
  };
  const width = NUMBER_COLUMNS + CATEGORY_SIZES.length;
  const [cells, classes] = [allocate('float32', count * width), allocate('uint8', count)];
  for (let row = 0; row < count; row++) {
    let [sum, previous] = [bell(), 0];
    for (let column = 0; column < width; column++) {
      const cell = cellOf(column);
      const effect = effectOf(cell, column);
      cells[row * width + column] = cell;
      sum += effect * (1 + previous);
      previous = effect;
    }
    classes[row] = Number(sum > 0);
  }
  return { rows: { data: cells, shape: [count, width] }, labels: { data: classes, shape: [count] } };
}

async function withScript<Result>(use: (ask: Ask) => Promise<Result>): Promise<Result> {
  const child = spawn(installedPython('sklearn'), ['-B', join(ROOT, 'bench/peers/python/imports.py')], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: {
      ...process.env,
      PYTHONPATH: join(ROOT, 'python'),
      OMP_NUM_THREADS: '1',
      OPENBLAS_NUM_THREADS: '1',
    },
  });
  const stop = (): boolean => child.kill();
  // A peer that has died is noticed by its missing reply.
  child.stdin.on('error', () => {});
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  process.once('exit', stop);
  try {
    return await use(async (call, options) => {
      child.stdin.write(`${JSON.stringify({ call, ...options })}\n`);
      const { done, value } = await replies.next();
      if (done) throw new EforestError('INTERNAL', `The peer stopped in "${call}".`);
      return JSON.parse(value);
    });
  } finally {
    process.off('exit', stop);
    stop();
  }
}

/** Its units are rows. */
const predicting = (ask: Ask, leaves: Matrix): Contender => ({
  async run() {
    const reply = await ask<{ seconds: number; processorSeconds: number; cells: number }>('apply');
    ensure(reply.processorSeconds <= 1.25 * reply.seconds + 0.05, 'the peer to work on one thread');
    ensure(reply.cells === leaves.data.length, 'a code for each row from the peer');
    return { seconds: reply.seconds, units: rowCount(leaves) };
  },
});

async function compareWith(
  settings: Settings,
  task: Task,
  predictor: Predictor,
  folder: string,
  ask: Ask,
  pool: Pool,
) {
  const { version } = await ask<{ version: string }>('train', {
    library: predictor.name.toLowerCase(),
    folder,
    categories: task.categories,
    trees: sizeFor(settings, predictor.trees),
    threads: settings.workers,
  });
  const forest = await importForest(join(folder, 'forest'), { ...quiet, pool });
  const trip = await roundTripOf(forest, task.test, pool);
  const leaves = await read(join(folder, 'leaves.npy'));
  ensure(
    leaves.data.length === trip.codes.data.length &&
      leaves.data.every((leaf, at) => leaf === trip.codes.data[at]),
    `the leaves that ${predictor.name} gives`,
  );
  const contenders = [timed(encodeJob(trip, pool)), predicting(ask, leaves)] as const;
  const [ours, theirs] = await alternate(contenders, paceOf(settings, LIBRARY_SHARE));
  const { trees } = forest.info;
  const meanLeaves = Math.round(forest.info.leaves.reduce((sum, count) => sum + count) / trees);
  const note = `${predictor.name} ${version}: ${counted(trees, 'tree')} of about ${grouped(meanLeaves)} leaves.`;
  return { name: `${predictor.name}'s ${predictor.call}`, trees, ours, theirs, note };
}

async function compareImports(settings: Settings, task: Task): Promise<Section> {
  const results: Awaited<ReturnType<typeof compareWith>>[] = [];
  await withScript((ask) =>
    withFolder(async (folder) => {
      await write(join(folder, 'rows.npy'), task.training.rows);
      await write(join(folder, 'classes.npy'), task.training.labels);
      await write(join(folder, 'test.npy'), task.test);
      await withPools([{ workers: 1 }], async ([pool]) => {
        for (const predictor of PREDICTORS)
          results.push(await compareWith(settings, task, predictor, folder, ask, pool!));
      });
    }),
  );
  const unit = 'ns a row and tree';
  return {
    title: `Imported forests on ${task.name}`,
    notes: [
      `Each library trains on ${grouped(rowCount(task.training.rows))} rows, and a call takes ${shownShape(task.test.shape)} new float32.`,
      ...results.map(({ note }) => note),
    ],
    tables: [
      {
        title: 'One worker against one thread, with the same trees',
        columns: [
          { title: 'against' },
          { title: 'eforest', unit, compared: true },
          { title: 'the library', unit, compared: true },
          { title: 'eforest is faster by', unit: '×' },
          { title: 'rounds' },
        ],
        rows: results.map(({ name, trees, ours, theirs }) => [
          name,
          scaled(ours, 1e9 / trees),
          scaled(theirs, 1e9 / trees),
          ratioOf(theirs, ours),
          grouped(ours.length),
        ]),
      },
    ],
    targets: results.map(({ name, ours, theirs }) =>
      target('encodeImported', `encode ${task.name}, against ${name}`, ratioOf(theirs, ours)),
    ),
  };
}

export const importsOnTable = (settings: Settings): Promise<Section> =>
  compareImports(settings, {
    name: 'a mixed table',
    training: mixedTable(sizeFor(settings, 20_000), 1),
    test: mixedTable(sizeFor(settings, 20_000), 2).rows,
    categories: CATEGORY_SIZES.map((_, place) => NUMBER_COLUMNS + place),
  });

export function importsOnImages(settings: Settings, { name, training, test }: Images): Promise<Section> {
  const count = sizeFor(settings, TRAINING_IMAGES);
  const data = allocate('float32', test.rows.data.length);
  data.set(test.rows.data as Uint8Array);
  return compareImports(settings, {
    name,
    training: { rows: takeRows(training.rows, count), labels: takeRows(training.labels, count) },
    test: { data, shape: [rowCount(test.rows), widthOf(test.rows)] },
    categories: [],
  });
}
