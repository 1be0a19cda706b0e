/** Where a request's rows and reply are put. A front end lends the request's leases, whose pages are already there. */
import type { Leases } from '../../runtime/leases.js';
import { allocateBytes } from '../../runtime/memory.js';

export type Room = Pick<Leases, 'bytes'>;

/** For a worker, whose results outlive its task. */
export const NEW_MEMORY: Room = { bytes: allocateBytes };

/** Enough for all the numbers that the text could hold. Pages that stay untouched cost nothing. */
export function cellsFor(text: Uint8Array, room: Room, leastCellBytes = 2): Float64Array {
  const most = Math.ceil((text.length + 1) / leastCellBytes);
  return new Float64Array(room.bytes(most * Float64Array.BYTES_PER_ELEMENT).buffer, 0, most);
}
