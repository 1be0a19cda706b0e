/**
 * What a compact forest learns is rounded to multiples of powers of two. Such an array of float32 is stored exactly in
 * a few bits a value. docs/model-file.md has the layout.
 */
import { allocate } from '../../runtime/memory.js';
import { ensure } from '../validity.js';
import { asBuffer } from './sections.js';

const RUN_VALUES = 256;
const COUNT_BYTES = 4;
const RUN_HEADER_BYTES = 6;
const MOST_BITS = 24;

/** Its values are (least + a number of so many bits) × 2^exponent. */
type Run = { exponent: number; bits: number; least: number };

const bytesOf = ({ bits }: Run, values: number): number => RUN_HEADER_BYTES + Math.ceil((bits * values) / 8);

function runOf(values: Float32Array): Run | undefined {
  const words = new Int32Array(values.buffer, values.byteOffset, values.length);
  let [exponent, least, most] = [127, values[0]!, values[0]!];
  for (let i = 0; i < values.length; i++) {
    const digits = words[i]! | (1 << 23);
    const lowestDigit = ((words[i]! >> 23) & 0xff) - 150 + 31 - Math.clz32(digits & -digits);
    if (values[i] !== 0) exponent = Math.min(exponent, lowestDigit);
    [least, most] = [Math.min(least, values[i]!), Math.max(most, values[i]!)];
  }
  [least, most] = [least / 2 ** exponent, most / 2 ** exponent];
  const fits = exponent > -127 && most - least < 2 ** MOST_BITS && Math.abs(least) < 2 ** 31;
  return fits ? { exponent, bits: 32 - Math.clz32(most - least), least } : undefined;
}

/** Nothing where the values have too many digits. */
export function packed(values: Float32Array): Uint8Array | undefined {
  const stretches = Array.from({ length: Math.ceil(values.length / RUN_VALUES) }, (_, run) =>
    values.subarray(run * RUN_VALUES, (run + 1) * RUN_VALUES),
  );
  const runs = stretches.flatMap((stretch) => runOf(stretch) ?? []);
  if (runs.length < stretches.length) return undefined;
  const bytes = Buffer.alloc(
    runs.reduce((all, run, i) => all + bytesOf(run, stretches[i]!.length), COUNT_BYTES),
  );
  let at = bytes.writeUInt32LE(values.length);
  for (const [i, { exponent, bits, least }] of runs.entries()) {
    at = bytes.writeInt32LE(least, bytes.writeUInt8(bits, bytes.writeInt8(exponent, at)));
    const [stretch, perStep] = [stretches[i]!, 2 ** -exponent];
    let [held, heldBits] = [0, 0];
    for (let k = 0; k < stretch.length; k++) {
      held |= (stretch[k]! * perStep - least) << heldBits;
      for (heldBits += bits; heldBits >= 8; heldBits -= 8, held >>>= 8) bytes[at++] = held;
    }
    if (heldBits > 0) bytes[at++] = held;
  }
  return bytes;
}

export function unpacked(stored: ArrayBufferView): Float32Array {
  const bytes = asBuffer(stored);
  const fault = 'one of its packed arrays is malformed';
  ensure(bytes.length >= COUNT_BYTES, fault);
  const count = bytes.readUInt32LE();
  ensure((count / RUN_VALUES) * RUN_HEADER_BYTES <= bytes.length, fault);
  const values = allocate('float32', count);
  let at = COUNT_BYTES;
  for (let first = 0; first < count; first += RUN_VALUES) {
    ensure(at + RUN_HEADER_BYTES <= bytes.length, fault);
    const run = { exponent: bytes.readInt8(at), bits: bytes[at + 1]!, least: bytes.readInt32LE(at + 2) };
    const end = Math.min(first + RUN_VALUES, count);
    ensure(run.bits <= MOST_BITS && at + bytesOf(run, end - first) <= bytes.length, fault);
    at += RUN_HEADER_BYTES;
    const [{ bits, least }, step] = [run, 2 ** run.exponent];
    for (let k = first, held = 0, heldBits = 0; k < end; k++, heldBits -= bits, held >>>= bits) {
      for (; heldBits < bits; heldBits += 8) held |= bytes[at++]! << heldBits;
      values[k] = (least + (held & ((1 << bits) - 1))) * step;
    }
  }
  return values;
}
