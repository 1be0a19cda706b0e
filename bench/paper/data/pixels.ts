/** Rearranges images of bytes, which are rows × height × width, then channels if there are several. */

import { type Matrix, product, sliceRows, stackRows } from '../../../src/data/rows/matrix.js';
import { dtypeOf } from '../../../src/runtime/dtype.js';
import { allocate } from '../../../src/runtime/memory.js';

export const channelsOf = ({ shape }: Matrix): number => shape[3] ?? 1;

function fill(like: Matrix, shape: number[], valueAt: (at: number) => number): Matrix {
  const data = allocate(dtypeOf(like.data), product(shape));
  for (let at = 0; at < data.length; at++) data[at] = valueAt(at);
  return { data, shape };
}

export function splitChannels(images: Matrix): Matrix[] {
  const channels = channelsOf(images);
  if (channels === 1) return [images];
  return Array.from({ length: channels }, (_, channel) =>
    fill(images, images.shape.slice(0, 3), (at) => images.data[at * channels + channel] as number),
  );
}

export function joinChannels(planes: readonly Matrix[]): Matrix {
  const [first, channels] = [planes[0]!, planes.length];
  if (channels === 1) return first;
  const valueAt = (at: number): number => planes[at % channels]!.data[Math.floor(at / channels)] as number;
  return fill(first, [...first.shape, channels], valueAt);
}

/** The weights are those of ITU-R BT.601. */
export function toGrey(images: Matrix): Matrix {
  const rgb = images.data as Uint8Array;
  return fill(images, images.shape.slice(0, 3), (at) =>
    Math.round(0.299 * rgb[3 * at]! + 0.587 * rgb[3 * at + 1]! + 0.114 * rgb[3 * at + 2]!),
  );
}

/** The middle of each square image. */
export function crop(images: Matrix, side: number): Matrix {
  const [rows, whole] = images.shape as [number, number];
  const [margin, channels] = [(whole - side) >> 1, channelsOf(images)];
  return fill(images, [rows, side, side, ...images.shape.slice(3)], (at) => {
    const line = Math.floor(at / (side * channels));
    const from = Math.floor(line / side) * whole + margin + (line % side);
    return images.data[(from * whole + margin) * channels + (at % (side * channels))] as number;
  });
}

export const pickRows = (rows: Matrix, chosen: readonly number[]): Matrix =>
  stackRows(chosen.map((row) => sliceRows(rows, row, row + 1)));

/** The images side by side, as one image of bytes. */
export function strip(images: Matrix, gap: number): Matrix {
  const [count, height, width] = images.shape as [number, number, number];
  const line = width * channelsOf(images);
  const pitch = line + gap * channelsOf(images);
  const data = new Uint8ClampedArray(height * count * pitch).fill(255);
  for (let at = 0; at < count * height; at++) {
    const pixels = images.data.subarray(at * line, (at + 1) * line) as Uint8Array;
    data.set(pixels, ((at % height) * count + Math.floor(at / height)) * pitch);
  }
  const shape = [1, height, count * (width + gap), ...images.shape.slice(3)];
  return { data: new Uint8Array(data.buffer), shape };
}
