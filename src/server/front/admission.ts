/** Bounds the memory of the whole server's requests: their bodies, rows and replies. */
import { EforestError } from '../../errors.js';
import type { Lane, QueueCounters } from '../queue-counters.js';

/** What a request costs before it has any body. */
const REQUEST_BYTES = 2 ** 14;
const SMALL_BYTES = 2 ** 18;
/** Small requests have a share to themselves, so that large ones cannot crowd them out. */
const SHARES = { small: 1 / 8, large: 7 / 8 };

export interface Reservation {
  /** Changes what the request holds, or throws if there is no room. */
  hold(bytes: number): void;
  release(): void;
}

const laneOf = (bytes: number): Lane => (bytes + REQUEST_BYTES <= SMALL_BYTES ? 'small' : 'large');

interface Holding {
  lane: Lane;
  kibibytes: number;
  ticket: number;
}

export class Admission {
  /** This front end's own, oldest first. */
  readonly #holdings = { small: new Set<Holding>(), large: new Set<Holding>() };

  constructor(
    readonly maxBytes: number,
    readonly counters: QueueCounters,
    readonly place: number,
  ) {}

  /** A body is charged only as it comes, but one that could not fit now is refused before it is sent. */
  admit(declaredBytes: number): Reservation {
    let holding: Holding | undefined = this.#enter(laneOf(declaredBytes));
    const release = (): void => {
      if (holding) this.#leave(holding);
      holding = undefined;
    };
    const hold = (bytes: number): void => {
      if (holding === undefined) return;
      if (laneOf(bytes) === 'large' && holding.lane === 'small') {
        this.#leave(holding);
        holding = this.#enter('large');
      }
      this.#charge(holding, Math.ceil((bytes + REQUEST_BYTES) / 1024));
    };
    try {
      hold(declaredBytes);
      hold(0);
    } catch (error) {
      release();
      throw error;
    }
    return { hold, release };
  }

  /**
   * The oldest request of a lane always has room. Otherwise the largest could never be served, and two
   * clients that retry would each be refused, once parsed, for the other's body. Writing before reading
   * keeps two front ends from both taking the last room.
   */
  #charge(holding: Holding, kibibytes: number): void {
    const { counters } = this;
    const { lane, ticket, kibibytes: before } = holding;
    counters.add(this.place, 'kibibytes', kibibytes - before, lane);
    holding.kibibytes = kibibytes;
    if (kibibytes <= before || counters.total('kibibytes', lane) * 1024 <= this.maxBytes * SHARES[lane])
      return;
    const hasOlder = (place: number): boolean =>
      counters.get(place, 'requests', lane) > 0 &&
      ((counters.get(place, 'oldestTicket', lane) - ticket) | 0) < 0;
    if (!counters.places.some(hasOlder)) return;
    this.#charge(holding, before);
    throw new EforestError('BUSY', "The server's queue is full. Try again shortly.");
  }

  #enter(lane: Lane): Holding {
    const holding = { lane, kibibytes: 0, ticket: this.counters.nextTicket() };
    this.#holdings[lane].add(holding);
    this.#publish(lane);
    return holding;
  }

  #leave(holding: Holding): void {
    this.#charge(holding, 0);
    this.#holdings[holding.lane].delete(holding);
    this.#publish(holding.lane);
  }

  #publish(lane: Lane): void {
    const [oldest] = this.#holdings[lane];
    if (oldest) this.counters.set(this.place, 'oldestTicket', oldest.ticket, lane);
    this.counters.set(this.place, 'requests', this.#holdings[lane].size, lane);
  }
}
