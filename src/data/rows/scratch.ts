/** Arrays in reused shared memory, for the length of a job. */
import { type ArrayOf, bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import { allocateBytes, copyBytes } from '../../runtime/memory.js';

const lease = (bytes: number) => ({ memory: allocateBytes(bytes), release(): void {} });

export interface Scratch<Array> {
  arrays: Array[];
  /** They may then be written over, so no job may still be using them. After a failure one might. */
  release(): void;
}

/** They are not zeroed. */
export function leaseArrays<D extends Dtype>(dtype: D, lengths: readonly number[]): Scratch<ArrayOf<D>> {
  const room = lease(bytesPer(dtype) * lengths.reduce((all, length) => all + length, 0));
  let at = room.memory.byteOffset;
  const arrays = lengths.map((length) => {
    const array = viewAs(dtype, room.memory.buffer, at, length);
    at += array.byteLength;
    return array;
  });
  return { arrays, release: () => room.release() };
}

export function leaseCopies(originals: readonly Uint8Array[]): Scratch<Uint8Array> {
  const copies = leaseArrays(
    'uint8',
    originals.map(({ length }) => length),
  );
  for (const [i, original] of originals.entries()) copyBytes(original, copies.arrays[i]!);
  return copies;
}
