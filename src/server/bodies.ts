/** Reads requests and writes replies, in each media type. */
import { Packr } from 'msgpackr';
import { dtypeOf } from '../data/dtype.js';
import { npy, npyHeader } from '../data/formats/npy.js';
import { type Matrix, toMatrix, toNested } from '../data/matrix.js';
import { pieces } from '../data/memory.js';
import { sourceOf } from '../data/source.js';
import { EforestError, messageOf, shown, type Warning } from '../errors.js';
import { isPacked, packMatrix, unpackMatrix } from './packed.js';

export const JSON_TYPE = 'application/json';
export const MSGPACK_TYPE = 'application/msgpack';
export const NPY_TYPE = 'application/x-npy';
export const MEDIA_TYPES = [JSON_TYPE, MSGPACK_TYPE, NPY_TYPE] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

/** The field that holds a request's or a reply's matrix. */
export type Field = 'rows' | 'codes';

export interface Batch {
  matrix: Matrix;
  /** Whether it came as bytes, and so is to go back as bytes. */
  packed: boolean;
  /** The body's other fields. */
  options: Record<string, unknown>;
}

// Records are msgpackr's own extension, which other languages cannot read.
const msgpack = new Packr({ useRecords: false, encodeUndefinedAsNil: true });

function parseDocument(type: MediaType, body: Buffer): unknown {
  try {
    return type === JSON_TYPE ? JSON.parse(new TextDecoder().decode(body)) : msgpack.unpack(body);
  } catch (error) {
    throw new EforestError('BAD_FORMAT', `The body is not valid ${type}: ${messageOf(error).slice(0, 200)}.`);
  }
}

export async function readBody(type: MediaType, body: Buffer, field: Field): Promise<Batch> {
  if (type === NPY_TYPE) {
    const whole = { rows: Number.POSITIVE_INFINITY, bytes: Number.POSITIVE_INFINITY };
    const { value: matrix } = await npy.read(sourceOf(body), whole).next();
    return { matrix: matrix!, packed: true, options: {} };
  }
  const document = parseDocument(type, body);
  const { [field]: given, ...options } = (document?.constructor === Object ? document : {}) as Record<
    string,
    unknown
  >;
  if (type === MSGPACK_TYPE && isPacked(given)) return { matrix: unpackMatrix(given), packed: true, options };
  if (Array.isArray(given)) return { matrix: toMatrix(given), packed: false, options };
  const got = given === undefined ? `${shown(document)} without that field` : shown(given);
  throw new EforestError('BAD_REQUEST', `Expected a body of the form {"${field}": [...]}, but got ${got}.`);
}

export interface Answer {
  fingerprint: string;
  field: Field;
  matrix: Matrix;
  packed: boolean;
  warnings: Warning[];
}

export function writeBody(type: MediaType, { fingerprint, field, matrix, packed, warnings }: Answer): Buffer {
  if (type === NPY_TYPE)
    return Buffer.concat([npyHeader(dtypeOf(matrix.data), matrix.shape), ...pieces(matrix.data)]);
  const content = type === MSGPACK_TYPE && packed ? packMatrix(matrix) : toNested(matrix);
  const document = { fingerprint, [field]: content, warnings };
  return type === JSON_TYPE ? Buffer.from(JSON.stringify(document)) : msgpack.pack(document);
}

/** The most bytes that one value can take in a reply. */
export function replyBytesPerValue(
  type: MediaType,
  packed: boolean,
  valueBytes: number,
  isFloat: boolean,
): number {
  if (type === NPY_TYPE || (type === MSGPACK_TYPE && packed)) return valueBytes;
  if (type === MSGPACK_TYPE) return isFloat ? 9 : valueBytes + 1;
  return isFloat ? 25 : 2.5 * valueBytes + 2;
}
