/** Gathers a request's body as it arrives, so that a front end never copies or inflates a large one at once. */
import type { ServerResponse } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import { EforestError } from '../../errors.js';
import type { Leases } from '../../runtime/leases.js';
import { grouped, shown } from '../../wording.js';
import { bytesOf } from '../protocol/packed.js';
import type { Reservation } from './admission.js';
import { onItsTurn } from './pipelining.js';

export const tooLong = (limit: number): EforestError =>
  new EforestError('LIMIT', `A body may have at most ${grouped(limit)} bytes. Send fewer rows at a time.`);

const TURN_BYTES = 2 ** 17;
const STALL_MS = 10_000;
/** Room for a body grows in few steps, from a start that a mere claim can ask for. */
const ROOM = { first: 2 ** 20, growth: 8 };
/** Up to this, a body stays on its front end and needs no shared memory. */
const PLAIN_BYTES = 2 ** 16;

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createGunzip],
  ['x-gzip', createGunzip],
  ['deflate', createInflate],
  ['br', createBrotliDecompress],
]);

/** Gives what makes the decoder of a Content-Encoding, if it needs one. */
export function decoderFor(header = ''): (() => Transform) | undefined {
  const encoding = header.trim().toLowerCase();
  if (encoding === '' || encoding === 'identity' || DECODERS.has(encoding)) return DECODERS.get(encoding);
  throw new EforestError(
    'UNKNOWN_FORMAT',
    `The Content-Encoding must be gzip, deflate or br, but is ${shown(header)}.`,
  );
}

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
  decoder: ReturnType<typeof decoderFor>;
  reservation: Reservation;
  leases: Leases;
}

class GrowingBody {
  length = 0;
  #bytes: Buffer = Buffer.alloc(0);

  constructor(
    readonly expected: number,
    readonly most: number,
    readonly leases: Leases,
  ) {}

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.length);
  }

  add(chunk: Buffer): void {
    const needed = this.length + chunk.length;
    if (needed > this.most) throw tooLong(this.most);
    if (needed > this.#bytes.length) this.#grow(needed);
    this.length += chunk.copy(this.#bytes, this.length);
  }

  #grow(needed: number): void {
    const room = Math.min(
      Math.max(ROOM.growth * needed, ROOM.first),
      needed <= this.expected ? this.expected : this.most,
    );
    const bytes = room > PLAIN_BYTES ? bytesOf(this.leases.bytes(room)) : Buffer.allocUnsafe(room);
    this.bytes.copy(bytes);
    this.#bytes = bytes;
  }
}

/** The body lasts until the leases are released. After a refusal the rest is read and dropped. */
export function receive(request: Readable, reply: ServerResponse, receiving: Receiving): Promise<Buffer> {
  const { declaredBytes, maxBodyBytes, timeoutMs, reservation } = receiving;
  const decoder = receiving.decoder?.();
  const body = new GrowingBody(decoder ? 0 : declaredBytes, maxBodyBytes, receiving.leases);
  const stream = decoder ? request.pipe(decoder) : request;
  const stallMs = Math.min(STALL_MS, timeoutMs);
  return new Promise((resolve, reject) => {
    const refuse = (error: unknown): void => {
      stopTimers();
      stream.off('data', add);
      if (decoder) readInTurns(request.unpipe(decoder.destroy()).resume());
      reject(error);
    };
    const timeOut = (ms: number, message: string) =>
      setTimeout(() => refuse(new EforestError('TIMEOUT', `${message} ${ms / 1000} s.`)), ms);
    let timers: NodeJS.Timeout[] | undefined;
    onItsTurn(reply, () => {
      timers ??= [
        timeOut(timeoutMs, 'The body did not arrive within'),
        timeOut(stallMs, 'None of the body came for'),
      ];
    });
    const stopTimers = (): void => {
      timers?.forEach(clearTimeout);
      timers = [];
    };
    const add = (chunk: Buffer): void => {
      try {
        timers?.[1]?.refresh();
        reservation.hold(Math.min(body.length + chunk.length, maxBodyBytes));
        body.add(chunk);
      } catch (error) {
        refuse(error);
      }
    };
    readInTurns(stream.on('data', add));
    request.on('error', () => refuse(new EforestError('BAD_REQUEST', 'The request broke off.')));
    decoder?.on('error', ({ message }) =>
      refuse(
        new EforestError(
          'BAD_FORMAT',
          `The body is not compressed as its Content-Encoding says: ${message}.`,
        ),
      ),
    );
    stream.on('end', () => {
      stopTimers();
      resolve(body.bytes);
    });
  });
}
