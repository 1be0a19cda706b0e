/** The parts of a request that are plain JavaScript. Small ones run on the main thread, and others on a body thread. */

import { conformRows } from '../../data/infer/conform.js';
import { type Matrix, rowCount } from '../../data/rows/matrix.js';
import { Table } from '../../data/rows/table.js';
import { EforestError, type Warning } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import type { Info } from '../../forest/info.js';
import { reportToCollector } from '../../runtime/garbage.js';
import { grouped, inBytes } from '../../wording.js';
import { CSV_TYPE, type MediaType, MSGPACK_TYPE, NPY_TYPE, readBody, writeBody } from './bodies.js';
import { OPERATIONS, type OperationName, type Options } from './operations.js';
import { CSV_OPTIONS, checkOptions } from './schemas.js';

export interface Limits {
  maxBodyBytes: number;
  maxReplyBytes: number;
}

export interface RawRequest {
  operation: OperationName;
  info: Info;
  limits: Limits;
  query: Record<string, unknown>;
  sent: MediaType;
  wanted: MediaType;
  body: Uint8Array;
}

export interface Parsed {
  /** Rows that fit the model, or codes. */
  input: Matrix;
  options: Options;
  packed: boolean;
  /** About the most that the reply will take. */
  replyBytes: number;
  warnings: Warning[];
}

export interface ReplyForm {
  operation: OperationName;
  type: MediaType;
  packed: boolean;
  fingerprint: string;
  warnings: Warning[];
}

export interface WrittenReply {
  body: Uint8Array;
  warnings: Warning[];
}

/** A matrix that has crossed between threads has lost its class. */
export function revive<Rows extends Matrix>(rows: Rows): Rows {
  reportToCollector(rows.data.buffer);
  const { columns, data } = rows as Matrix as Partial<Table>;
  return columns ? Object.assign(new Table(columns, data!), rows) : rows;
}

function checkSize(what: string, rows: number, rowBytes: number, limit: number): void {
  if (rows * rowBytes <= limit) return;
  throw new EforestError(
    'LIMIT',
    `${what} could take ${inBytes(rows * rowBytes)}, but the limit is ${grouped(limit)} bytes. ` +
      `Send at most ${grouped(Math.floor(limit / rowBytes))} rows at a time.`,
  );
}

export async function parse({ info, limits, sent, wanted, body, ...request }: RawRequest): Promise<Parsed> {
  const operation = OPERATIONS[request.operation];
  const warnings: Warning[] = [];
  const onWarning = (warning: Warning): void => void warnings.push(warning);
  const query = checkOptions(request.query, { ...operation.options, ...(sent === CSV_TYPE && CSV_OPTIONS) });
  const content = operation.takes === 'rows' ? { schema: info.schema } : { codes: true };
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  const batch = await readBody(
    sent,
    bytes,
    operation.takes,
    { ...query, ...content, onWarning },
    limits.maxBodyBytes,
  );
  const options: Options = { ...query, ...checkOptions(batch.options, operation.options) };

  const rowReplyBytes = operation.replyBytes(
    info,
    wanted === NPY_TYPE || (wanted === MSGPACK_TYPE && batch.packed),
    options,
  );
  checkSize('The reply', batch.count, rowReplyBytes, limits.maxReplyBytes);
  // A record that leaves its cells out is still a whole row of float64, and a decoded row is held before it is written.
  const isHeld = info.schema.kind === 'table' || request.operation === 'decode';
  if (isHeld)
    checkSize(
      'The rows',
      batch.count,
      info.rowBytes,
      8 * Math.max(limits.maxBodyBytes, limits.maxReplyBytes),
    );

  const { id, ignore, ...others } = options;
  const input =
    operation.takes === 'rows'
      ? conformRows(batch.rows, info.schema, { ...options, onWarning })
      : (batch.rows as Matrix);
  return {
    input,
    options: others,
    packed: batch.packed,
    replyBytes: rowCount(input) * rowReplyBytes,
    warnings,
  };
}

export async function write(
  result: unknown,
  { operation, type, packed, fingerprint, warnings }: ReplyForm,
): Promise<WrittenReply> {
  const answer = OPERATIONS[operation].answer(result);
  return { body: await writeBody(type, answer, packed, { fingerprint, warnings }), warnings };
}

/** Warnings join those of `form`. */
export const run = (
  forest: Forest,
  input: Matrix,
  options: Options,
  { operation, warnings }: ReplyForm,
): Promise<unknown> =>
  OPERATIONS[operation].run(forest, input, {
    ...options,
    onWarning: (warning) => void warnings.push(warning),
  });
