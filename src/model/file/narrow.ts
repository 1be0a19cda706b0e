/**
 * Tallies are most of a small model's file, and for images nearly all are small whole numbers.
 * So each of their arrays is stored in the narrowest type that holds it exactly.
 */
import { bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import { allocate } from '../../runtime/memory.js';

const NARROW_TYPES = ['uint8', 'uint16'] as const;

type Wide = Uint32Array | Float64Array;

export function narrowed(values: Wide): ArrayBufferView {
  let allBits = 0;
  for (let i = 0; i < values.length; i++) {
    if (!Object.is(values[i], values[i]! & 0xffff)) return values;
    allBits |= values[i]!;
  }
  const narrow = allocate(allBits > 0xff ? 'uint16' : 'uint8', values.length);
  narrow.set(values);
  return narrow;
}

/** The section's length tells its type. One that fits no narrow type is given back as it is. */
export function widened(stored: ArrayBufferView, dtype: Dtype, count: number): ArrayBufferView {
  const narrow = NARROW_TYPES.find((type) => count * bytesPer(type) === stored.byteLength);
  if (narrow === undefined) return stored;
  const values = allocate(dtype, count) as Wide;
  values.set(viewAs(narrow, stored.buffer, stored.byteOffset, count));
  return values;
}
