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

interface Holding {
  lane: Lane;
  kibibytes: number;
  ticket: number;
}

export class Admission {
  readonly #maxBytes: number;
  readonly #counters: QueueCounters;
  readonly #place: number;
  /** This front end's own, oldest first. */
  readonly #lanes = {
    small: { kibibytes: 0, holdings: new Set<Holding>() },
    large: { kibibytes: 0, holdings: new Set<Holding>() },
  };

  constructor(maxBytes: number, counters: QueueCounters, place: number) {
    this.#maxBytes = maxBytes;
    this.#counters = counters;
    this.#place = place;
  }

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
    const { lane, ticket, kibibytes: before } = holding;
    this.#set(holding, kibibytes);
    if (
      kibibytes <= before ||
      this.#counters.total('kibibytes', [lane]) * 1024 <= this.#maxBytes * SHARES[lane]
    )
      return;
    if (this.#counters.isOldest(lane, ticket)) return;
    this.#set(holding, before);
    throw new EforestError('BUSY', "The server's queue is full. Try again shortly.");
  }

  #enter(lane: Lane): Holding {
    const holding = { lane, kibibytes: 0, ticket: this.#counters.nextTicket() };
    this.#lanes[lane].holdings.add(holding);
    this.#publish(lane);
    return holding;
  }

  #leave(holding: Holding): void {
    this.#set(holding, 0);
    this.#lanes[holding.lane].holdings.delete(holding);
    this.#publish(holding.lane);
  }

  #set(holding: Holding, kibibytes: number): void {
    const own = this.#lanes[holding.lane];
    own.kibibytes += kibibytes - holding.kibibytes;
    holding.kibibytes = kibibytes;
    this.#counters.set(this.#place, holding.lane, 'kibibytes', own.kibibytes);
  }

  #publish(lane: Lane): void {
    const { holdings } = this.#lanes[lane];
    const [oldest] = holdings;
    if (oldest) this.#counters.set(this.#place, lane, 'oldestTicket', oldest.ticket);
    this.#counters.set(this.#place, lane, 'requests', holdings.size);
  }
}

const laneOf = (bytes: number): Lane => (bytes + REQUEST_BYTES <= SMALL_BYTES ? 'small' : 'large');
