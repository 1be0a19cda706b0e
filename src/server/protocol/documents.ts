/** JSON and msgpack documents. A matrix in one is read and written as bytes, with no array for a row. */
import { Packr } from 'msgpackr';
import { scanJsonArray, skipSpace, writeJsonArray } from '../../data/bytes/json-numbers.js';
import { NumberScanner } from '../../data/bytes/scanner.js';
import { ByteWriter } from '../../data/bytes/writer.js';
import { type Matrix, product } from '../../data/rows/matrix.js';
import { EforestError, messageOf } from '../../errors.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { JsonMeter } from '../../runtime/parse-limits.js';
import { BodyMeter, measureMsgpack } from './body-meter.js';
import { bytesOf } from './packed.js';
import { cellsFor, type Room } from './room.js';

// Records are msgpackr's own extension, which other languages cannot read. Its maps of fixed size end at 65,535.
const msgpack = new Packr({ useRecords: false, encodeUndefinedAsNil: true, variableMapSize: true });

const utf8 = new TextDecoder('utf-8', { fatal: true });

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** Anything but an object has none. */
export const fieldsOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

function parseAs(type: string, parse: () => unknown): unknown {
  try {
    return parse();
  } catch (error) {
    if (error instanceof EforestError) throw error;
    throw new EforestError('BAD_FORMAT', `The body is not valid ${type}: ${messageOf(error).slice(0, 200)}.`);
  }
}

export const parseMsgpack = (body: Buffer, maxBodyBytes: number): unknown =>
  parseAs('application/msgpack', () => {
    const meter = new BodyMeter(maxBodyBytes);
    measureMsgpack(body, meter);
    meter.check();
    return msgpack.unpack(body);
  });

export const parseJson = (body: Buffer, maxBodyBytes: number, rewrite = (text: string) => text): unknown =>
  parseAs('application/json', () => {
    const text = utf8.decode(body);
    new JsonMeter(0, new BodyMeter(maxBodyBytes)).add(text);
    return JSON.parse(rewrite(text));
  });

/** Stands in for the matrix while the rest is parsed, and so shows that the right field was cut out. */
const STAND_IN = '\0matrix';
const QUOTED_STAND_IN = Buffer.from(JSON.stringify(STAND_IN));
const COLON = 0x3a;

/** Where `field` holds nested arrays of numbers, gives them and the other fields. Else `parse` has to say what is wrong. */
export function scanJsonMatrix(
  body: Buffer,
  field: string,
  room: Room,
  parse: (json: Buffer) => unknown,
): { matrix: Matrix; others: Record<string, unknown> } | undefined {
  const key = body.indexOf(`"${field}"`);
  const colon = skipSpace(body, key + field.length + 2);
  if (key < 0 || body[colon] !== COLON) return undefined;
  const [begin, scanner] = [skipSpace(body, colon + 1), new NumberScanner(body)];
  const cells = cellsFor(body, room);
  const shape = scanJsonArray(scanner, begin, cells);
  if (shape === undefined) return undefined;
  const rest = parse(Buffer.concat([body.subarray(0, begin), QUOTED_STAND_IN, body.subarray(scanner.end)]));
  const { [field]: found, ...others } = fieldsOf(rest);
  return found === STAND_IN
    ? { matrix: { data: cells.subarray(0, product(shape)), shape }, others }
    : undefined;
}

/** What most numbers take as text, with their comma. */
const USUAL_BYTES = { 1: 4, 2: 6, 4: 12, 8: 12 } as Record<number, number>;

export function jsonWithMatrix(others: object, field: string, matrix: Matrix): Uint8Array[] {
  const head = `${JSON.stringify(others).slice(0, -1)},"${field}":`;
  const out = new ByteWriter(
    4 * head.length + matrix.data.length * USUAL_BYTES[matrix.data.BYTES_PER_ELEMENT]!,
  );
  out.text(head);
  writeJsonArray(out, matrix);
  out.text('}');
  return [out.bytes];
}

/** msgpackr writes a number past 32 bits as a float, and only a bigint as an integer. */
function withLargeIntegers(value: unknown): unknown {
  if (typeof value === 'number')
    return (value >= 2 ** 32 || value < -(2 ** 31)) && Number.isSafeInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map(withLargeIntegers);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withLargeIntegers(inner)]))
    : value;
}

export const toMsgpack = (document: object): Buffer => msgpack.pack(withLargeIntegers(document));

const BIN_32 = 0xc6;

/** The matrix's bytes end the document, so they are sent from where they lie. */
export function msgpackWithMatrix(others: object, field: string, { data, shape }: Matrix): Uint8Array[] {
  // Four bytes and their marker, which become the start of the bin.
  const head = toMsgpack({ ...others, [field]: { dtype: dtypeOf(data), shape, data: 0xffff_ffff } });
  head[head.length - 5] = BIN_32;
  head.writeUInt32BE(data.byteLength, head.length - 4);
  return [head, bytesOf(data)];
}
