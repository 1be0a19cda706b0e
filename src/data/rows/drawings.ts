/** Draws small grey pictures of shapes, so that eforest has rows to show and time without any files. */

import { allocate } from '../../runtime/memory.js';
import type { Matrix } from './matrix.js';

const SIDE = 28;

/** How far a point lies outside a shape of radius 1. Only exact arithmetic, so every machine draws alike. */
type Outline = (x: number, y: number) => number;

const length = (x: number, y: number): number => Math.sqrt(x * x + y * y);

const OUTLINES: readonly Outline[] = [
  (x, y) => length(x, y) - 1,
  (x, y) => Math.max(Math.abs(x), Math.abs(y)) - 0.8,
  (x, y) => Math.max(0.866 * Math.abs(x) - 0.5 * y, y) - 0.55,
  (x, y) => Math.max(Math.min(Math.abs(x), Math.abs(y)) - 0.3, Math.max(Math.abs(x), Math.abs(y)) - 1),
  (x, y) => Math.max(length(x, y) - 1, 0.8 - length(x - 0.5, y)),
];

export const SHAPE_KINDS = OUTLINES.length;

/** Uniform numbers in [0, 1): a Weyl sequence through MurmurHash3's finaliser. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x632be5ab);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Picture i shows shape i modulo SHAPE_KINDS, filled or as an outline, at a random place, size and angle. */
export function drawShapes(count: number, seed: number): Matrix<Uint8Array> {
  const random = seededRandom(seed);
  const between = (low: number, high: number): number => low + (high - low) * random();
  const data = allocate('uint8', count * SIDE * SIDE);
  for (let picture = 0, at = 0; picture < count; picture++) {
    const outline = OUTLINES[picture % SHAPE_KINDS]!;
    const [centreX, centreY, radius] = [between(9, 18), between(9, 18), between(6, 13)];
    const [towardsX, towardsY] = [between(-1, 1), between(-1, 1)];
    const [cos, sin] = [towardsX / length(towardsX, towardsY), towardsY / length(towardsX, towardsY)];
    const [brightness, shading, stroke] = [
      between(150, 255),
      between(0, 60),
      random() < 0.5 ? between(0.6, 1.6) : 0,
    ];
    for (let row = 0; row < SIDE; row++) {
      for (let column = 0; column < SIDE; column++) {
        const x = ((column - centreX) * cos + (row - centreY) * sin) / radius;
        const y = ((row - centreY) * cos - (column - centreX) * sin) / radius;
        const pixelsOutside = outline(x, y) * radius;
        const cover = 0.5 - (stroke > 0 ? Math.abs(pixelsOutside) - stroke : pixelsOutside);
        data[at++] = Math.min(Math.max(cover, 0), 1) * Math.min(brightness + shading * x, 255);
      }
    }
  }
  return { data, shape: [count, SIDE, SIDE] };
}
