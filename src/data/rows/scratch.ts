/** Arrays in leased memory, for the pieces of a file on their way to and from the workers. */
import { type ArrayOf, bytesPer, type Dtype, viewAs } from '../../runtime/dtype.js';
import { type Lease, lease } from '../../runtime/leases.js';
import { copyBytes } from '../../runtime/memory.js';

/** A stream that a program drops half way runs no `finally`. */
const dropped = new FinalizationRegistry((room: Lease) => room.release());

/** Its arrays are not zeroed, and are valid only while it is held. */
export class Scratch<D extends Dtype> {
  readonly arrays: ArrayOf<D>[];
  readonly #room: Lease;

  constructor(dtype: D, lengths: readonly number[]) {
    this.#room = lease(bytesPer(dtype) * lengths.reduce((all, length) => all + length, 0));
    dropped.register(this, this.#room, this);
    const { buffer, byteOffset } = this.#room.memory;
    let at = byteOffset;
    this.arrays = lengths.map((length) => {
      const array = viewAs(dtype, buffer, at, length);
      at += array.byteLength;
      return array;
    });
  }

  release(): void {
    dropped.unregister(this);
    this.#room.release();
  }
}

/** Lends the arrays where the workers can read them, which for those in plain memory takes a copy. */
export async function withShared<Result>(
  originals: readonly Uint8Array[],
  use: (arrays: Uint8Array[]) => Promise<Result>,
): Promise<Result> {
  const isShared = ({ buffer }: Uint8Array): boolean => buffer instanceof SharedArrayBuffer;
  const scratch = new Scratch(
    'uint8',
    originals.map((original) => (isShared(original) ? 0 : original.length)),
  );
  try {
    return await use(
      originals.map((original, i) => {
        if (isShared(original)) return original;
        copyBytes(original, scratch.arrays[i]!);
        return scratch.arrays[i]!;
      }),
    );
  } finally {
    scratch.release();
  }
}
