/** Bounds the memory of the requests that are under way: their bodies, rows and replies. */
import { EforestError } from '../errors.js';

/** What a request costs before it has any body. */
const REQUEST_BYTES = 2 ** 14;
const SMALL_BYTES = 2 ** 18;
/** Small requests have this share to themselves, so that large ones cannot crowd them out. */
const SMALL_SHARE = 1 / 8;

interface Lane {
  held: number;
  readonly most: number;
}

export interface Ticket {
  /** Changes what the request holds, or throws if there is no room. */
  hold(bytes: number): void;
  release(): void;
}

export class Admission {
  requests = 0;
  isClosed = false;
  readonly #small: Lane;
  readonly #large: Lane;
  #onEmpty: (() => void) | undefined;

  constructor(maxBytes: number) {
    this.#small = { held: 0, most: maxBytes * SMALL_SHARE };
    this.#large = { held: 0, most: maxBytes * (1 - SMALL_SHARE) };
  }

  get bytes(): number {
    return this.#small.held + this.#large.held;
  }

  /** A request that is alone in its lane always has room, or the largest could never be served. */
  admit(firstBytes: number): Ticket {
    if (this.isClosed) throw new EforestError('BUSY', 'The server is stopping. Try again.');
    let [lane, held, isOpen] = [this.#small, 0, true];
    const hold = (wanted: number): void => {
      if (!isOpen) return;
      const bytes = wanted + REQUEST_BYTES;
      const next = bytes <= SMALL_BYTES ? this.#small : this.#large;
      const others = next.held - (next === lane ? held : 0);
      if (bytes > held && others > 0 && others + bytes > next.most) {
        throw new EforestError('BUSY', "The server's queue is full. Try again shortly.");
      }
      lane.held -= held;
      next.held += bytes;
      [lane, held] = [next, bytes];
    };
    hold(firstBytes);
    this.requests++;
    const release = (): void => {
      if (!isOpen) return;
      isOpen = false;
      lane.held -= held;
      if (--this.requests === 0) this.#onEmpty?.();
    };
    return { hold, release };
  }

  /** Admits no more, and waits for those that it has. */
  async close(): Promise<void> {
    this.isClosed = true;
    if (this.requests === 0) return;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
    });
  }
}
