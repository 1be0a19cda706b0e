/** Reads requests and writes replies, in each media type. */
import { plainCell } from '../../data/cells/readers.js';
import { npyHeader, readLayout } from '../../data/formats/npy.js';
import type { RawLayout } from '../../data/formats/raw-array.js';
import type { RowsInput } from '../../data/infer/conform.js';
import { type ReadOptions, readSource } from '../../data/io/read.js';
import { writeToBuffer } from '../../data/io/write.js';
import { type Ids, type Matrix, rowCount, toNested } from '../../data/rows/matrix.js';
import { Table } from '../../data/rows/table.js';
import { EforestError } from '../../errors.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { withHugeIntegersQuoted } from '../../runtime/json.js';
import { sourceOf } from '../../runtime/source.js';
import { counted, shown } from '../../wording.js';
import { readArrowMatrix, writeArrowMatrix } from './arrow-matrix.js';
import { scanCsvMatrix } from './csv-matrix.js';
import {
  fieldsOf,
  isObject,
  jsonWithMatrix,
  msgpackWithMatrix,
  parseJson,
  parseMsgpack,
  scanJsonMatrix,
  toMsgpack,
} from './documents.js';
import { bytesOf, isPacked, unpackMatrix } from './packed.js';
import type { Room } from './room.js';

export const JSON_TYPE = 'application/json';
export const MSGPACK_TYPE = 'application/msgpack';
export const NPY_TYPE = 'application/x-npy';
export const CSV_TYPE = 'text/csv';
export const ARROW_TYPE = 'application/vnd.apache.arrow.stream';
export const MEDIA_TYPES = [JSON_TYPE, MSGPACK_TYPE, NPY_TYPE, CSV_TYPE, ARROW_TYPE] as const;
export type MediaType = (typeof MEDIA_TYPES)[number];

/** These carry the bare rows, and leave the rest to the query and the headers. */
const BARE_FORMATS: Partial<Record<MediaType, string>> = {
  [NPY_TYPE]: 'npy',
  [CSV_TYPE]: 'csv',
  [ARROW_TYPE]: 'arrows',
};

export interface Batch {
  /** Made only once their count is known to be within the limits. */
  rows(): RowsInput;
  count: number;
  /** Those that came with codes. */
  ids?: Ids | undefined;
  /** Whether it came as bytes, and so is to go back as bytes. */
  packed: boolean;
  /** The body's other fields. */
  options: Record<string, unknown>;
}

/** In a document, identifiers are `{name: [one for each row]}`. */
export const idsField = (ids: Ids | undefined): object =>
  ids?.length ? { ids: Object.fromEntries(ids.map(({ name, values }) => [name, values])) } : {};

function idsOf(given: unknown, rows: number): Ids | undefined {
  if (given === undefined || given === null) return undefined;
  const isId = (value: unknown): boolean =>
    value === null || ['string', 'number', 'bigint', 'boolean'].includes(typeof value);
  const isColumn = (values: unknown): boolean =>
    Array.isArray(values) && values.length === rows && values.every(isId);
  if (!isObject(given) || !Object.values(given).every(isColumn)) {
    throw new EforestError(
      'BAD_REQUEST',
      `Expected ids of the form {"name": [...]}, with ${counted(rows, 'value')} each.`,
    );
  }
  return Object.entries(given).map(([name, values]) => ({
    name,
    values: (values as unknown[]).map((id) => plainCell(id)!),
  }));
}

export interface Reading {
  field: 'rows' | 'codes';
  /** For the bare formats. */
  options: ReadOptions;
  /** How many numbers a code or a matrix's row has. Absent for a table. */
  width: number | undefined;
  maxBodyBytes: number;
  room: Room;
}

let lastNpy: { header: Buffer; layout: RawLayout } | undefined;

/** A client's requests mostly have one header, and parsing it costs as much as encoding a row. */
async function layoutOf(body: Buffer): Promise<RawLayout> {
  if (lastNpy?.header.equals(body.subarray(0, lastNpy.header.length))) return lastNpy.layout;
  const layout = await readLayout(sourceOf(body));
  lastNpy = { header: Buffer.from(body.subarray(0, layout.headerBytes)), layout };
  return layout;
}

/** Most bodies are a plain matrix, which is read directly. The reader of files takes any other, or says what is wrong. */
async function readBare(
  type: MediaType,
  body: Buffer,
  reading: Reading,
): Promise<{ rows: Matrix; packed: boolean }> {
  const { field, width, options, room } = reading;
  const { id, ignore, header, delimiter, encoding = 'utf-8', decimal, fingerprint } = options;
  const mayBePlain = width && !(id || ignore || header || delimiter || decimal) && /^utf-?8$/i.test(encoding);
  let rows: Matrix | undefined;
  if (type === NPY_TYPE) {
    const { dtype, shape, headerBytes, bigEndian, fortranOrder } = await layoutOf(body);
    if (!bigEndian && !fortranOrder)
      rows = unpackMatrix({ dtype, shape, data: body.subarray(headerBytes) }, room);
  } else if (mayBePlain && type === CSV_TYPE) {
    rows = scanCsvMatrix(body, width, options, room);
    if (rows) options.onLayout?.({ header: false, titleLines: 0 });
  } else if (mayBePlain) {
    const plain = await readArrowMatrix(body, field, fingerprint, room);
    if (plain) return plain;
  }
  rows ??= await readSource(sourceOf(body), BARE_FORMATS[type]!, options);
  return { rows, packed: type === NPY_TYPE };
}

function readDocument(
  type: MediaType,
  body: Buffer,
  reading: Reading,
): { rows: Matrix | unknown[]; others: Record<string, unknown> } {
  const { field, width, maxBodyBytes, room } = reading;
  // Identifiers lie in an inner object. A matrix's own numbers are floats, however many digits they have.
  const parse = (json: Buffer): unknown =>
    parseJson(
      json,
      maxBodyBytes,
      width && json.indexOf('{') === json.lastIndexOf('{') ? undefined : withHugeIntegersQuoted,
    );
  const scanned = type === JSON_TYPE && width && scanJsonMatrix(body, field, room, parse);
  if (scanned) return { rows: scanned.matrix, others: scanned.others };
  const document = type === JSON_TYPE ? parse(body) : parseMsgpack(body, maxBodyBytes);
  const { [field]: given, ...others } = fieldsOf(document);
  if (Array.isArray(given)) return { rows: given, others };
  if (type === MSGPACK_TYPE && isPacked(given)) return { rows: unpackMatrix(given, room), others };
  const got = given === undefined ? `${shown(document)} without that field` : shown(given);
  throw new EforestError('BAD_REQUEST', `Expected a body of the form {"${field}": [...]}, but got ${got}.`);
}

export async function readBody(type: MediaType, body: Buffer, reading: Reading): Promise<Batch> {
  const areCodes = reading.field === 'codes';
  if (type in BARE_FORMATS) {
    const { rows, packed } = await readBare(type, body, reading);
    const ids = areCodes ? rows.ids : undefined;
    return { rows: () => rows, count: rowCount(rows), ids, packed, options: {} };
  }
  const { rows, others } = readDocument(type, body, reading);
  const count = Array.isArray(rows) ? rows.length : rowCount(rows);
  const { ids, ...options } = others;
  return {
    rows: () => rows as RowsInput,
    count,
    ids: areCodes ? idsOf(ids, count) : undefined,
    packed: type === MSGPACK_TYPE && !Array.isArray(rows),
    options: areCodes ? options : others,
  };
}

/** Whether numbers alone say all that these rows hold. */
export const isNumeric = (columns: Table['columns']): boolean =>
  columns.every(({ kind }) => kind === 'number' || kind === 'integer');

export interface ReplyContent {
  /** The rows or codes that it gives, if any. */
  matrix?: { field: 'rows' | 'codes'; rows: Matrix };
  /** Its other fields, for JSON and msgpack. */
  fields?(): object;
  /** Where it has no matrix: what stands for it in the bare formats, and in the Open Inference Protocol. */
  table?(): Table;
  tensor?(): Matrix;
}

/** Gives the reply's bytes in order. */
export async function writeBody(
  { type, packed }: { type: MediaType; packed: boolean },
  { matrix, fields, table }: ReplyContent,
  envelope: { fingerprint: string; warnings: unknown },
  room: Room,
): Promise<Uint8Array[]> {
  const format = BARE_FORMATS[type];
  if (format !== undefined) {
    const rows = matrix?.rows ?? table!();
    if (type === NPY_TYPE) return [npyHeader(dtypeOf(rows.data), rows.shape), bytesOf(rows.data)];
    if (type === ARROW_TYPE && matrix && !(rows instanceof Table) && !rows.ids?.length)
      return [await writeArrowMatrix(rows, matrix.field, packed, envelope.fingerprint, room)];
    const codes = matrix?.field === 'codes';
    return [
      await writeToBuffer(format, rows, { codes, fingerprint: codes ? envelope.fingerprint : undefined }),
    ];
  }
  const document: Record<string, unknown> = { ...envelope, ...fields?.() };
  if (matrix) {
    const { field, rows } = matrix;
    if (rows instanceof Table && !(packed && isNumeric(rows.columns))) {
      document[field] = rows.records();
    } else {
      Object.assign(document, idsField(rows.ids));
      if (type === JSON_TYPE) return jsonWithMatrix(document, field, rows);
      if (packed) return msgpackWithMatrix(document, field, rows);
      document[field] = toNested(rows);
    }
  }
  return [type === JSON_TYPE ? Buffer.from(JSON.stringify(document)) : toMsgpack(document)];
}
