import type { Cell } from './model.js';

export const grouped = (count: number): string => count.toLocaleString('en-US');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export const rounded = (value: number): string =>
  Math.abs(value) >= 100 ? grouped(Math.round(value)) : `${Number(value.toPrecision(3))}`;

export function shownCell(cell: Cell): string {
  if (cell === null) return 'missing';
  return typeof cell === 'number' && !Number.isInteger(cell) ? `${Number(cell.toPrecision(7))}` : `${cell}`;
}
