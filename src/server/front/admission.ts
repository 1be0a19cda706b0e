/** Bounds the memory of the requests that are under way: their bodies, rows and replies. */
import { EforestError } from '../../errors.js';

/** What a request costs before it has any body. */
const REQUEST_BYTES = 2 ** 14;
const SMALL_BYTES = 2 ** 18;
/** Small requests have this share to themselves, so that large ones cannot crowd them out. */
const SMALL_SHARE = 1 / 8;

interface Lane {
  held: number;
  readonly most: number;
  /** Oldest first. */
  readonly reservations: Set<Reservation>;
}

export interface Reservation {
  /** Changes what the request holds, or throws if there is no room. */
  hold(bytes: number): void;
  release(): void;
}

export class Admission {
  isClosed = false;
  readonly #small: Lane;
  readonly #large: Lane;
  #onRelease: (() => boolean)[] = [];

  constructor(maxBytes: number) {
    this.#small = { held: 0, most: maxBytes * SMALL_SHARE, reservations: new Set() };
    this.#large = { held: 0, most: maxBytes * (1 - SMALL_SHARE), reservations: new Set() };
  }

  get requests(): number {
    return this.#small.reservations.size + this.#large.reservations.size;
  }

  get bytes(): number {
    return this.#small.held + this.#large.held;
  }

  /**
   * The oldest request of a lane always has room. Otherwise the largest could never be served, and two
   * clients that retry would each be refused, once parsed, for the other's body.
   */
  admit(firstBytes: number): Reservation {
    if (this.isClosed) throw new EforestError('BUSY', 'The server is stopping. Try again.');
    let [lane, held, isOpen] = [this.#small, 0, true];
    const hold = (wanted: number): void => {
      if (!isOpen) return;
      const bytes = wanted + REQUEST_BYTES;
      const next = bytes <= SMALL_BYTES ? this.#small : this.#large;
      const others = next.held - (next === lane ? held : 0);
      const [oldest = reservation] = next.reservations;
      if (bytes > held && oldest !== reservation && others + bytes > next.most) {
        throw new EforestError('BUSY', "The server's queue is full. Try again shortly.");
      }
      lane.held -= held;
      if (next !== lane) lane.reservations.delete(reservation);
      next.held += bytes;
      next.reservations.add(reservation);
      [lane, held] = [next, bytes];
    };
    const release = (): void => {
      if (!isOpen) return;
      isOpen = false;
      lane.held -= held;

      lane.reservations.delete(reservation);
      this.#onRelease = this.#onRelease.filter((isDone) => !isDone());
    };
    const reservation = { hold, release };
    hold(firstBytes);
    return reservation;
  }

  /** Resolves once the requests that are under way now have ended. */
  whenPresentEnd(): Promise<void> {
    const present = [...this.#small.reservations, ...this.#large.reservations];
    const isOpen = (each: Reservation): boolean =>
      this.#small.reservations.has(each) || this.#large.reservations.has(each);
    return new Promise((resolve) => {
      const isDone = (): boolean => {
        if (present.some(isOpen)) return false;
        resolve();
        return true;
      };
      if (!isDone()) this.#onRelease.push(isDone);
    });
  }

  /** Admits no more, and waits for those that it has. */
  close(): Promise<void> {
    this.isClosed = true;
    return this.whenPresentEnd();
  }
}
