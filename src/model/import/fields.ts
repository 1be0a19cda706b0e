/** Checks of what a parsed file holds, for all loaders. `what` names the field in a message. */
import { EforestError } from '../../errors.js';
import { grouped, shown } from '../../wording.js';

export type Fields = Record<string, unknown>;

export const badForest = (message: string): EforestError => new EforestError('BAD_FOREST', message);

export const damaged = (fault: string): EforestError =>
  badForest(`The file is damaged: ${fault}. Save the model again.`);

export const cutOff = (sign: string): EforestError =>
  badForest(`The file is cut off: ${sign}. Copy or save the model again.`);

export const MAX_INT32 = 2 ** 31 - 1;

/** Anything but an object has no fields. */
export const fieldsOf = (value: unknown): Fields => Object(value);

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value);

export function listOf(value: unknown, what: string, length?: number): ArrayLike<unknown> {
  if (!isList(value)) throw damaged(`expected an array for ${what}, but got ${shown(value)}`);
  if (length !== undefined && value.length !== length) {
    throw damaged(`expected ${what} to have length ${grouped(length)}, but it has ${grouped(value.length)}`);
  }
  return value;
}

/** XGBoost and LightGBM write counts as text. */
export function countIn(value: unknown, what: string): number {
  const count = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  if (typeof count === 'number' && Number.isInteger(count) && count >= 0) return count;
  throw damaged(`expected a count for ${what}, but got ${shown(value)}`);
}

interface Bounds {
  length?: number | undefined;
  least?: number;
  most?: number;
}

export function integersOf(value: unknown, what: string, bounds: Bounds = {}): Int32Array {
  const { length, least = -MAX_INT32 - 1, most = MAX_INT32 } = bounds;
  const list = listOf(value, what, length);
  const integers = new Int32Array(list.length);
  for (let at = 0; at < list.length; at++) {
    const item = list[at];
    if (typeof item !== 'number' || !Number.isInteger(item) || item < least || item > most) {
      throw damaged(`${what} cannot hold ${shown(item)}`);
    }
    integers[at] = item;
  }
  return integers;
}

/** 1 where the list has 0 or false. */
export function oppositeFlagsOf(value: unknown, what: string, length: number): Uint8Array {
  const list = listOf(value, what, length);
  const flags = new Uint8Array(length);
  for (let at = 0; at < length; at++) {
    const item = list[at];
    if (item === 0 || item === false) flags[at] = 1;
    else if (item !== 1 && item !== true) throw damaged(`${what} cannot hold ${shown(item)}`);
  }
  return flags;
}

export function thresholdOf(value: unknown, what: string): number {
  if (typeof value === 'number' && !Number.isNaN(value)) return value;
  throw damaged(`expected a number for a threshold of ${what}, but got ${shown(value)}`);
}
