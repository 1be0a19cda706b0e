/**
 * Takes a request from its bytes to those of its reply. A step that is over in a moment runs here, on the
 * front end. Any other goes to the pool, through the main thread.
 */
import { rowCount } from '../../data/rows/matrix.js';
import { EforestError, errorOfData } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import { offering, type Problem } from '../../problems.js';
import type { Leases } from '../../runtime/leases.js';
import type { BackEndCalls, ModelVersion } from '../contract.js';
import type { RequestRecord } from '../metrics.js';
import { type Computed, compute, OPERATIONS, type OperationName } from '../protocol/operations.js';
import { problemFields } from '../protocol/problems.js';
import {
  type Parsed,
  parse,
  parseCost,
  type RawRequest,
  type Reply,
  replyTooLong,
  takesRemedy,
  write,
} from '../protocol/request-steps.js';
import type { Remote } from '../rpc.js';
import type { Reservation } from './admission.js';
import { gainsFromCompany, inCompany, type Run } from './batcher.js';

/**
 * Nanoseconds. The pool shares out longer work on the trees, and so answers sooner. It parses or writes on one
 * worker, which only spares the front end's other connections a wait.
 */
const INLINE_COST = { compute: 4e6, text: 20e6 };

/** A body and its cells, if each two bytes of text become a float64. */
const PARSING_GROWTH = 5;

export interface ServedModel extends Omit<ModelVersion, 'transfer'> {
  /** It works on this thread. */
  forest: Forest | undefined;
}

export interface RequestScope {
  backEnd: Remote<BackEndCalls>;
  model: ServedModel;
  reservation: Reservation;
  leases: Leases;
  /** Node makes its signal on first use, which most requests never need. */
  work: AbortController;
  record: RequestRecord;
}

type Answer = Pick<Reply, 'warnings'> & { parts: Uint8Array[]; bytes: number };

const forClient = (problem: Problem, { kind }: RawRequest): Problem =>
  offering(problem, (remedy) => takesRemedy(kind, remedy));

async function parseStep(
  request: RawRequest,
  { backEnd, model, reservation, leases, work }: RequestScope,
): Promise<Parsed> {
  if (model.forest && parseCost(request, model.info) <= INLINE_COST.text)
    return parse(model.forest, request, leases);
  reservation.hold(PARSING_GROWTH * request.body.length);
  const shared = { ...request, body: leases.share(request.body) };
  const parsed = await backEnd('parse', { model: model.id, input: shared }, work.signal);
  leases.adopt(parsed.input.data);
  return parsed;
}

function computeStep(
  operation: OperationName,
  { input, options }: Parsed,
  scope: RequestScope,
): Promise<Computed> {
  const { backEnd, model } = scope;
  const { resultBytes, rowCost } = OPERATIONS[operation];
  const run: Run = ({ input }, leases, isBatch) => {
    const rows = rowCount(input);
    const into = leases.bytes(rows * resultBytes(model.info));
    if (model.forest && rows * rowCost(model.forest, options) <= INLINE_COST.compute)
      return compute(model.forest, { operation, input, options, into });
    const data = leases.share(input.data);
    const bare = { ...input, data, ids: undefined, whole: undefined };
    const computation = { operation, input: bare, options, into };
    return backEnd('compute', { model: model.id, computation }, isBatch ? undefined : scope.work.signal);
  };
  const work = { operation, input, options };
  return model.forest && gainsFromCompany(work, model.forest)
    ? inCompany(work, model.id, model.forest, scope.leases, run)
    : run(work, scope.leases, false);
}

async function writeStep(
  reply: Reply,
  { backEnd, model, leases, work }: RequestScope,
): Promise<Uint8Array[]> {
  if (model.forest && reply.writeCost <= INLINE_COST.text) return write(model.forest, reply, leases);
  const { data, whole } = reply.input;
  const kept = whole?.kept.map((part) => ({ ...part, bytes: leases.share(part.bytes) }));
  const input = { ...reply.input, data: leases.share(data), whole: whole && { ...whole, kept: kept! } };
  const parts = await backEnd('write', { model: model.id, input: { ...reply, input } }, work.signal);
  return parts.map((part) => leases.adopt(part));
}

export async function answer(request: RawRequest, scope: RequestScope): Promise<Answer> {
  const { model, reservation, record } = scope;
  try {
    const parsed = await parseStep(request, scope);
    const { operations, input, warnings } = parsed;
    const rows = rowCount(input);
    const resultBytes = operations.reduce(
      (bytes, name) => bytes + rows * OPERATIONS[name].resultBytes(model.info),
      0,
    );
    record.rows = rows;
    reservation.hold(request.body.length + input.data.byteLength + resultBytes + parsed.replyBytes);

    const [results, start] = [[] as unknown[], performance.now()];
    record.queuedSeconds = 0;
    for (const operation of operations) {
      const computed = await computeStep(operation, parsed, scope);
      results.push(computed.result);
      warnings.push(
        ...computed.warnings.filter(({ message }) => !warnings.some((known) => known.message === message)),
      );
      record.queuedSeconds += computed.queuedSeconds ?? 0;
      record.unusualRows ??= OPERATIONS[operation].unusualRows?.(computed.result);
    }
    record.computeSeconds = Math.max((performance.now() - start) / 1000 - record.queuedSeconds, 0);

    parsed.warnings = warnings.map((warning) => problemFields(warning.code, forClient(warning, request)));
    const parts = await writeStep(Object.assign(parsed, { results, limits: request.limits }), scope);
    const bytes = parts.reduce((all, { length }) => all + length, 0);
    if (bytes > request.limits.maxReplyBytes) throw replyTooLong(request.limits);
    return { parts, bytes, warnings: parsed.warnings };
  } catch (error) {
    throw error instanceof EforestError
      ? errorOfData({ ...forClient(error, request), code: error.code })
      : error;
  }
}
