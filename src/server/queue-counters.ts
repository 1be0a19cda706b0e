/**
 * What all front ends hold, in shared memory. Each has counters of its own, so those of one that dies can be cleared.
 */
export type Lane = 'small' | 'large';

const FIELDS = { kibibytes: 0, requests: 1, oldestTicket: 2, connections: 3 };
type Field = keyof typeof FIELDS;
/** A cache line for each front end, with a half for each lane. The first line holds only the last ticket. */
const LINE = 16;

const indexOf = (place: number, field: Field, lane?: Lane): number =>
  (place + 1) * LINE + (lane === 'large' ? LINE / 2 : 0) + FIELDS[field];

export const createQueueCounters = (frontEnds: number): Int32Array =>
  new Int32Array(new SharedArrayBuffer((frontEnds + 1) * LINE * Int32Array.BYTES_PER_ELEMENT));

export class QueueCounters {
  /** One for each front end that there may be. */
  readonly places: readonly number[];

  constructor(readonly memory: Int32Array) {
    this.places = Array.from({ length: memory.length / LINE - 1 }, (_, place) => place);
  }

  /** Tickets wrap round, so only their differences mean anything. */
  nextTicket(): number {
    return Atomics.add(this.memory, 0, 1);
  }

  /** Connections belong to no lane. */
  get(place: number, field: Field, lane?: Lane): number {
    return Atomics.load(this.memory, indexOf(place, field, lane));
  }

  add(place: number, field: Field, amount: number, lane?: Lane): void {
    Atomics.add(this.memory, indexOf(place, field, lane), amount);
  }

  set(place: number, field: Field, value: number, lane: Lane): void {
    Atomics.store(this.memory, indexOf(place, field, lane), value);
  }

  clear(place: number): void {
    this.memory.fill(0, (place + 1) * LINE, (place + 2) * LINE);
  }

  /** Of all front ends, and by default of both lanes. */
  total(field: Field, lane?: Lane): number {
    if (lane === undefined) return this.total(field, 'small') + this.total(field, 'large');
    return this.places.reduce((total, place) => total + this.get(place, field, lane), 0);
  }
}
