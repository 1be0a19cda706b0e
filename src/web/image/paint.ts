/** Draws rows, boxes and codes, one pixel for each value. The stylesheet enlarges them. */
import type { Code } from '../model.js';
import { meanOf } from './figures.js';
import { type Frame, type Pixels, type Scale, shadeOf } from './frame.js';

type Colour = readonly number[];

function paint(
  canvas: HTMLCanvasElement,
  { width, height }: { width: number; height: number },
  colourAt: (pixel: number) => Colour | undefined,
): void {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const colour = colourAt(pixel);
    if (colour === undefined) continue;
    image.data.set(colour, 4 * pixel);
    image.data[4 * pixel + 3] = 255;
  }
  Object.assign(canvas, { width, height });
  canvas.getContext('2d')!.putImageData(image, 0, 0);
}

function along(ramp: readonly Colour[], share: number): Colour {
  const place = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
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
export function paintRow(canvas: HTMLCanvasElement, frame: Frame, row: Pixels, scale: Scale): void {
  const { channels } = frame;
  paint(canvas, frame, (pixel) =>
    row[pixel * channels] === null
      ? undefined
      : [0, 1, 2].map((c) => shadeOf(row[pixel * channels + (c % channels)]!, scale)),
  );
}

/** A colour pixel shows the mean of its channels. */
export function paintWidths(canvas: HTMLCanvasElement, frame: Frame, widths: number[], full: number): void {
  const { channels } = frame;
  paint(canvas, frame, (pixel) =>
    along(HEAT, meanOf(widths.slice(pixel * channels, (pixel + 1) * channels)) / full),
  );
}

export function paintCode(canvas: HTMLCanvasElement, code: Code, leaves: number[]): void {
  const side = Math.ceil(Math.sqrt(code.length));
  const width = Array.from({ length: side }, (_, i) => side + i).find(
    (across) => code.length % across === 0 && across < 1.25 * side,
  );
  const size = { width: width ?? side, height: Math.ceil(code.length / (width ?? side)) };
  paint(canvas, size, (tree) => {
    const leaf = code[tree];
    return typeof leaf === 'number' ? along(GREENS, leaf / leaves[tree]!) : undefined;
  });
}
