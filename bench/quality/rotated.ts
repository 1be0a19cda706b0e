/** What rotating a compact forest gains and costs, and how a plain one bears lost entries. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { createPool, type Forest, train } from '../../src/index.js';
import { fileBytesOf } from '../data.js';
import { quiet } from '../jobs.js';
import { alternate, type Contender, type Pace, secondsOf } from '../measure.js';
import { meanSquaredError } from '../paper/data/metrics.js';
import { drawEntries, loseEntries } from '../paper/experiments/corrupt-codes.js';
import type { Section } from '../report/report.js';
import { ratioOf } from '../statistics.js';
import { target } from '../targets.js';
import type { ImageSet } from './images.js';

const errorOf = async ({ training, test }: ImageSet, bytes: number, rotate: boolean): Promise<number> =>
  (await (await train(training, { bytes, rotate, sample: 0 })).evaluate(test, quiet)).mse!;

async function errorWithLosses({ training, test }: ImageSet, bytes: number, share: number): Promise<number> {
  const forest = await train(training, { bytes, sample: 0 });
  const codes = await forest.encode(test, quiet);
  return meanSquaredError(test, await forest.decode(loseEntries(codes, drawEntries(codes, share, 0))));
}

/** For each step, the time that the rotated forest takes against the plain one, on one worker. */
async function costsOn({ training, test }: ImageSet, bytes: number, pace: Pace) {
  const pool = createPool({ workers: 1 });
  const forests: Forest[] = [];
  const contenders = (work: (side: number) => Promise<unknown>): [Contender, Contender] =>
    [0, 1].map((side) => ({
      run: async () => ({ seconds: (await secondsOf(() => work(side)))[0], units: rowCount(test) }),
    })) as [Contender, Contender];
  const ratio = async (work: (side: number) => Promise<unknown>, seconds: number) => {
    const [plain, rotated] = await alternate(contenders(work), { ...pace, seconds });
    return ratioOf(rotated, plain);
  };
  const trainingRatio = await ratio(async (side) => {
    forests[side] = await train(training, { bytes, rotate: side === 1, sample: 0, pool });
  }, 0);
  const codes = await Promise.all(forests.map((forest) => forest.encode(test, quiet)));
  const ratios = {
    training: trainingRatio,
    encoding: await ratio((side) => forests[side]!.encode(test, quiet), pace.seconds),
    decoding: await ratio((side) => forests[side]!.decode(codes[side]!), pace.seconds),
  };
  const fileBytes = await Promise.all(forests.map(fileBytesOf));
  const error = (await forests[1]!.evaluate(test, quiet)).mse!;
  await pool.close();
  return { ratios, fileBytes, error };
}

export async function rotateImages(
  sets: Record<'cifar' | 'fashion' | 'mnist', ImageSet>,
  pace: Pace,
): Promise<Section> {
  const { cifar, fashion, mnist } = sets;
  const { ratios, fileBytes, error } = await costsOn(cifar, 768, pace);
  return {
    title: 'Rotated compact forests',
    notes: [
      'Errors are mean squared, on test images. No model keeps a sample. Lost entries differ from row to row.',
    ],
    tables: [],
    targets: [
      target('rotated768', 'error on CIFAR-10 at 768 bytes', { value: error }),
      target('rotated192', 'error on CIFAR-10 at 192 bytes', { value: await errorOf(cifar, 192, true) }),
      target('rotated98', 'error on Fashion-MNIST at 98 bytes', { value: await errorOf(fashion, 98, true) }),
      target('lostQuarter', 'error on MNIST at 196 bytes, not rotated, a quarter lost', {
        value: await errorWithLosses(mnist, 196, 0.25),
      }),
      ...['plain', 'rotated'].map((kind, side) =>
        target('cifarFile', `${kind} model of CIFAR-10 at 768 bytes`, { value: fileBytes[side]! / 1e6 }),
      ),
      ...Object.entries(ratios).map(([step, ratio]) =>
        target('rotatingTime', `time for ${step} CIFAR-10, against not rotating`, ratio),
      ),
    ],
  };
}
