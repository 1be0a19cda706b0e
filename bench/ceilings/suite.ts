/** Work with as many workers as a many-core machine has, against the targets for it. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Pool, type TrainOptions, train } from '../../src/index.js';
import { allocateBytes } from '../../src/runtime/memory.js';
import { counted, grouped } from '../../src/wording.js';
import { type Coding, JOBS, quiet, resized, roundTripOf, trainJob } from '../jobs.js';
import type { Job } from '../measure.js';
import { readFashion } from '../quality/images.js';
import type { Section } from '../report/report.js';
import { bytesMoved, sizesOf } from '../scaling/bandwidth.js';
import { once, paceOf, type Suite, sizeFor } from '../suite.js';
import { Predictor } from '../usage/ceiling.js';
import { measureCsv } from './csv.js';
import { ceilingsSection } from './sections.js';
import { measureServer } from './server.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 2;
/** Of the suite's time, for each job. */
const JOB_SHARE = 0.05;
const CODED_ROWS = 600_000;

export const ceilings = (fashionMnist: string): Suite => ({
  name: 'ceilings',
  minutes: 3,
  async open(settings) {
    const { cores, quick } = settings;
    const size = (full: number): number => sizeFor(settings, full);
    const pace = paceOf(settings, JOB_SHARE);
    const predictor = new Predictor();
    const images = once(async () => (await readFashion(fashionMnist, quick)).training);
    const standard = once(async () =>
      roundTripOf(await train(await images(), { ...quiet, trees: size(500) }), await images()),
    );

    async function training(): Promise<Section> {
      const rows = await images();
      const options: TrainOptions = { method: 'random', trees: size(1000), sample: 0 };
      const name = `train ${counted(options.trees!, 'deep tree')}`;
      return ceilingsSection(
        'Training',
        await predictor.predict(name, (pool) => trainJob(rows, { ...options, pool }), cores, pace),
      );
    }

    async function coding(verb: Coding): Promise<Section> {
      const trip = resized(await standard(), size(CODED_ROWS));
      const name = `${verb} ${counted(rowCount(trip.rows), 'row')}`;
      const [input, result] = verb === 'encode' ? [trip.rows, trip.codes] : [trip.codes, trip.decoded];
      const into = allocateBytes(result.data.byteLength);
      const reusing = (pool: Pool): Job => {
        const options = { ...quiet, pool, into };
        return { ...JOBS[verb](trip, pool), work: () => trip.forest[verb](input, options) };
      };
      const predictions = [
        ...(await predictor.predict(name, (pool) => JOBS[verb](trip, pool), cores, pace)),
        ...(await predictor.predict(`${name} into memory that is used again`, reusing, cores, pace)),
      ];
      const bytes = Math.round(bytesMoved(sizesOf(trip.forest), rowCount(trip.rows) / cores[0]!));
      const note = `With ${grouped(cores[0]!)} workers a row moves ${grouped(bytes)} bytes: itself, its code and its share of the trees.`;
      return { ...ceilingsSection(`The default trees: ${verb}`, predictions), notes: [note] };
    }

    return {
      workload: {
        id: `v${VERSION}-${quick ? 'quick' : 'full'}`,
        description: 'Fashion-MNIST and a generated table',
      },
      cases: {
        train: training,
        encode: () => coding('encode'),
        decode: () => coding('decode'),
        'csv-encode': () => measureCsv('encode', settings, pace),
        'csv-decode': () => measureCsv('decode', settings, pace),
        'csv-score': () => measureCsv('score', settings, pace),
        server: async () => measureServer(await standard(), cores[0]!, pace),
      },
      close: () => predictor.close(),
    };
  },
});
