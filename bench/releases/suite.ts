/** The present code against an earlier commit. A case is a forest, and a list of work to time with it. */
import { rowCount } from '../../src/data/rows/matrix.js';
import type { TrainOptions } from '../../src/index.js';
import { FASHION_MEND, MNIST_MEND, readImages, sparseTable, takeRows, tallTable } from '../data.js';
import { readCifar } from '../quality/images.js';
import { type Case, paceOf, type Settings, type Suite, sizeFor } from '../suite.js';
import type { GoalName } from '../targets.js';
import { releaseOf } from './build.js';
import { matrixFiles, mixedFiles, type Subject, saveMatrix } from './files.js';
import { compareResults } from './identity.js';
import { writeLibraryForests } from './library-forests.js';
import { withSides } from './side.js';
import {
  type Comparison,
  type LibraryWork,
  speedSection,
  type Trial,
  timeCommand,
  timeLibrary,
  timeServer,
} from './speed.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 1;
/** Of the suite's time, for each piece of work. */
const WORK_SHARE = 0.008;

interface SpeedCase {
  title: string;
  subject(folder: string): Promise<Subject>;
  time(trial: Trial): Promise<Comparison[]>;
}

export interface Folders {
  fashionMnist: string;
  mnist: string;
  folder: string;
}

function speedCases(settings: Settings, folders: Folders): Record<string, SpeedCase> {
  const size = (full: number): number => sizeFor(settings, full);
  const many = size(10_000);

  const images =
    (source: string, mend: string, train: TrainOptions) =>
    async (folder: string): Promise<Subject> => {
      const { rows, labels } = await readImages(source, 'train', mend);
      const test = await readImages(source, 't10k', mend);
      const count = size(rowCount(rows));
      const files = await matrixFiles(folder, 'images', takeRows(rows, count), test.rows);
      if (train.task === undefined) return { ...files, train };
      return { ...files, train, labels: await saveMatrix(folder, 'labels', takeRows(labels, count)) };
    };
  const fashion = (train: TrainOptions) => images(folders.fashionMnist, FASHION_MEND, train);
  const mixed =
    (testRows: number) =>
    async (folder: string): Promise<Subject> => ({
      ...(await mixedFiles(folder, size(100_000), testRows)),
      train: { trees: size(100) },
    });

  const batches = (operation: 'encode' | 'decode' | 'score' | 'rules', ...sizes: number[]): LibraryWork[] =>
    sizes.map((rows) => ({ operation, rows, goal: operation === 'score' ? 'scoring' : 'noSlower' }));
  const basics: LibraryWork[] = [
    { operation: 'train' },
    ...batches('encode', many),
    ...batches('decode', many),
  ];
  const coding = (encodeGoal: GoalName, decodeGoal: GoalName): LibraryWork[] => [
    { operation: 'encode', rows: many, goal: encodeGoal },
    { operation: 'decode', rows: many, goal: decodeGoal },
  ];
  const [onImages, onTables] = [coding('encodeImages', 'decodeImages'), coding('codeTables', 'codeTables')];
  const library =
    (...works: LibraryWork[]) =>
    (trial: Trial) =>
      timeLibrary(trial, works);
  const few = [1, 64, size(1000)];

  return {
    random: {
      title: 'Random trees on Fashion-MNIST',
      subject: fashion({ trees: size(500) }),
      time: library(
        { operation: 'train', goal: 'growFaster' },
        { operation: 'load' },
        ...onImages,
        ...batches('encode', ...few),
        ...batches('decode', ...few),
        ...batches('score', ...few, many),
        ...batches('rules', 1, size(1000)),
      ),
    },
    mnist: {
      title: 'Random trees on MNIST',
      subject: images(folders.mnist, MNIST_MEND, { trees: size(500) }),
      time: library(...onImages),
    },
    cifar: {
      title: 'Random trees on CIFAR-10',
      async subject(folder) {
        const { training, test } = await readCifar(folders.folder, settings.quick);
        return {
          ...(await matrixFiles(folder, 'photographs', training, takeRows(test, many))),
          train: { trees: size(500) },
        };
      },
      time: library(...onImages),
    },
    supervised: {
      title: 'Supervised trees on Fashion-MNIST',
      subject: fashion({ trees: size(100), task: 'classify' }),
      time: library(...basics),
    },
    compact: {
      title: 'A compact forest on Fashion-MNIST',
      subject: fashion({ bytes: size(98) }),
      time: library(...basics),
    },
    refined: {
      title: 'A refined forest on Fashion-MNIST',
      subject: fashion({ trees: size(200), refine: true }),
      time: library(...basics),
    },
    floats: {
      title: 'A table of floats',
      subject: async (folder) => ({
        ...(await matrixFiles(folder, 'floats', tallTable(size(100_000), 1), tallTable(many, 2))),
        train: { trees: size(100) },
      }),
      time: library({ operation: 'train' }, ...onTables),
    },
    sparse: {
      title: 'A sparse table',
      subject: async (folder) => ({
        ...(await matrixFiles(
          folder,
          'sparse',
          sparseTable(many, size(5000), 1),
          sparseTable(many, size(5000), 2),
        )),
        train: { trees: size(100) },
      }),
      time: library(...basics),
    },
    mixed: {
      title: 'A mixed table',
      subject: mixed(many),
      time: library(
        { operation: 'train' },
        ...onTables,
        ...batches('score', many),
        ...batches('rules', size(1000)),
      ),
    },
    imported: {
      title: 'An imported forest',
      async subject(folder) {
        const { xgboost, rows, test } = await writeLibraryForests(folder, size(300), many);
        return { forest: xgboost, rows, test };
      },
      time: library(...batches('encode', 1, many), ...batches('decode', 1, many)),
    },
    csv: {
      title: 'A CSV file through the command',
      subject: mixed(size(100_000)),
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
          {
            name: 'score',
            goal: 'scoring',
            args: (model) => ['score', model, test, '-o', `${model}.scores.csv`],
          },
        ]);
      },
    },
    http: {
      title: 'HTTP on Fashion-MNIST',
      subject: fashion({ trees: size(500) }),
      time: (trial) =>
        timeServer(trial, [
          { operation: 'encode', rows: 1, clients: 1, goal: 'loneRequest' },
          { operation: 'encode', rows: size(1000), clients: 1, goal: 'loneRequest' },
          { operation: 'encode', rows: 64, clients: 64, goal: 'manyClients' },
          { operation: 'decode', rows: 1, clients: 1, goal: 'loneRequest' },
          { operation: 'decode', rows: size(1000), clients: 1, goal: 'loneRequest' },
          { operation: 'decode', rows: 64, clients: 64, goal: 'manyClients' },
          { operation: 'score', rows: 64, clients: 4, goal: 'scoring' },
        ]),
    },
  };
}

export const releases = (commit: string, folders: Folders): Suite => ({
  name: 'releases',
  minutes: 8,
  async open(settings) {
    const earlier = releaseOf(commit);
    const { workers, quick } = settings;
    const caseOf =
      ({ title, subject, time }: SpeedCase): Case =>
      () =>
        withSides(earlier, workers, async (sides, folder) => {
          const trial = {
            sides,
            workers,
            subject: await subject(folder),
            pace: paceOf(settings, WORK_SHARE),
          };
          await Promise.all(sides.map((side) => side.call('make', trial.subject, side.modelFile)));
          return speedSection(title, trial, await time(trial));
        });
    const speeds = Object.entries(speedCases(settings, folders));
    return {
      workload: {
        id: `v${VERSION}-${quick ? 'quick' : 'full'}`,
        description: `three sets of images and generated tables, against ${earlier.name}`,
      },
      cases: {
        identity: () => withSides(earlier, workers, (sides, folder) => compareResults(sides, folder, quick)),
        ...Object.fromEntries(speeds.map(([name, speed]) => [name, caseOf(speed)])),
      },
    };
  },
});
