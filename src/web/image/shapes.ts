/** Made-up drawings, like those that the demo trains on. */
import type { Random } from '../random.js';
import { type Frame, imageDrawn } from './frame.js';

const CROSS = 'M-.3-1h.6v.7h.7v.6h-.7v.7h-.6v-.7h-.7v-.6h.7z';
const MOON = 'M.61-.792A1 1 0 1 0 .61.792A.8.8 0 1 1 .61-.792z';
const TRIANGLE = 'M0-1.1L.95.55H-.95z';
const SQUARE = 'M-.8-.8h1.6v1.6h-1.6z';
const DISC = 'M1 0A1 1 0 1 0-1 0A1 1 0 1 0 1 0z';
const SHAPES = [CROSS, MOON, TRIANGLE, SQUARE, DISC];

/** `background` is a lightness from 0 to 1. */
export const shapeOn = (background: number, frame: Frame, turn: number, random: Random): ImageData =>
  imageDrawn(frame, (pen) => {
    const between = (low: number, high: number): number => low + (high - low) * random();
    const { width, height, channels } = frame;
    const hue = between(0, 360);
    const tone = (shift: number, light: number): string =>
      `hsl(${hue + shift} ${channels === 3 ? 35 : 0}% ${light}%)`;
    pen.fillStyle = tone(180, 100 * background);
    pen.fillRect(0, 0, width, height);

    const radius = between(0.32, 0.4) * Math.min(width, height);
    pen.translate(between(0.45, 0.55) * width, between(0.45, 0.55) * height);
    pen.rotate(between(0, 2 * Math.PI));
    pen.scale(radius, radius);
    const ink = pen.createLinearGradient(-1, 0, 1, 0);
    ink.addColorStop(0, tone(0, background > 0.5 ? 36 : 64));
    ink.addColorStop(1, tone(30, background > 0.5 ? 8 : 92));
    Object.assign(pen, { fillStyle: ink, strokeStyle: ink, lineWidth: 0.2 });
    const shape = new Path2D(SHAPES[turn % SHAPES.length]);
    if (turn % 3 === 2) pen.stroke(shape);
    else pen.fill(shape);
  });
