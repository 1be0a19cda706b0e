/** What the harness computes from its timings. */
import { extent, median } from 'simple-statistics';
import type { Figure } from './report/report.js';

/** The median, with the least and greatest value as its spread. */
export function summarise(values: readonly number[]): Figure {
  const [low, high] = extent([...values]);
  return { value: median([...values]), low, high, runs: values.length };
}

/** Divides round by round, so that a machine's drift cancels. */
export const ratioOf = (above: readonly number[], below: readonly number[], factor = 1): Figure =>
  summarise(above.map((value, round) => (factor * value) / below[round]!));

export const rateOf = (seconds: readonly number[]): Figure => summarise(seconds.map((each) => 1 / each));

export const scaled = (values: readonly number[], factor: number): Figure =>
  summarise(values.map((value) => value * factor));

/** What is left of each round's time without a part of it. Nothing, if in some round noise has swallowed the rest. */
export function without(whole: readonly number[], part: readonly number[]): number[] | undefined {
  const rest = whole.map((seconds, round) => seconds - part[round]!);
  return rest.every((seconds) => seconds > 0) ? rest : undefined;
}

/** How many times the cost of `few` rows that of `many` may be, if it grows as n log n. */
export const nLogNGrowth = (few: number, many: number): number =>
  (many * Math.log(many)) / (few * Math.log(few));

/** 1, 2, 4 … and `most` itself. */
export function doublingsTo(most: number): number[] {
  const counts: number[] = [];
  for (let count = 1; count < most; count *= 2) counts.push(count);
  return [...counts, most];
}
