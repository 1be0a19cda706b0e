/**
 * What the requests of all front ends hold, in shared memory. Each front end writes only its own
 * counters, so those of one that dies can be cleared.
 */
export const LANES = ['small', 'large'] as const;
export type Lane = (typeof LANES)[number];

const FIELDS = ['kibibytes', 'requests', 'oldestTicket'] as const;
type Field = (typeof FIELDS)[number];
/** A cache line for each front end. The first holds only the last ticket. */
const LINE = 16;

export const createQueueCounters = (frontEnds: number): Int32Array =>
  new Int32Array(new SharedArrayBuffer((frontEnds + 1) * LINE * Int32Array.BYTES_PER_ELEMENT));

export class QueueCounters {
  readonly #counters: Int32Array;
  readonly #frontEnds: number;

  constructor(counters: Int32Array) {
    this.#counters = counters;
    this.#frontEnds = counters.length / LINE - 1;
  }

  /** Tickets wrap round, so only their differences mean anything. */
  nextTicket(): number {
    return Atomics.add(this.#counters, 0, 1);
  }

  set(place: number, lane: Lane, field: Field, value: number): void {
    Atomics.store(this.#counters, indexOf(place, lane, field), value);
  }

  clear(place: number): void {
    for (const lane of LANES) for (const field of FIELDS) this.set(place, lane, field, 0);
  }

  total(field: Field, lanes: readonly Lane[] = LANES): number {
    let total = 0;
    for (const lane of lanes) {
      for (let place = 0; place < this.#frontEnds; place++)
        total += Atomics.load(this.#counters, indexOf(place, lane, field));
    }
    return total;
  }

  isOldest(lane: Lane, ticket: number): boolean {
    const read = (place: number, field: Field): number =>
      Atomics.load(this.#counters, indexOf(place, lane, field));
    for (let place = 0; place < this.#frontEnds; place++) {
      if (read(place, 'requests') > 0 && ((read(place, 'oldestTicket') - ticket) | 0) < 0) return false;
    }
    return true;
  }
}

const indexOf = (place: number, lane: Lane, field: Field): number =>
  (place + 1) * LINE + LANES.indexOf(lane) * FIELDS.length + FIELDS.indexOf(field);
