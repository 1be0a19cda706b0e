/** Gathers a request's body as it arrives, so that the main thread never copies a large one at once. */
import type { Readable } from 'node:stream';
import { EforestError } from '../../errors.js';
import { grouped } from '../../wording.js';
import type { Reservation } from './admission.js';

export const tooLong = (limit: number): EforestError =>
  new EforestError('LIMIT', `A body may have at most ${grouped(limit)} bytes. Send fewer rows at a time.`);

const TURN_BYTES = 2 ** 17;

/** Reads the stream a little at a turn. Node would read 2 MB of each socket before it heard any other. */
export function readInTurns(stream: Readable): void {
  let bytes = 0;
  stream.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes < TURN_BYTES) return;
    bytes = 0;
    stream.pause();
    setImmediate(() => stream.resume());
  });
}

export interface Receiving {
  /** 0 where the request does not say. */
  declaredBytes: number;
  maxBodyBytes: number;
  timeoutMs: number;
  reservation: Reservation;
}

/** The body has a buffer to itself, which can be handed to another thread. After a refusal the rest is read and dropped. */
export function receive(
  stream: Readable,
  { declaredBytes, maxBodyBytes, timeoutMs, reservation }: Receiving,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let body = Buffer.allocUnsafeSlow(declaredBytes);
    let length = 0;
    const refuse = (error: unknown): void => {
      clearTimeout(timer);
      stream.off('data', add);
      reject(error);
    };
    const timer = setTimeout(
      () => refuse(new EforestError('TIMEOUT', `The body did not arrive within ${timeoutMs / 1000} s.`)),
      timeoutMs,
    );
    const makeRoom = (needed: number): void => {
      if (needed > maxBodyBytes) throw tooLong(maxBodyBytes);
      const room = Math.min(Math.max(needed, 2 * body.length), maxBodyBytes);
      reservation.hold(room);
      const larger = Buffer.allocUnsafeSlow(room);
      body.copy(larger, 0, 0, length);
      body = larger;
    };
    const add = (chunk: Buffer): void => {
      try {
        if (length + chunk.length > body.length) makeRoom(length + chunk.length);
        length += chunk.copy(body, length);
      } catch (error) {
        refuse(error);
      }
    };
    readInTurns(stream.on('data', add));
    stream.on('error', () => refuse(new EforestError('BAD_REQUEST', 'The request broke off.')));
    stream.on('end', () => {
      clearTimeout(timer);
      resolve(body.subarray(0, length));
    });
  });
}
