/** Parquet's types, and how cells that JavaScript has no type for keep every digit and byte. */
import { isUtf8 } from 'node:buffer';
import type { SchemaElement } from 'hyparquet';
import type { StoredType } from '../../rows/matrix.js';
import { bufferOf } from '../text.js';

export function storedTypeOf(element: SchemaElement): StoredType | undefined {
  const { type, converted_type: converted, logical_type: logical, precision = 38, scale = 0 } = element;
  const meaning = converted ?? logical?.type;
  if (element.num_children || element.repetition_type === 'REPEATED') return undefined;
  if (converted === 'DECIMAL') return `decimal(${precision},${scale})`;
  if (meaning === 'UTF8' || meaning === 'STRING' || meaning === 'ENUM') return 'text';
  if (logical?.type === 'TIMESTAMP')
    return `timestamp(${logical.unit},${logical.isAdjustedToUTC ? 'utc' : 'local'})`;
  if (meaning === 'TIMESTAMP_MILLIS') return 'timestamp(MILLIS,utc)';
  if (meaning === 'TIMESTAMP_MICROS') return 'timestamp(MICROS,utc)';
  // Spark's older form, which is no longer written. It holds microseconds.
  if (type === 'INT96') return 'timestamp(MICROS,local)';
  if (meaning === 'DATE') return 'day';
  if (meaning === 'UINT_64') return 'uint64';
  if (meaning === 'UINT_32') return 'int64';
  if (meaning !== undefined && !/^U?INT/.test(meaning)) return undefined;
  if (type === 'INT32' || type === 'INT64') return type === 'INT32' ? 'int32' : 'int64';
  if (type === 'FLOAT' || type === 'DOUBLE') return 'double';
  return type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY' ? 'binary' : undefined;
}

export interface Decimal {
  precision: number;
  scale: number;
}

export function decimalOf(stored: string | undefined): Decimal | undefined {
  const [, precision, scale] = /^decimal\((\d+),(\d+)\)$/.exec(stored ?? '') ?? [];
  return scale === undefined ? undefined : { precision: Number(precision), scale: Number(scale) };
}

/** Takes a decimal as it is stored: its digits, as an integer or in big-endian bytes. */
export function exactDecimal(stored: number | bigint | Uint8Array, scale: number): bigint | string {
  const unscaled =
    typeof stored === 'object'
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${bufferOf(stored).toString('hex')}`))
      : BigInt(stored);
  if (scale === 0) return unscaled;
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The digits of a number that has exactly `scale` of them after its point. */
export function unscaledOf(text: string, scale: number): bigint | undefined {
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  return whole !== undefined && fraction.length === scale ? BigInt(whole + fraction) : undefined;
}

export const NANOSECONDS_PER = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };

export interface Timestamp {
  unit: keyof typeof NANOSECONDS_PER;
  isAdjustedToUTC: boolean;
}

export function timestampOf(stored: string | undefined): Timestamp | undefined {
  const [, unit, zone] = /^timestamp\((\w+),(\w+)\)$/.exec(stored ?? '') ?? [];
  return unit === undefined
    ? undefined
    : { unit: unit as Timestamp['unit'], isAdjustedToUTC: zone === 'utc' };
}

/** What lies past the last whole millisecond, before 1970 too. */
const finerPart = (nanoseconds: bigint): bigint =>
  ((nanoseconds % NANOSECONDS_PER.MILLIS) + NANOSECONDS_PER.MILLIS) % NANOSECONDS_PER.MILLIS;

export const dateOfTime = (nanoseconds: bigint): Date =>
  new Date(Number((nanoseconds - finerPart(nanoseconds)) / NANOSECONDS_PER.MILLIS));

/** ISO 8601, with nine decimals where three are too few. */
export function identifierOfTime(nanoseconds: bigint): Date | string {
  const [date, finer] = [dateOfTime(nanoseconds), finerPart(nanoseconds)];
  return finer === 0n ? date : date.toISOString().replace('Z', `${String(finer).padStart(6, '0')}Z`);
}

export function timeOfIdentifier(text: string): bigint | undefined {
  const milliseconds = Date.parse(text);
  const finer = /\.\d{3}(\d{6})Z$/.exec(text)?.[1] ?? 0;
  return Number.isNaN(milliseconds)
    ? undefined
    : BigInt(milliseconds) * NANOSECONDS_PER.MILLIS + BigInt(finer);
}

/** Older writers store text as bare bytes. */
export const textOfBytes = (bytes: Uint8Array): string | undefined =>
  isUtf8(bytes) ? bufferOf(bytes).toString() : undefined;

const HEXADECIMAL = /^0x(?:[\da-f]{2})+$/;
const isReadable = (text: string | undefined): text is string => text !== undefined && !/\p{Cc}/u.test(text);

/** Bytes that are no readable text become hexadecimal, after `0x`. */
export function identifierOfBytes(bytes: Uint8Array): string {
  const text = textOfBytes(bytes);
  return isReadable(text) ? text : `0x${bufferOf(bytes).toString('hex')}`;
}

export function bytesOfIdentifier(text: string): Uint8Array {
  const bytes = HEXADECIMAL.test(text) ? Buffer.from(text.slice(2), 'hex') : undefined;
  return bytes && !isReadable(textOfBytes(bytes)) ? bytes : Buffer.from(text);
}
