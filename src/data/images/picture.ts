/** One picture of originals, reconstructions and their differences, side by side. */
import { dtypeOf } from '../../runtime/dtype.js';
import { type Matrix, rowCount } from '../rows/matrix.js';
import { frameOf, shapeOf } from './frame.js';

export const PICTURE_ROWS = 24;
const TRIPLES_ACROSS = 4;
/** Small images are enlarged to about this many pixels across. */
const TILE_PIXELS = 96;
const [GAP, WIDE_GAP, BACKGROUND] = [2, 14, 128];
/** Differences are mostly faint, so they are drawn this many times as bright. */
export const DIFFERENCE_GAIN = 4;

/** Bytes are drawn as they are, and other numbers from their least to their greatest. */
function shadesOf({ data }: Matrix): { black: number; perUnit: number } {
  if (dtypeOf(data) === 'uint8') return { black: 0, perUnit: 1 };
  const values = Float64Array.from(data as ArrayLike<number>, Number)
    .filter(Number.isFinite)
    .sort();
  return { black: values[0] ?? 0, perUnit: 255 / (values.at(-1)! - values[0]! || 1) };
}

/** Returns one image, as a matrix of one row. */
export function drawComparison(originals: Matrix, decoded: Matrix): Matrix {
  const { width, height, channels } = frameOf(decoded.shape.slice(1));
  const { black, perUnit } = shadesOf(originals);
  const zoom = Math.max(1, Math.floor(TILE_PIXELS / Math.max(width, height)));
  const [tileWidth, tileHeight] = [width * zoom + GAP, height * zoom + WIDE_GAP];
  const tripleWidth = 3 * tileWidth - GAP + WIDE_GAP;
  const across = Math.min(TRIPLES_ACROSS, rowCount(originals));
  const canvas = {
    width: WIDE_GAP + across * tripleWidth,
    height: WIDE_GAP + Math.ceil(rowCount(originals) / across) * tileHeight,
    channels,
  };
  const pixels = new Uint8ClampedArray(canvas.width * canvas.height * channels).fill(BACKGROUND);
  for (let row = 0; row < rowCount(originals); row++) {
    const [left, top] = [
      WIDE_GAP + (row % across) * tripleWidth,
      WIDE_GAP + Math.floor(row / across) * tileHeight,
    ];
    for (let y = 0; y < height * zoom; y++) {
      for (let x = 0; x < width * zoom; x++) {
        for (let channel = 0; channel < channels; channel++) {
          const cell =
            ((row * height + Math.floor(y / zoom)) * width + Math.floor(x / zoom)) * channels + channel;
          const [was, is] = [originals, decoded].map(
            ({ data }) => (Number(data[cell]) - black) * perUnit,
          ) as [number, number];
          for (const [tile, shade] of [was, is, Math.abs(was - is) * DIFFERENCE_GAIN].entries()) {
            pixels[((top + y) * canvas.width + left + tile * tileWidth + x) * channels + channel] = shade;
          }
        }
      }
    }
  }
  return { data: new Uint8Array(pixels.buffer), shape: [1, ...shapeOf(canvas)] };
}
