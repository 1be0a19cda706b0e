/** Every kind of work with as many workers as a many-core machine has, against the targets for it. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type TrainOptions, train } from '../../src/index.js';
import { counted } from '../../src/wording.js';
import { FASHION_MEND, type Labelled, readImages, takeRows, withFolder } from '../data.js';
import {
  OPERATIONS as BASICS,
  CODING_JOBS,
  CODINGS,
  type Coding,
  quiet,
  type RoundTrip,
  resized,
  roundTripOf,
  trainJob,
} from '../jobs.js';
import type { Section } from '../report/report.js';
import { sweep } from '../scaling/sweep.js';
import { workersSection } from '../scaling/workers.js';
import { type Case, once, paceOf, Skipped, type Suite, sizeFor } from '../suite.js';
import type { GoalName } from '../targets.js';
import { type Prediction, Predictor } from '../usage/ceiling.js';
import { measureIdleWorkers, predictCommand } from './commands.js';
import { measureCsv } from './csv.js';
import { commandJobOf, OPERATIONS, type Operation } from './operations.js';
import { ceilingsSection, TOO_SHORT } from './sections.js';
import { measureServer } from './server.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 1;
/** Of the suite's time, for each job. Most take longer, since their least rounds do. */
const JOB_SHARE = 0.025;
/** Processor time is steadier than the clock. */
const LEAST_ROUNDS = 2;

export const ceilings = ({ fashionMnist, folder }: { fashionMnist: string; folder: string }): Suite => ({
  name: 'ceilings',
  minutes: 5,
  async open(settings) {
    const size = (full: number): number => sizeFor(settings, full);
    const pace = { ...paceOf(settings, JOB_SHARE), leastRounds: LEAST_ROUNDS };
    const predictor = new Predictor();
    const { cores } = settings;
    // Every count would take too long, so only random trees, encoding and decoding get them all.
    const firstCores = cores.slice(0, 1);

    const images = once(async (): Promise<Labelled> => {
      const { rows, labels } = await readImages(fashionMnist, 'train', FASHION_MEND);
      return { rows: takeRows(rows, size(rowCount(rows))), labels: takeRows(labels, size(rowCount(rows))) };
    });
    const tripWith = (trees: number) =>
      once(async (): Promise<RoundTrip> => {
        const { rows } = await images();
        return roundTripOf(await train(rows, { ...quiet, trees: size(trees) }), rows);
      });
    const [large, standard] = [tripWith(1000), tripWith(500)];

    const training =
      (title: string, name: string, goal: GoalName, options: TrainOptions): Case =>
      async () => {
        const { rows, labels } = await images();
        const all = { ...options, labels: options.task && labels };
        const predictions = await predictor.predict(
          name,
          (pool) => trainJob(rows, { ...all, pool }),
          goal === 'ceiling' ? cores : firstCores,
          pace,
        );
        return ceilingsSection(title, goal, predictions);
      };

    function predictCoding(coding: Coding, trip: RoundTrip): Promise<Prediction[]> {
      const name = `${coding} ${counted(rowCount(trip.rows), 'row')} with ${counted(trip.forest.info.trees, 'tree')}`;
      return predictor.predict(name, (pool) => CODING_JOBS[coding](trip, pool), cores, pace);
    }

    async function small(): Promise<Section> {
      const trip = resized(await standard(), size(10_000));
      const predictions: Prediction[] = [];
      for (const coding of CODINGS) predictions.push(...(await predictCoding(coding, trip)));
      return ceilingsSection('A small batch', 'ceilingOfSmallJob', predictions);
    }

    const bothWays =
      (title: string, verb: keyof typeof OPERATIONS): Case =>
      async () => {
        const operation: Operation = OPERATIONS[verb];
        const trip = resized(await standard(), size(operation.rows));
        const input = operation.inputOf(trip);
        const name = `${verb}, ${counted(rowCount(input), 'row')}`;
        const byLibrary = await predictor.predict(
          `${name}, library`,
          (pool) => operation.job(trip, input, pool),
          firstCores,
          pace,
        );
        const byCommand = await withFolder(async (scratch) =>
          predictCommand(
            await commandJobOf(`${name}, command`, operation, trip, input, scratch),
            cores[0]!,
            pace,
          ),
        );
        const section = ceilingsSection(title, 'ceilingOfOtherWork', [...byLibrary, ...byCommand]);
        return { ...section, notes: byCommand.length === 0 ? [TOO_SHORT] : [] };
      };

    async function penguins(): Promise<Section> {
      const file = join(folder, 'tabular/penguins.csv');
      if (!existsSync(file))
        throw new Skipped(`${file} is missing. Name the folder of tabular/ with --folder.`);
      return withFolder((scratch) =>
        measureIdleWorkers(
          'train on penguins',
          ['train', file, '-o', join(scratch, 'penguins.eforest')],
          pace,
        ),
      );
    }

    async function twoWorkers(): Promise<Section> {
      const trip = await standard();
      const workload = { rows: trip.rows, trees: trip.forest.info.trees, trip };
      return workersSection(workload, await sweep(workload, BASICS, [1, 2], paceOf(settings, 4 * JOB_SHARE)));
    }

    const trees = (kind: string, full: number): string => `train ${counted(size(full), `${kind} tree`)}`;
    return {
      workload: {
        id: `v${VERSION}-${settings.quick ? 'quick' : 'full'}`,
        description: 'Fashion-MNIST, a generated table and penguins',
      },
      cases: {
        'two-workers': twoWorkers,
        train: training('Random trees', trees('random', 1000), 'ceiling', { trees: size(1000) }),
        encode: async () =>
          ceilingsSection('Encoding', 'ceiling', await predictCoding('encode', await large())),
        decode: async () =>
          ceilingsSection('Decoding', 'ceiling', await predictCoding('decode', await large())),
        small,
        supervised: training('Supervised trees', trees('supervised', 136), 'ceilingOfOtherWork', {
          trees: size(136),
          task: 'classify',
        }),
        compact: training(
          'A compact forest',
          `train a code of ${counted(size(98), 'byte')}`,
          'ceilingOfOtherWork',
          {
            bytes: size(98),
          },
        ),
        refined: training('A refined forest', trees('refined', 500), 'ceilingOfOtherWork', {
          trees: size(500),
          refine: true,
        }),
        score: bothWays('Scores', 'score'),
        rules: bothWays('Rules', 'rules'),
        evaluate: bothWays('Evaluation', 'evaluate'),
        repair: bothWays('Repair', 'repair'),
        'csv-encode': () => measureCsv('encode', settings, pace),
        'csv-decode': () => measureCsv('decode', settings, pace),
        'csv-score': () => measureCsv('score', settings, pace),
        penguins,
        server: async () => measureServer(await standard(), cores[0]!, pace),
      },
      close: () => predictor.close(),
    };
  },
});
