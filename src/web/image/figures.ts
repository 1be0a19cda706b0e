/** A round trip in numbers and words. */
import { stat } from '../controls.js';
import type { Child } from '../dom.js';
import { rounded } from '../words.js';
import type { Frame, Scale } from './frame.js';
import type { Box, RoundTrip } from './round-trip.js';

export const clamp = (value: number, low = 0, high = 1): number => Math.min(Math.max(value, low), high);

export const meanOf = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

export const meanSquaredError = (row: number[], truth: number[]): number =>
  meanOf(row.map((value, at) => (value - truth[at]!) ** 2));

export const widthsOf = ({ lows, highs }: Box): number[] => highs.map((high, at) => high - lows[at]!);

/** `drawn` also has what was erased, since the model's own guess is no measure of its error. */
export function statsOf(trip: RoundTrip, drawn: number[], { black, white }: Scale): Child[] {
  const errors = trip.picked.map((pixel, at) => Math.abs(pixel - drawn[at]!));
  return [
    trip.box &&
      stat(
        'Mean box width',
        rounded(meanOf(widthsOf(trip.box))),
        `Pixels run from ${rounded(black)} to ${rounded(white)}.`,
      ),
    stat(
      'Mean squared error',
      rounded(meanSquaredError(trip.picked, drawn)),
      `Pixels are off by ${rounded(meanOf(errors))} on average.`,
    ),
  ];
}

export function pixelInWords(trip: RoundTrip, { width, channels }: Frame, x: number, y: number): string {
  const at = (y * width + x) * channels;
  const of = (row: number[]): string =>
    row
      .slice(at, at + channels)
      .map((value) => rounded(value ?? Number.NaN))
      .join('/');
  const was = trip.original[at] === null ? 'was filled in as' : 'was';
  const box = trip.box ? `. Its box runs from ${of(trip.box.lows)} to ${of(trip.box.highs)}` : '';
  return `Pixel ${x}, ${y} ${was} ${of(trip.whole)}${box}, and it came back as ${of(trip.picked)}.`;
}

/** Photographs have borders of every shade, so their usual one is grey, and they get no advice. */
const [DARK, LIGHT] = [0.25, 0.75];

export function adviceToInvert(own: number, usual: number): string {
  if (usual < DARK && own > 0.5) return 'The model knows dark backgrounds. Try Invert.';
  return usual > LIGHT && own < 0.5 ? 'The model knows light backgrounds. Try Invert.' : '';
}
