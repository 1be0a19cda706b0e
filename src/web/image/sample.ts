/** Made-up images that suit a model. No leaf is decoded for them, since one may stand for a training image. */
import type { Client } from '../api.js';
import { holdsFloats, type MatrixSchema, type Model } from '../model.js';
import { seededRandom } from '../random.js';
import { clamp, meanOf, meanSquaredError } from './figures.js';
import { backgroundOf, type Frame, type Scale } from './frame.js';
import { imageOfRow } from './paint.js';
import type { Usual } from './round-trip.js';
import { shapeOn } from './shapes.js';

/** The predictors of a wider row relate only the pixels of one band, and would make up stripes. */
const MOST_COLUMNS = 1024;
const FIRST_PIXELS = 8;
const KEPT_SHARES = Array<number>(9).fill(0.15);
/** As a share of the variance of images that have only black and white. */
const CONTRAST = 0.65;
/** The share of its variance by which a round image may change in a quarter turn. */
const NEARLY_ROUND = 0.05;

function isRound(image: number[], { width, height, channels }: Frame): boolean {
  const turned = image.map((_, at) => {
    const pixel = Math.floor(at / channels);
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    return image[(x * width + width - 1 - y) * channels + (at % channels)]!;
  });
  const variance = meanSquaredError(image, Array(image.length).fill(meanOf(image)));
  return width === height && meanSquaredError(image, turned) <= NEARLY_ROUND * variance;
}

/** Predictors that learnt from only a few images could come close to one of them. */
const canMakeUp = ({ columns, learntRows }: Model): boolean =>
  columns <= MOST_COLUMNS && learntRows > columns;

export function sampler(model: Model, schema: MatrixSchema, frame: Frame) {
  const random = seededRandom(7);
  let turn = 0;

  /** From a few random pixels, the model fills in the rest. It then redraws most of that, again and again. */
  async function madeUp(client: Client, average: number[]): Promise<number[]> {
    const [lowest, highest] = [Number(model.range!.lowest), Number(model.range!.highest)];
    const variances = average.map((mean) => (mean - lowest) * (highest - mean));
    let image = average.map((mean) => (lowest + (highest - lowest) * random() < mean ? highest : lowest));
    for (const share of [FIRST_PIXELS / model.columns, ...KEPT_SHARES]) {
      const kept = image.map((value) => (random() < share ? value : null));
      const filled = (await client.fill<number>({ rows: [kept] }))[0]!;
      // Without its brightness and contrast restored, the image would fade into the mean or the background.
      const lack = (meanOf(average) - meanOf(filled)) / meanOf(variances);
      const lit = filled.map((value, at) => value + lack * variances[at]!);
      const gain = Math.sqrt((CONTRAST * meanOf(variances)) / (meanSquaredError(lit, average) || 1));
      image = average.map((mean, at) => clamp(mean + gain * (lit[at]! - mean), lowest, highest));
      if (!holdsFloats(schema)) image = image.map(Math.round);
    }
    return image;
  }

  /** A round mean image comes from things at every angle. Shapes suit such a model, which makes up only blots. */
  return async (client: Client, { mean, median }: Usual, scale: Scale): Promise<ImageData> =>
    canMakeUp(model) && !isRound(mean, frame)
      ? imageOfRow(frame, await madeUp(client, mean), scale)
      : shapeOn(backgroundOf(median, frame, scale), frame, turn++, random);
}
