/** Where bins and boxes lie in memory. */
import type { Layout } from './native.js';

const CACHE_LINE = 64;

/** Lines start an odd number of cache lines apart, or one row's cells would share a few cache sets. */
export function layoutOf(rows: number, columns: number, binBytes: number): Layout {
  const perLine = CACHE_LINE / binBytes;
  const stride = rows < perLine ? rows : (Math.ceil(rows / perLine) | 1) * perLine;
  return { rows, columns, stride, binBytes };
}

export const binsBytes = ({ columns, stride, binBytes }: Layout): number => columns * stride * binBytes;
export const boxesBytes = (layout: Layout): number => 2 * binsBytes(layout);
export const generalBoxesBytes = ({ rows, sideStart }: { rows: number; sideStart: Uint32Array }): number =>
  rows * sideStart.at(-1)! * 4;
