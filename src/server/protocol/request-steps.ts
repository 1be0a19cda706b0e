/** A request's first and last steps, which are plain JavaScript. They run on a front end or on a worker alike. */

import { listed } from '../../data/cells/options.js';
import type { FoundLayout } from '../../data/formats/format.js';
import { conformRows } from '../../data/infer/conform.js';
import { type Matrix, toMatrix } from '../../data/rows/matrix.js';
import { EforestError, type Warning } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import type { Info } from '../../forest/info.js';
import type { Remedy } from '../../problems.js';
import { grouped, inBytes, shown } from '../../wording.js';
import {
  ARROW_TYPE,
  type Batch,
  CSV_TYPE,
  JSON_TYPE,
  type MediaType,
  MSGPACK_TYPE,
  NPY_TYPE,
  readBody,
  writeBody,
} from './bodies.js';
import { holdsFewValues } from './body-meter.js';
import { type InferenceBody, type InferenceForm, readInference, writeInference } from './inference.js';
import { OPERATIONS, type OperationName, type Options } from './operations.js';
import { bytesOf } from './packed.js';
import { fromPortable, type PortableRows, toPortable } from './portable.js';
import type { Room } from './room.js';
import { CSV_OPTIONS, checkOptions, DECODE_OPTIONS, ROWS_OPTIONS } from './schemas.js';

export interface Limits {
  maxBodyBytes: number;
  maxReplyBytes: number;
}

/** A request to one of eforest's own routes. */
export interface RouteBody {
  operation: OperationName;
  query: Record<string, unknown>;
  sent: MediaType;
  wanted: MediaType;
}

export interface RawRequest {
  kind: RouteBody | InferenceBody;
  limits: Limits;
  body: Uint8Array;
}

export interface Parsed {
  /** More than one where an inference asks for codes and scores. */
  operations: OperationName[];
  /** Rows that fit the model, or codes. */
  input: PortableRows;
  options: Options;
  form: { type: MediaType; packed: boolean } | InferenceForm;
  /** About the most that the reply will take. */
  replyBytes: number;
  /** Nanoseconds. */
  writeCost: number;
  layout?: FoundLayout | undefined;
  warnings: Warning[];
}

export interface Reply extends Parsed {
  /** One for each operation. */
  results: unknown[];
  limits: Limits;
}

/** Nanoseconds for a byte: where it is only moved, where it changes between rows and columns, where it is
 * scanned or printed, and where objects are made. */
const BYTE_COST = { moved: 0.5, turned: 1, scanned: 4, objects: 50 };

const takesNumbers = ({ operation }: RouteBody, { schema }: Info): boolean =>
  schema.kind === 'matrix' || OPERATIONS[operation].takes === 'codes';

export function parseCost({ kind, body }: RawRequest, info: Info): number {
  if ('model' in kind) {
    const objectBytes = (info.schema.kind === 'matrix' && Number(kind.jsonBytes)) || body.length;
    return objectBytes * BYTE_COST.objects + body.length * BYTE_COST.moved;
  }
  if (kind.sent === ARROW_TYPE && takesNumbers(kind, info)) return body.length * BYTE_COST.turned;
  if (kind.sent === CSV_TYPE || kind.sent === ARROW_TYPE) return body.length * BYTE_COST.scanned;
  if (!takesNumbers(kind, info)) return body.length * BYTE_COST.objects;
  if (kind.sent === MSGPACK_TYPE)
    return body.length * BYTE_COST[holdsFewValues(bytesOf(body)) ? 'moved' : 'objects'];
  return body.length * BYTE_COST[kind.sent === NPY_TYPE ? 'moved' : 'scanned'];
}

function writtenByteCost({ operations, form, packed }: Read, input: Matrix, { schema }: Info): number {
  const givesNumbers = operations.every(
    (name) => name === 'encode' || (name === 'decode' && schema.kind === 'matrix'),
  );
  if (packed && givesNumbers && !input.ids?.length) return BYTE_COST.moved;
  if (!('type' in form) || form.type === MSGPACK_TYPE) return BYTE_COST.objects;
  if (form.type === ARROW_TYPE && operations[0] !== 'score' && !input.ids?.length) return BYTE_COST.turned;
  return givesNumbers || (form.type !== JSON_TYPE && operations[0] !== 'score')
    ? BYTE_COST.scanned
    : BYTE_COST.objects;
}

function checkFingerprint(given: unknown, { fingerprint }: Info): void {
  if (given === undefined || given === fingerprint) return;
  throw new EforestError(
    'WRONG_MODEL',
    `The request is for the model with fingerprint ${shown(given)}, but this one has "${fingerprint}".`,
  );
}

function checkSize(what: string, rows: number, rowBytes: number, limit: number): void {
  if (rows * rowBytes <= limit) return;
  throw new EforestError(
    'LIMIT',
    `${what} could take ${inBytes(rows * rowBytes)}, but the limit is ${grouped(limit)} bytes. ` +
      `Send at most ${grouped(Math.floor(limit / rowBytes))} rows at a time.`,
  );
}

/** Whether a request of this kind could carry the option that a remedy names. */
export function takesRemedy(kind: RawRequest['kind'], { option, retrain }: Remedy): boolean {
  return (
    !retrain && option in ('model' in kind ? { ...ROWS_OPTIONS, ...DECODE_OPTIONS } : queryOptions(kind))
  );
}

const queryOptions = ({ operation, sent }: RouteBody) => ({
  ...OPERATIONS[operation].options,
  ...(sent === CSV_TYPE && CSV_OPTIONS),
});

type Read = Batch & Pick<Parsed, 'operations' | 'form' | 'layout'>;

async function readRouteBody(
  body: Buffer,
  kind: RouteBody,
  info: Info,
  { maxBodyBytes }: Limits,
  room: Room,
  onWarning: (warning: Warning) => void,
): Promise<Read> {
  const { operation, query, sent, wanted } = kind;
  const { takes, options: known } = OPERATIONS[operation];
  const inQuery = checkOptions(query, queryOptions(kind));
  let layout: FoundLayout | undefined;
  const onLayout = (found: FoundLayout): void => {
    layout = found;
  };
  const content =
    takes === 'rows'
      ? { schema: info.schema, keepsAll: operation === 'fill' }
      : { codes: true, fingerprint: info.fingerprint };
  const batch = await readBody(sent, body, {
    field: takes,
    options: { onWarning, onLayout, mostBytes: maxBodyBytes, ...content, ...inQuery },
    width: takesNumbers(kind, info) ? info[takes === 'rows' ? 'columns' : 'trees'] : undefined,
    maxBodyBytes,
    room,
  });
  const packed = wanted === NPY_TYPE || (batch.packed && (wanted === MSGPACK_TYPE || wanted === sent));
  const options = { ...inQuery, ...checkOptions(batch.options, known) };
  // Spreading the batch would cost a request of one row a tenth more.
  const { rows, count, ids } = batch;
  return {
    rows,
    count,
    ids,
    packed,
    layout,
    options,
    operations: [operation],
    form: { type: wanted, packed },
  };
}

function readInferenceBody(body: Buffer, kind: InferenceBody, info: Info, limits: Limits, room: Room): Read {
  const read = readInference(body, kind, info, limits.maxBodyBytes, room);
  const known = OPERATIONS[read.operations[0]!].options;
  // Clients add parameters of their own, such as a priority.
  const ours = Object.entries({ ...kind.query, ...read.options }).filter(([name]) =>
    Object.hasOwn(known, name),
  );
  return { ...read, options: checkOptions(Object.fromEntries(ours), known) };
}

/** Gives the bytes of the reply. Nothing has been made yet that is much larger than the body. */
function checkSizes(
  { operations, count, packed, form, options, ids }: Read,
  info: Info,
  limits: Limits,
): number {
  const given = options as Options;
  const asBytes = packed || ('type' in form && form.type === ARROW_TYPE);
  const idNames = [
    ...(info.schema.kind === 'table' ? info.schema.ids : []),
    ...listed(given.id),
    ...(ids ?? []).map(({ name }) => name),
  ];
  // Records repeat the names of their identifiers.
  const idBytes = operations.some((name) => OPERATIONS[name].takes === 'codes')
    ? (ids ?? []).reduce((bytes, { name }) => bytes + name.length, 0)
    : listed(given.id).length * 5;
  const rowReplyBytes = operations.reduce(
    (bytes, name) => bytes + OPERATIONS[name].replyBytes(info, asBytes, given),
    idBytes,
  );
  checkSize('The reply', count, rowReplyBytes, limits.maxReplyBytes);
  // A record that leaves its cells out is still a whole row of float64, and a decoded row is held before it is written.
  const heldBytes = operations.includes('decode') ? info.rowBytes : 8 * (info.columns + idNames.length);
  checkSize('The rows', count, heldBytes, 8 * Math.max(limits.maxBodyBytes, limits.maxReplyBytes));
  return count * rowReplyBytes;
}

export async function parse(
  { info }: Forest,
  { kind, limits, body }: RawRequest,
  room: Room,
): Promise<Parsed> {
  // Before the body is read, which might not fit another model.
  checkFingerprint(kind.query.fingerprint, info);
  const warnings: Warning[] = [];
  const onWarning = (warning: Warning): void => void warnings.push(warning);
  const read =
    'model' in kind
      ? readInferenceBody(bytesOf(body), kind, info, limits, room)
      : await readRouteBody(bytesOf(body), kind, info, limits, room, onWarning);
  const { operations, form, ids, layout } = read;
  const { id, ignore, fingerprint, ...options } = read.options as Options;
  checkFingerprint(fingerprint, info);
  const replyBytes = checkSizes(read, info, limits);
  const operation = OPERATIONS[operations[0]!];
  // `fill` also gives back the columns that are not the model's.
  const keepsAll = operations[0] === 'fill';
  const input: Matrix =
    operation.takes === 'rows'
      ? conformRows(read.rows(), info.schema, { onWarning, keepsAll, ...read.options })
      : { ...toMatrix(read.rows()), ids };
  const echoedBytes = keepsAll ? body.length : 0;
  const mostReplyBytes = Math.min(replyBytes * operation.worstCase(info) + echoedBytes, limits.maxReplyBytes);
  const portable = toPortable(input, info.schema);
  return {
    operations,
    form,
    options,
    layout,
    warnings,
    input: portable,
    replyBytes: mostReplyBytes,
    writeCost: mostReplyBytes * writtenByteCost(read, portable, info),
  };
}

/** Gives the reply's bytes, in parts. */
export async function write(
  forest: Forest,
  { operations, results, input, options, form, layout, warnings, limits }: Reply,
  room: Room,
): Promise<Uint8Array[]> {
  const { info } = forest;
  const finishing = {
    forest,
    input: fromPortable(input, info.schema),
    options,
    layout,
    mostBytes: limits.maxReplyBytes,
  };
  const contents = await Promise.all(
    operations.map((name, place) => OPERATIONS[name].content(results[place], finishing)),
  );
  try {
    if ('type' in form)
      return await writeBody(form, contents[0]!, { fingerprint: info.fingerprint, warnings }, room);
    const tensors = contents.map(({ matrix, tensor }) => matrix?.rows ?? tensor!());
    return writeInference(form, tensors, info, warnings);
  } catch (error) {
    // Escapes can make text longer than any estimate, and than the longest string.
    if (error instanceof RangeError && /string length/.test(error.message)) throw replyTooLong(limits);
    throw error;
  }
}

export const replyTooLong = ({ maxReplyBytes }: Limits): EforestError =>
  new EforestError(
    'LIMIT',
    `The reply passed the limit of ${grouped(maxReplyBytes)} bytes. Send fewer rows at a time.`,
  );
