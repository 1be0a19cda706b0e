/** What the writers of text share. */
import type { Vector } from '../cells/block.js';
import { plainCell } from '../cells/readers.js';
import { isList } from '../rows/matrix.js';
import { timeText } from '../rows/times.js';

export const timeTextOf = ({ unit, stored }: Vector, time: number): string =>
  timeText(time, unit ?? (stored?.name === 'timestamp' ? 'second' : 'day'));

/** A bigint keeps its digits, and stays a number. */
export function jsonOf(cell: unknown): string {
  if (typeof cell === 'bigint') return String(cell);
  if (plainCell(cell) !== undefined) return JSON.stringify(plainCell(cell));
  if (isList(cell)) return `[${Array.from(cell, jsonOf).join()}]`;
  return `{${Object.entries(cell as object)
    .map(([name, inner]) => `${JSON.stringify(name)}:${jsonOf(inner)}`)
    .join()}}`;
}
