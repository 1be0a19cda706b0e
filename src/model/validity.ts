/** For the checks of what a model file says. The native code trusts all that passes them. */
import { EforestError } from '../errors.js';

export const invalid = (reason: string): EforestError =>
  new EforestError('BAD_MODEL', `The model is not valid: ${reason}.`);

export function ensure(holds: unknown, fault: string): asserts holds {
  if (!holds) throw invalid(fault);
}

export const FINITE: [number, number] = [-Number.MAX_VALUE, Number.MAX_VALUE];

export const total = (counts: Uint32Array): number => counts.reduce((sum, count) => sum + count, 0);

export function isAscending(values: ArrayLike<number>, least: number, most: number): boolean {
  for (let i = 1; i < values.length; i++) if (!(values[i]! > values[i - 1]!)) return false;
  return values.length === 0 || (values[0]! >= least && values[values.length - 1]! <= most);
}

/** The runs of `array` that `starts` marks out, one for each column. */
export function runsOf<Run extends Uint32Array | Float64Array>(
  starts: Uint32Array,
  array: Run,
): (column: number) => Run {
  const inOrder = starts.every((start, i) => start >= (starts[i - 1] ?? 0));
  ensure(inOrder && starts.at(-1) === array.length, 'its columns do not line up with their values');
  return (column) => array.subarray(starts[column], starts[column + 1]) as Run;
}
