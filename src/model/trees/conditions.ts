/** What a box says about one column, as data and in words. */
import type { Cell } from '../../data/rows/table.js';

export interface Condition {
  column: string;
  /** The value is greater than this. For numbers, integers and dates. */
  above?: Cell;
  atMost?: Cell;
  /** Imported trees can treat one number, such as 0, apart: it fits though it lies outside the bounds. */
  also?: number;
  /** It does not fit, though it lies inside them. */
  except?: number;
  /** The value is one of these. For categories and booleans, and empty where it must be missing. */
  among?: Cell[];
  /** Whether a label that training never had fits too, or a number that no imported tree names. For categories. */
  unseen?: boolean;
  /** Whether a missing value fits too. */
  missing: boolean;
  text: string;
}

/** Names and labels are quoted only where they could be mistaken for a rule's own words. */
export const word = (cell: Cell): string =>
  /^\s|\s$|[\p{Cc}",]| (and|or) |^(missing|unseen|not .*|)$/u.test(String(cell))
    ? JSON.stringify(cell)
    : String(cell);

/** Short where that keeps the two bounds apart. The condition's fields are exact. */
export function boundsInWords(above: number, atMost: number): [string, string] {
  const short = (bound: number): number =>
    Math.abs(bound) >= 1e6 && Math.abs(bound) < 1e21 ? bound : Number(bound.toPrecision(8));
  return short(above) < short(atMost) ? [`${short(above)}`, `${short(atMost)}`] : [`${above}`, `${atMost}`];
}
