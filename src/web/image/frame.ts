/** Which rows are images, and how their values become pixels. */
import type { MatrixSchema } from '../model.js';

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

export function rowOf({ data }: ImageData, { channels }: Frame, { black, white }: Scale): number[] {
  const row: number[] = [];
  for (let at = 0; at < data.length; at += 4) {
    const [red, green, blue] = [data[at]!, data[at + 1]!, data[at + 2]!];
    const bytes =
      channels === 3 ? [red, green, blue] : [Math.round(0.2126 * red + 0.7152 * green + 0.0722 * blue)];
    for (const byte of bytes) row.push(black + (byte * (white - black)) / 255);
  }
  return row;
}

export const shadeOf = (value: number, { black, white }: Scale): number =>
  (255 * (value - black)) / (white - black);
