/** Bytes in leased memory, for the pieces of a file on their way to and from the workers. */
import { type Lease, lease } from '../../runtime/leases.js';

/** A stream that a program drops half way runs no `finally`. */
const dropped = new FinalizationRegistry((room: Lease) => room.release());

const aligned = (length: number): number => 8 * Math.ceil(length / 8);

/** Its arrays are not zeroed, and are valid only while it is held. */
export class Scratch {
  readonly arrays: Uint8Array[][];
  readonly #room: Lease;

  constructor(lengths: readonly number[][]) {
    this.#room = lease(lengths.flat().reduce((all, length) => all + aligned(length), 0));
    dropped.register(this, this.#room, this);
    let { buffer, byteOffset: at } = this.#room.memory;
    const next = (length: number): Uint8Array => {
      at += aligned(length);
      return new Uint8Array(buffer, at - aligned(length), length);
    };
    this.arrays = lengths.map((some) => some.map(next));
  }

  release(): void {
    dropped.unregister(this);
    this.#room.release();
  }
}
