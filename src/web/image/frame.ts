/** Which rows are images, and how their values become pixels. */
import { holdsFloats, type MatrixSchema, type Range } from '../model.js';

export interface Frame {
  width: number;
  height: number;
  channels: number;
}

/** The values that stand for black and white. */
export interface Scale {
  black: number;
  white: number;
}

/** Height × width, with 1 or 3 channels last. A flat row is a grey square if it can be one. */
export function frameOf({ shape }: MatrixSchema): Frame | undefined {
  const side = Math.sqrt(shape[0] ?? 0);
  const [height, width, channels = 1, ...more] = shape.length === 1 && side > 1 ? [side, side] : shape;
  const fits = Number.isInteger(height) && width && (channels === 1 || channels === 3) && more.length === 0;
  return fits ? { height: height!, width, channels } : undefined;
}

/** Null where a pixel is erased. */
export type Pixels = (number | null)[];

const USUAL_SCALES: Scale[] = [
  { black: 0, white: 1 },
  { black: -1, white: 1 },
  { black: 0, white: 255 },
  { black: 0, white: 65_535 },
];
/** Training images need not reach both ends of their scale. */
const LEAST_COVER = 0.75;

export function scaleOf(schema: MatrixSchema, range: Range | undefined): Scale {
  const [lowest, highest] = [Number(range?.lowest), Number(range?.highest)];
  if (!(lowest < highest)) return { black: 0, white: holdsFloats(schema) ? 1 : 255 };
  const covers = ({ black, white }: Scale): boolean =>
    black <= lowest && highest <= white && highest - lowest >= LEAST_COVER * (white - black);
  return USUAL_SCALES.find(covers) ?? { black: lowest, white: highest };
}

export function imageDrawn({ width, height }: Frame, draw: (pen: OffscreenCanvasRenderingContext2D) => void) {
  const pen = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true })!;
  draw(pen);
  return pen.getImageData(0, 0, width, height);
}

/** With what lies under the erased pixels. */
export function valuesOf({ data }: ImageData, { channels }: Frame, { black, white }: Scale): number[] {
  const row: number[] = [];
  for (let at = 0; at < data.length; at += 4) {
    const [red, green, blue] = [data[at]!, data[at + 1]!, data[at + 2]!];
    const bytes =
      channels === 3 ? [red, green, blue] : [Math.round(0.2126 * red + 0.7152 * green + 0.0722 * blue)];
    for (const byte of bytes) row.push(black + (byte * (white - black)) / 255);
  }
  return row;
}

export const withHoles = (values: number[], { data }: ImageData, { channels }: Frame): Pixels =>
  values.map((value, at) => (data[4 * Math.floor(at / channels) + 3] === 0 ? null : value));

export const shadeOf = (value: number, { black, white }: Scale): number =>
  (255 * (value - black)) / (white - black);

/** How light an image's background is, from 0 to 1: the median of its border. NaN if that is all erased. */
export function backgroundOf(row: Pixels, { width, height, channels }: Frame, scale: Scale): number {
  const border = row.filter((value, at): value is number => {
    const pixel = Math.floor(at / channels);
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    return value !== null && (x === 0 || y === 0 || x === width - 1 || y === height - 1);
  });
  return shadeOf(border.sort((a, b) => a - b)[border.length >> 1] ?? Number.NaN, scale) / 255;
}
