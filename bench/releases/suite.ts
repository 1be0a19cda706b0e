/** The present code against an earlier commit. A case is a forest, and a list of work to time with it. */
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import type { Matrix, TrainOptions } from '../../src/index.js';
import {
  asFloatPixels,
  asWidePixels,
  FASHION_MEND,
  readImages,
  sparseTable,
  TALL_COLUMNS,
  takeRows,
  tallTable,
  withFolder,
} from '../data.js';
import { ARROW_BY_COLUMN, FORMATS } from '../http/formats.js';
import { CODINGS } from '../jobs.js';
import { type ImageSet, readCifar, readFashion, readMnist } from '../quality/images.js';
import { type Case, paceOf, type Settings, type Suite, sizeFor } from '../suite.js';
import type { GoalName } from '../targets.js';
import { PRESENT, releaseOf } from './build.js';
import { matrixFiles, mixedFiles, type Subject, saveMatrix } from './files.js';
import { timeServing } from './serving.js';
import { withSides } from './side.js';
import {
  type Comparison,
  type LibraryWork,
  speedSection,
  type Trial,
  timeCommand,
  timeLibrary,
} from './speed.js';
import { compareTwoWorkers } from './two-workers.js';
import { writeXgboostForest } from './xgboost-forest.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 2;
/** Of the suite's time, for each piece of work. */
const WORK_SHARE = 0.008;
const BATCH_ROWS = 10_000;
/** Asks every release for fully grown random trees, whether or not it knows `method`. */
const DEEP: TrainOptions = { minLeaf: 1 };

interface SpeedCase {
  title: string;
  subject(folder: string): Promise<Subject>;
  time(trial: Trial): Promise<Comparison[]>;
}

export interface Folders {
  fashionMnist: string;
  folder: string;
}

type Rows = () => Promise<Pick<ImageSet, 'training' | 'test'>>;

function speedCases(settings: Settings, folders: Folders) {
  const { quick } = settings;
  const { json, csv, msgpack, npy, arrow } = FORMATS;
  const size = (full: number): number => sizeFor(settings, full);
  const many = size(BATCH_ROWS);
  const standard = { trees: size(500), sample: 0 };

  const matrix =
    (rows: Rows, train: TrainOptions = standard, testRows = many) =>
    async (folder: string): Promise<Subject> => {
      const { training, test } = await rows();
      return { ...(await matrixFiles(folder, 'rows', training, takeRows(test, testRows))), train };
    };
  const fashion: Rows = () => readFashion(folders.fashionMnist, quick);
  const fashionAs =
    (convert: (rows: Matrix) => Matrix): Rows =>
    async () => {
      const { training, test } = await fashion();
      return { training: convert(training), test: convert(test) };
    };
  const generated =
    (make: typeof sparseTable, rows: number, columns: number): Rows =>
    async () => ({
      training: make(size(rows), columns, 1),
      test: make(Math.min(many, size(rows)), columns, 2),
    });
  const floats = generated(tallTable, 100_000, TALL_COLUMNS);
  const mixed =
    (testRows: number, train: TrainOptions) =>
    async (folder: string): Promise<Subject> => ({
      ...(await mixedFiles(folder, size(100_000), testRows)),
      train,
    });

  const training = (goal?: GoalName): LibraryWork => ({ operation: 'train', goal });
  const coding = (rows: number, encodeGoal?: GoalName, decodeGoal = encodeGoal): LibraryWork[] =>
    CODINGS.map((operation) => ({ operation, rows, goal: operation === 'encode' ? encodeGoal : decodeGoal }));
  const library = (title: string, subject: SpeedCase['subject'], works: LibraryWork[]): SpeedCase => ({
    title,
    subject,
    time: (trial) => timeLibrary(trial, works),
  });
  const onImages = [
    training('trainImages'),
    ...coding(many, 'encodeImages', 'decodeImages'),
    ...coding(64, 'codeFew'),
    ...coding(1, 'codeFew'),
  ];
  const onTables = [training(), ...coding(many, 'codeTables')];
  const noSlower = [training(), ...coding(many)];

  return {
    fashion: library('Fashion-MNIST', matrix(fashion), onImages),
    mnist: library(
      'MNIST',
      matrix(() => readMnist(folders.folder, quick)),
      onImages,
    ),
    cifar: library(
      'CIFAR-10',
      matrix(() => readCifar(folders.folder, quick)),
      [training(), ...coding(many, 'encodeImages', 'decodeColour')],
    ),
    'float-images': library('Fashion-MNIST as float32', matrix(fashionAs(asFloatPixels)), onTables),
    floats: library('A table of 20 floats', matrix(floats), onTables),
    mixed: library('A mixed table', mixed(many, standard), onTables),
    refined: library('A refined forest', matrix(fashion, { ...standard, refine: true }), [
      training(),
      ...coding(many, 'encodeImages', 'decodeRefined'),
    ]),
    deep: library('Deep random trees', matrix(fashion, { ...standard, ...DEEP }), [
      ...noSlower,
      ...coding(64),
      ...coding(1),
    ]),
    supervised: library(
      'Supervised trees',
      async (folder) => {
        const { labels } = await readImages(folders.fashionMnist, 'train', FASHION_MEND);
        return {
          ...(await matrix(fashion, { trees: size(50), task: 'classify', sample: 0 })(folder)),
          labels: await saveMatrix(folder, 'labels', takeRows(labels, size(rowCount(labels)))),
        };
      },
      noSlower,
    ),
    compact: library('A compact forest', matrix(fashion, { bytes: size(98), sample: 0 }), noSlower),
    imported: library(
      'An imported forest',
      async (folder) => {
        const { rows, test } = await matrix(floats)(folder);
        return {
          rows,
          test,
          forest: await writeXgboostForest(join(folder, 'forest.json'), size(300), TALL_COLUMNS),
        };
      },
      [...coding(many), ...coding(1)],
    ),
    narrow: library('3 columns', matrix(generated(tallTable, 100_000, 3)), noSlower),
    wide: library('50,000 columns', matrix(generated(tallTable, 500, size(50_000)), standard, size(500)), [
      training(),
      ...coding(size(500)),
    ]),
    sparse: library('Sparse rows', matrix(generated(sparseTable, BATCH_ROWS, size(5000))), noSlower),
    '16-bit': library('Fashion-MNIST in 16 bits', matrix(fashionAs(asWidePixels)), noSlower),
    csv: {
      title: 'A CSV file through the command',
      subject: mixed(size(100_000), { trees: size(100) }),
      time(trial) {
        const { test } = trial.subject;
        const trees = `${size(100)}`;
        return timeCommand(trial, [
          { name: 'train', args: (model) => ['train', test, '--trees', trees, '-o', `${model}.again`] },
          { name: 'encode', args: (model) => ['encode', model, test, '-o', `${model}.codes.csv`] },
          {
            name: 'decode',
            args: (model) => ['decode', model, `${model}.codes.csv`, '-o', `${model}.rows.csv`],
          },
          { name: 'score', args: (model) => ['score', model, test, '-o', `${model}.scores.csv`] },
        ]);
      },
    },
    'http-cost': {
      title: 'Processor time over HTTP, on Fashion-MNIST',
      subject: matrix(fashion),
      time: (trial) =>
        timeServing(trial, [
          ...[npy, msgpack, json, csv].map((format) => ({
            rows: size(1000),
            format,
            goal: 'serveBatches' as const,
          })),
          ...[arrow, ARROW_BY_COLUMN].map((format) => ({
            rows: size(1000),
            format,
            earlier: { rows: npy, codes: npy },
            goal: 'serveBatches' as const,
          })),
          ...[npy, json].map((format) => ({ rows: 1, format, goal: 'serveOne' as const })),
          { rows: 64, format: npy, clients: 64 },
        ]),
    },
    'http-table': {
      title: 'Processor time over HTTP, on a mixed table',
      subject: mixed(many, standard),
      time: (trial) =>
        timeServing(trial, [
          { rows: many, format: arrow, earlier: { rows: csv, codes: npy }, goal: 'serveTables' },
        ]),
    },
  } satisfies Record<string, SpeedCase>;
}

export const releases = (commit: string, folders: Folders): Suite => ({
  name: 'releases',
  minutes: 8,
  async open(settings) {
    const earlier = releaseOf(commit);
    const { workers, quick } = settings;
    const pace = paceOf(settings, WORK_SHARE);
    const speeds = speedCases(settings, folders);
    const withSubject = <Result>({ subject }: SpeedCase, use: (subject: Subject) => Promise<Result>) =>
      withFolder(async (folder) => use(await subject(folder)));
    const caseOf =
      (speed: SpeedCase): Case =>
      () =>
        withSubject(speed, (subject) =>
          withSides(
            [
              { release: earlier, workers },
              { release: PRESENT, workers },
            ],
            async (sides) => {
              const trial = { sides, workers, subject, pace };
              await Promise.all(sides.map((side) => side.call('make', subject, side.modelFile)));
              return speedSection(speed.title, trial, await speed.time(trial));
            },
          ),
        );
    const twoWorkers =
      (kind: string, speed: SpeedCase): Case =>
      () =>
        withSubject(speed, (subject) =>
          compareTwoWorkers(kind, earlier, subject, sizeFor(settings, BATCH_ROWS), pace),
        );
    return {
      workload: {
        id: `v${VERSION}-${quick ? 'quick' : 'full'}`,
        description: `three sets of images and generated tables, against ${earlier.name}`,
      },
      cases: {
        ...Object.fromEntries(Object.entries(speeds).map(([name, speed]) => [name, caseOf(speed)])),
        'two-workers': twoWorkers('the default trees', speeds.fashion),
        'two-workers-deep': twoWorkers('deep trees', speeds.deep),
      },
    };
  },
});
