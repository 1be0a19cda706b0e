/**
 * Counts what a document holds before it is parsed. One byte can become an object of eighty, so a
 * body's own length says little about the memory that it will take.
 */
import { EforestError } from '../../errors.js';
import { MAX_NESTING, nestedTooDeeply } from '../../runtime/parse-limits.js';
import { grouped, inBytes } from '../../wording.js';

export interface ValueCount {
  containers: number;
  scalars: number;
}

const CONTAINER_BYTES = 80;
const SCALAR_BYTES = 8;
/** The densest honest body, msgpack of small integers, grows so many times. */
const MOST_GROWTH = 9;
const SPARE_CONTAINERS = 4096;

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, OPEN_OBJECT, CLOSE_ARRAY, CLOSE_OBJECT, SPACE] =
  Buffer.from('"\\,[{]} ');

export function countJsonValues(body: Uint8Array): ValueCount {
  let [containers, scalars, depth, expectsValue] = [0, 0, 0, true];
  for (let at = 0; at < body.length; at++) {
    const byte = body[at]!;
    if (byte === COMMA) {
      expectsValue = true;
    } else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth > MAX_NESTING) throw nestedTooDeeply('The body');
      containers++;
      expectsValue = true;
    } else if (byte > SPACE!) {
      if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
      else if (expectsValue) scalars++;
      expectsValue = false;
      if (byte === QUOTE)
        for (at++; at < body.length && body[at] !== QUOTE; at++) if (body[at] === BACKSLASH) at++;
    }
  }
  return { containers, scalars };
}

/** The bytes after each marker from 0xc0 on that hold a length, and those that follow whatever it is. */
const LENGTH_BYTES = [
  0, 0, 0, 0, 1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4,
];
const FIXED_BYTES = [
  0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 0, 0, 0, 0,
];
const TIMESTAMP = 0xff;

const malformed = (fault: string): EforestError =>
  new EforestError('BAD_FORMAT', `The body is not valid application/msgpack: ${fault}.`);

/** Also refuses extensions, of which the parser has some that refer back to earlier values. */
export function countMsgpackValues(body: Buffer, most = Number.POSITIVE_INFINITY): ValueCount {
  let [containers, scalars, at] = [0, 0, 0];
  // For each open container, how many values will still be due when it ends.
  const open: number[] = [];
  for (let due = 1; due > 0 && scalars + containers < most; due--) {
    if (at + due > body.length) throw malformed('it is cut off, or claims more than it holds');
    const marker = body[at++]!;
    if (marker < 0x80 || marker >= 0xe0) {
      scalars++;
      continue;
    }
    const lengthBytes = LENGTH_BYTES[marker - 0xc0] ?? 0;
    if (marker === 0xc1 || at + lengthBytes > body.length) throw malformed(`byte ${at - 1} starts no value`);
    const inMarker = marker < 0xa0 ? marker & 0xf : marker < 0xc0 ? marker & 0x1f : 0;
    const length = lengthBytes > 0 ? body.readUIntBE(at, lengthBytes) : inMarker;
    at += lengthBytes;
    const isExtension = (marker >= 0xc7 && marker <= 0xc9) || (marker >= 0xd4 && marker <= 0xd8);
    if (isExtension && body[at] !== TIMESTAMP)
      throw malformed('it uses an extension. Pack with plain maps, arrays and bins');
    if (marker < 0xa0 || marker >= 0xdc) {
      while ((open.at(-1) ?? -1) >= due) open.pop();
      if (open.push(due - 1) > MAX_NESTING) throw nestedTooDeeply('The body');
      containers++;
      due += marker < 0x90 || marker >= 0xde ? 2 * length : length;
    } else {
      // A bin or a date becomes an object too.
      if (isExtension || (marker >= 0xc4 && marker <= 0xc6)) containers++;
      scalars++;
      at += length + (FIXED_BYTES[marker - 0xc0] ?? 0);
    }
  }
  return { containers, scalars };
}

/** Whether msgpack is quick to parse whatever its length, as a packed matrix is. */
export function holdsFewValues(body: Buffer): boolean {
  const { containers, scalars } = countMsgpackValues(body, SPARE_CONTAINERS);
  return containers + scalars < SPARE_CONTAINERS;
}

export function checkParseBudget({ containers, scalars }: ValueCount, maxBodyBytes: number): void {
  const bytes = containers * CONTAINER_BYTES + scalars * SCALAR_BYTES;
  // Rows have values, in at most one array each and one more around it.
  if (containers <= 2 * scalars + SPARE_CONTAINERS && bytes <= MOST_GROWTH * maxBodyBytes + 2 ** 20) return;
  throw new EforestError(
    'LIMIT',
    `The body holds ${grouped(containers)} arrays and objects for ${grouped(scalars)} values, and would swell to ` +
      `${inBytes(bytes)}. Send fewer rows at a time, or a packed matrix.`,
  );
}
