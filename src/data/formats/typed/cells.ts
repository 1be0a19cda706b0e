/**
 * Between cells and the values that Arrow and Parquet store. Those are bigints for 64 bits and for a decimal's digits,
 * and milliseconds or a Date for a date. What JavaScript has no type for is a cell of text, with every digit and byte.
 */
import { isUtf8 } from 'node:buffer';
import { isDate } from 'node:util/types';
import { EforestError } from '../../../errors.js';
import { type Dtype, isDtype, isTypedArray, type TypedArray } from '../../../runtime/dtype.js';
import { shown } from '../../../wording.js';
import {
  ABSENT,
  cellAt,
  emptyVector,
  NUMBER,
  OTHER,
  setCell,
  TIME,
  type Vector,
  vectorOf,
} from '../../cells/block.js';
import { settingAside } from '../../cells/options.js';
import { plainCell } from '../../cells/readers.js';
import { isList } from '../../rows/matrix.js';
import { isClock, isWholeType, type StoredType, TIME_UNITS, type TimeUnit } from '../../rows/stored.js';
import { clockText, DATE_UNITS, parseClock } from '../../rows/times.js';
import { bufferOf } from '../text.js';

const nanosecondsPer = (unit: TimeUnit): bigint => BigInt(1e9 / TIME_UNITS[unit]);
const MILLISECOND = nanosecondsPer('ms');

/** ISO 8601 with nine decimals, where a Date has too few. */
function cellOfTime(nanoseconds: bigint): Date | string {
  const finer = ((nanoseconds % MILLISECOND) + MILLISECOND) % MILLISECOND;
  const date = new Date(Number((nanoseconds - finer) / MILLISECOND));
  return finer === 0n ? date : date.toISOString().replace('Z', `${String(finer).padStart(6, '0')}Z`);
}

function timeOfCell(cell: unknown): bigint | undefined {
  const milliseconds = isDate(cell) ? cell.getTime() : Date.parse(cell as string);
  const finer = typeof cell === 'string' && /\.\d{3}(\d{6})Z$/.exec(cell)?.[1];
  return Number.isNaN(milliseconds) ? undefined : BigInt(milliseconds) * MILLISECOND + BigInt(finer || 0);
}

/** Takes a decimal's digits, as an integer or in big-endian bytes. */
function cellOfDecimal(stored: number | bigint | Uint8Array, scale: number): bigint | string {
  const unscaled =
    typeof stored === 'object'
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${bufferOf(stored).toString('hex')}`))
      : BigInt(stored);
  if (scale <= 0) return unscaled * 10n ** BigInt(-scale);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function decimalOfCell(cell: unknown, precision: number, scale: number): bigint | undefined {
  const text = typeof cell === 'number' ? cell.toFixed(Math.max(scale, 0)) : String(cell);
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined || fraction.length > Math.max(scale, 0)) return undefined;
  const digits = BigInt(whole + fraction.padEnd(scale, '0')) / 10n ** BigInt(Math.max(-scale, 0));
  return String(digits).replace('-', '').length <= precision ? digits : undefined;
}

const isReadable = (bytes: Uint8Array): boolean =>
  isUtf8(bytes) && !/\p{Cc}/u.test(bufferOf(bytes).toString());

/** Bytes that are no readable text are hexadecimal, after `0x`. */
function bytesOfCell(text: string): Uint8Array {
  const bytes = /^0x(?:[\da-f]{2})+$/.test(text) ? Buffer.from(text.slice(2), 'hex') : undefined;
  return bytes && !isReadable(bytes) ? bytes : Buffer.from(text);
}

const fieldsOf = (
  value: unknown,
  { fields }: Extract<StoredType, { fields: unknown }>,
  convert: typeof cellOfStored,
) => Object.fromEntries(fields.map(({ name, type }) => [name, convert(type, Object(value)[name])]));

function cellOfStored(type: StoredType, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  switch (type.name) {
    case 'date':
      return new Date(Number(value));
    case 'timestamp':
      return cellOfTime((value as bigint) * nanosecondsPer(type.unit));
    case 'time':
    case 'duration':
      return clockText(BigInt(value as bigint) * nanosecondsPer(type.unit));
    case 'decimal':
      return cellOfDecimal(value as bigint, type.scale);
    case 'binary':
      return isReadable(value as Uint8Array)
        ? bufferOf(value as Uint8Array).toString()
        : `0x${bufferOf(value as Uint8Array).toString('hex')}`;
    case 'category':
      return cellOfStored(type.item, value);
    case 'list':
      return isTypedArray(value) && isDtype(type.item.name)
        ? value
        : Array.from(value as unknown[], (item) => cellOfStored(type.item, item));
    case 'struct':
      return fieldsOf(value, type, cellOfStored);
    case 'map':
      return (Array.isArray(value) ? value : Object.entries(value)).map((pair: unknown[]) =>
        pair.map((part, i) => (typeof part === 'string' ? part : cellOfStored(type.fields[i]!.type, part))),
      );
    default:
      return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
}

function wholeOfCell(cell: unknown, dtype: Dtype): number | bigint | undefined {
  const isDigits = typeof cell === 'string' && /^(?:0|-?[1-9]\d*)$/.test(cell);
  if (!isDigits && typeof cell !== 'bigint' && !Number.isInteger(cell)) return undefined;
  const [whole, bits] = [BigInt(cell as number), Number(/\d+/.exec(dtype))];
  if (whole !== (dtype[0] === 'u' ? BigInt.asUintN : BigInt.asIntN)(bits, whole)) return undefined;
  return bits === 64 ? whole : Number(whole);
}

/** Undefined for a cell that the type cannot hold. */
function storedOfCell(type: StoredType, cell: unknown): unknown {
  if (cell === null || cell === undefined) return null;
  const complete = (parts: unknown[]): unknown[] | undefined =>
    parts.includes(undefined) ? undefined : parts;
  switch (type.name) {
    case 'date':
    case 'timestamp':
    case 'time':
    case 'duration': {
      const time = isClock(type)
        ? typeof cell === 'number'
          ? BigInt(Math.round(cell * 1e9))
          : parseClock(String(cell))
        : timeOfCell(cell);
      if (time === undefined) return undefined;
      if (!('unit' in type))
        return Number(time / MILLISECOND) % DATE_UNITS.day === 0
          ? new Date(Number(time / MILLISECOND))
          : undefined;
      const count = time / nanosecondsPer(type.unit);
      return type.name === 'time' && TIME_UNITS[type.unit] < 1e6 ? Number(count) : count;
    }
    case 'decimal':
      return decimalOfCell(cell, type.precision, type.scale);
    case 'text':
      return String(plainCell(cell) ?? JSON.stringify(cell, (_, inner) => plainCell(inner) ?? inner));
    case 'binary':
      return bytesOfCell(String(cell));
    case 'boolean':
      return cell === true || cell === 'true' || (cell === false || cell === 'false' ? false : undefined);
    case 'category':
      return storedOfCell(type.item, cell);
    case 'list':
      return isList(cell) && cell.length === (type.length ?? cell.length)
        ? complete(Array.from(cell, (item) => storedOfCell(type.item, item)))
        : undefined;
    case 'struct':
      return fieldsOf(cell, type, storedOfCell);
    case 'map':
      return (cell as unknown[][]).map((pair) =>
        pair.map((part, i) => storedOfCell(type.fields[i]!.type, part)),
      );
    case 'null':
      return undefined;
    default:
      if (isWholeType(type)) return wholeOfCell(cell, type.name as Dtype);
      return typeof cell === 'number' ||
        (typeof cell === 'string' &&
          Number.isFinite(Number.parseFloat(cell)) &&
          Number.isFinite(Number(cell)))
        ? Number(cell)
        : undefined;
  }
}

/** A vector's cells as a type stores them. Each of its others is converted once. */
export function storedValues(vector: Vector, type: StoredType, column: string): unknown[] {
  const { values, forms } = vector;
  const takesNumbers = type.name.startsWith('float');
  const bits = isWholeType(type) ? Number(/\d+/.exec(type.name)) - (type.name[0] === 'u' ? 0 : 1) : 0;
  const [least, beyond] = [type.name[0] === 'u' ? 0 : -(2 ** bits), bits > 0 ? 2 ** bits : Number.NaN];
  const known: unknown[] = [];
  const stored = new Array<unknown>(forms.length).fill(null);
  for (let row = 0; row < forms.length; row++) {
    const form = forms[row]!;
    const value = values[row]!;
    if (form === ABSENT || (form === NUMBER && !takesNumbers && Number.isNaN(value))) continue;
    if (form === NUMBER && takesNumbers) stored[row] = value;
    else if (form === NUMBER && value >= least && value < beyond && Number.isInteger(value))
      stored[row] = bits > 32 ? BigInt(value) : value;
    else if (form === TIME && type.name === 'date' && Number.isInteger(value / DATE_UNITS.day))
      stored[row] = new Date(value);
    else if (form === OTHER) stored[row] = known[value] ??= storedOfCell(type, vector.others[value]);
    else stored[row] = storedOfCell(type, cellAt(vector, row));
    if (stored[row] !== undefined) continue;
    const reason = `a column has one type, here ${type.name} as in its first rows, which cannot hold ${shown(plainCell(cellAt(vector, row)) ?? cellAt(vector, row))}.`;
    throw new EforestError('BAD_VALUE', reason, { column });
  }
  return stored;
}

/** Its own, or else the plainest that holds all its cells. Whole numbers in the first records say nothing of later ones. */
export function typeFor(vector: Vector, isRecord = false): StoredType {
  if (vector.stored) return vector.stored;
  const cells = Array.from(vector.forms, (_, row) => cellAt(vector, row)).filter((cell) => cell !== null);
  if (cells.length === 0) return { name: 'text' };
  if (cells.every(isList)) {
    const items = cells.flatMap((list) => Array.from(list));
    const vectorOfItems = vectorOf(items.length, (at) => items[at]);
    return { name: 'list', item: typeFor(vectorOfItems, isRecord) };
  }
  if (cells.every(isDate)) return { name: 'timestamp', unit: 'ms', zone: 'UTC' };
  if (cells.every((cell) => typeof cell === 'boolean')) return { name: 'boolean' };
  const areWhole = cells.every(
    (cell) => typeof cell !== 'string' && wholeOfCell(cell, 'int64') !== undefined,
  );
  if (areWhole && (!isRecord || cells.some((cell) => typeof cell === 'bigint'))) return { name: 'int64' };
  return { name: cells.every((cell) => typeof cell === 'number') ? 'float64' : 'text' };
}

/** Rounded where they lie past ±2⁵³. Reading the halves spares a bigint for each. */
function copyNumbers(stored: TypedArray, numbers: Float64Array): void {
  if (!(stored instanceof BigInt64Array || stored instanceof BigUint64Array)) {
    numbers.set(stored);
    return;
  }
  const halves = new Uint32Array(stored.buffer, stored.byteOffset, 2 * stored.length);
  const isSigned = stored instanceof BigInt64Array;
  for (let at = 0; at < numbers.length; at++)
    numbers[at] = (isSigned ? halves[2 * at + 1]! | 0 : halves[2 * at + 1]!) * 2 ** 32 + halves[2 * at]!;
}

export interface Decoding {
  column: string;
  isExact: boolean;
  /** Tells the values that are not null, where some are. */
  isValid?: ((row: number) => boolean) | undefined;
}

/** In an array of 32 bits, a date is a count of days. */
export function vectorOfStored(
  stored: ArrayLike<unknown>,
  type: StoredType,
  { column, isExact, isValid }: Decoding,
): Vector {
  const cellOfRow = (row: number): unknown => {
    const value = isValid?.(row) === false ? null : stored[row];
    if (!isExact && type.name === 'binary' && value && !isUtf8(value as Uint8Array))
      throw new EforestError('BAD_VALUE', 'it holds bytes that are not text.', {
        column,
        remedies: settingAside(column),
      });
    const cell = cellOfStored(type, value);
    return !isExact && type.name === 'decimal' && typeof cell === 'string' ? Number(cell) : cell;
  };
  if (!isTypedArray(stored) || type.name === 'decimal' || (isExact && isClock(type)))
    return vectorOf(stored.length, cellOfRow, type);
  const vector = emptyVector(stored.length, type);
  const { values, forms } = vector;
  copyNumbers(stored, values);
  forms.fill(type.name === 'date' || type.name === 'timestamp' ? TIME : NUMBER);
  const isLong = stored.BYTES_PER_ELEMENT === 8 && type.name !== 'float64';
  const perSecond = 'unit' in type ? TIME_UNITS[type.unit] : 0;
  const { name } = type;
  if (isValid) for (let row = 0; row < values.length; row++) if (!isValid(row)) forms[row] = ABSENT;
  if (!isLong && perSecond === 0 && name !== 'date') return vector;
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    if (forms[row] === ABSENT) continue;
    if (name === 'timestamp') {
      // Nanoseconds were rounded, by less than half a microsecond.
      const time = perSecond > 1e6 ? Math.round(value / 1e3) / 1e3 : value / (perSecond / 1e3);
      values[row] = perSecond < 1e3 ? value * 1e3 : Math.floor(time);
      if (isExact && perSecond > 1e3 && (stored[row] as bigint) % BigInt(perSecond / 1e3) !== 0n)
        setCell(vector, row, cellOfRow(row));
    } else if (name === 'date') {
      if (!isLong) values[row] = value * DATE_UNITS.day;
    } else if (perSecond > 0) {
      values[row] = value / perSecond;
    } else if (isLong && Math.abs(value) >= 2 ** 53) {
      setCell(vector, row, stored[row]);
    }
  }
  return vector;
}
