/** Draws rows, boxes and codes, one pixel for each value. The stylesheet enlarges them. */
import type { Code } from '../model.js';
import { clamp, meanOf } from './figures.js';
import { type Frame, type Pixels, type Scale, shadeOf } from './frame.js';

type Colour = readonly number[];

export function paint(canvas: HTMLCanvasElement, image: ImageData): void {
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext('2d')!.putImageData(image, 0, 0);
}

function imageOf(width: number, height: number, colourAt: (pixel: number) => Colour | undefined): ImageData {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const colour = colourAt(pixel);
    if (colour === undefined) continue;
    image.data.set(colour, 4 * pixel);
    image.data[4 * pixel + 3] = 255;
  }
  return image;
}

function along(ramp: readonly Colour[], share: number): Colour {
  const place = clamp(share) * (ramp.length - 1);
  const [from, to] = [ramp[Math.floor(place)]!, ramp[Math.ceil(place)]!];
  return from.map((part, i) => part + (to[i]! - part) * (place % 1));
}

/** The stylesheet's legend has the same stops. */
const HEAT = [
  [8, 6, 24],
  [92, 30, 120],
  [200, 62, 92],
  [248, 148, 48],
  [252, 244, 176],
];
const GREENS = [
  [14, 70, 52],
  [52, 160, 108],
  [200, 238, 170],
];

/** An erased pixel stays clear, and shows the stylesheet's hatching. */
export const imageOfRow = ({ width, height, channels }: Frame, row: Pixels, scale: Scale) =>
  imageOf(width, height, (pixel) =>
    row[pixel * channels] === null
      ? undefined
      : [0, 1, 2].map((c) => shadeOf(row[pixel * channels + (c % channels)]!, scale)),
  );

/** A colour pixel shows the mean of its channels. */
export const imageOfWidths = ({ width, height, channels }: Frame, widths: number[], full: number) =>
  imageOf(width, height, (pixel) =>
    along(HEAT, meanOf(widths.slice(pixel * channels, (pixel + 1) * channels)) / full),
  );

export function imageOfCode(code: Code, leaves: number[]): ImageData {
  const side = Math.ceil(Math.sqrt(code.length));
  const widths = Array.from({ length: Math.ceil(side / 4) }, (_, i) => side + i);
  const width = widths.find((across) => code.length % across === 0) ?? side;
  return imageOf(width, Math.ceil(code.length / width), (tree) => {
    const leaf = code[tree];
    return typeof leaf === 'number' ? along(GREENS, leaf / leaves[tree]!) : undefined;
  });
}
