/** Turns a comparison that a library makes after rounding to float32 into one of float64. */

const scratch = new DataView(new ArrayBuffer(8));
/** Rounding treats infinity as if it were this, the next power of two. */
const OVERFLOW = 2 ** 128;
const LEAST_FLOAT32 = 2 ** -149;

/** The greatest float64 below a finite one. */
export function float64Before(value: number): number {
  if (value === 0) return -Number.MIN_VALUE;
  scratch.setFloat64(0, value);
  scratch.setBigUint64(0, scratch.getBigUint64(0) + (value > 0 ? -1n : 1n));
  return scratch.getFloat64(0);
}

function float32Before(value: number): number {
  if (value === 0) return -LEAST_FLOAT32;
  scratch.setFloat32(0, value);
  scratch.setUint32(0, scratch.getUint32(0) + (value > 0 ? -1 : 1));
  return scratch.getFloat32(0);
}

const float32After = (value: number): number => -float32Before(-value);

/** The greatest float64 that rounds to the lower of two neighbouring float32. */
function lastBetween(lower: number, upper: number): number {
  const halfway = (Math.max(lower, -OVERFLOW) + Math.min(upper, OVERFLOW)) / 2;
  return Math.fround(halfway) === lower ? halfway : float64Before(halfway);
}

/** The greatest float64 x with float32(x) < float32(limit), or -Infinity if there is none. */
export function lastRoundedBelow(limit: number): number {
  const upper = Math.fround(limit);
  return upper === Number.NEGATIVE_INFINITY ? upper : lastBetween(float32Before(upper), upper);
}

/** The greatest float64 x with float32(x) <= limit. */
export function lastRoundedAtMost(limit: number): number {
  if (limit === Number.POSITIVE_INFINITY) return limit;
  const nearest = Math.fround(limit);
  const lower = nearest > limit ? float32Before(nearest) : nearest;
  return lastBetween(lower, float32After(lower));
}

/**
 * The float32 whose shortest decimal was read as this float64. Rounding twice misses only one of them:
 * its float64 lies exactly halfway to the next float32.
 */
export const float32OfDecimal = (value: number): number =>
  Math.fround(Math.abs(value) === 7.038531e-26 ? Math.sign(value) * 7.0385307e-26 : value);

/** Float32 holds every integer up to this, and past it only some. */
export const MOST_EXACT_INTEGER = 2 ** 24;
