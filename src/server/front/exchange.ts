/** What every route that computes does around its work: admission, the body, leaving clients and the reply. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { EforestError, type Warning } from '../../errors.js';
import { Leases } from '../../runtime/leases.js';
import { counted, shown } from '../../wording.js';
import type { BackEndCalls, Settings } from '../contract.js';
import type { RawRequest } from '../protocol/request-steps.js';
import type { Remote } from '../rpc.js';
import type { Admission } from './admission.js';
import { answer, type ServedModel } from './dispatcher.js';
import { onItsTurn, openRequests } from './pipelining.js';
import { decoderFor, receive, tooLong } from './receive.js';
import type { UnderWay } from './under-way.js';

export interface FrontEndState {
  settings: Settings;
  /** A reload replaces its entries. A request keeps the model that it found. */
  models: Map<string, ServedModel>;
  admission: Admission;
  backEnd: Remote<BackEndCalls>;
  underWay: UnderWay;
  phase: 'serving' | 'draining' | 'stopping';
  /** How many clients are still to be asked to connect again. */
  toShed: number;
}

export type ModelRequest = FastifyRequest<{
  Params: { name: string; version?: string };
  Querystring: Record<string, string>;
}>;

export function modelNamed({ models }: FrontEndState, name: string): ServedModel {
  const model = models.get(name);
  if (model !== undefined) return model;
  throw new EforestError(
    'NOT_FOUND',
    `There is no model ${shown(name)}, only ${[...models.keys()].join(', ')}.`,
  );
}

const stopping = (): EforestError => new EforestError('BUSY', 'The server is stopping. Try again.');

export function checkReady({ phase }: FrontEndState): void {
  if (phase !== 'serving') throw stopping();
}

/** A connection with further requests on it stays open, since closing it would lose them. */
function endsConnection(state: FrontEndState, { raw }: FastifyRequest): boolean {
  if (openRequests(raw.socket) > 1) return false;
  if (state.toShed === 0) return state.phase !== 'serving';
  state.toShed--;
  return true;
}

/** Proxies refuse long headers. The warnings that do not fit are counted in the last one. */
const HEADER_BYTES = 2000;

/** A header holds ASCII only, and JSON's escapes keep any other text intact. */
const asHeader = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

function warningsHeader(whole: readonly Warning[]): string {
  if (whole.length === 0) return '[]';
  // The message holds the reason too, and room is short.
  const warnings = whole.map(({ reason, ...others }) => others);
  let bytes = 0;
  const cut = warnings.findIndex((warning) => {
    bytes += asHeader(warning).length + 1;
    return bytes > HEADER_BYTES;
  });
  if (cut < 0) return asHeader(warnings);
  const message = `${counted(warnings.length - cut, 'more warning')} did not fit in the header.`;
  return asHeader([...warnings.slice(0, cut), { code: warnings[cut]!.code, message }]);
}

/** Each front end keeps buffers up to this size for its next requests. */
const MOST_KEPT_BYTES = 2 ** 24;

/** What a route makes of its request's headers, once the model is known. */
export type Negotiate = (model: ServedModel) => {
  kind: RawRequest['kind'];
  headersOf(parts: Uint8Array[]): Record<string, string | number>;
};

/** The room and the memory of a request are held until its work has stopped and its reply has left. */
export async function exchange(
  state: FrontEndState,
  request: ModelRequest,
  reply: FastifyReply,
  name: string,
  negotiate: Negotiate,
): Promise<void> {
  const { maxBodyBytes, maxReplyBytes, timeoutMs } = state.settings;
  const { headers, record } = request;
  record.model = modelNamed(state, name).name;
  if (request.body === undefined) throw new EforestError('BAD_REQUEST', 'The request has no body.');
  const declaredBytes = Number(headers['content-length'] ?? 0);
  if (declaredBytes > maxBodyBytes) throw tooLong(maxBodyBytes);
  const decoder = decoderFor(headers['content-encoding']);
  if (state.phase === 'stopping') throw stopping();

  const reservation = state.admission.admit(declaredBytes);
  const [end, leases, work] = [state.underWay.begin(), new Leases(MOST_KEPT_BYTES), new AbortController()];
  let slowReader: NodeJS.Timeout | undefined;
  // One for the work, and one for the reply.
  let holders = 2;
  const letGo = (): void => {
    if (--holders > 0) return;
    clearTimeout(slowReader);
    leases.release();
    reservation.release();
    end();
  };
  const { raw } = reply;
  raw.once('close', () => {
    if (!raw.writableEnded) work.abort();
    letGo();
  });
  try {
    if (headers.expect && request.raw.httpVersion === '1.1') raw.writeContinue();
    const receiving = { declaredBytes, maxBodyBytes, timeoutMs, decoder, reservation, leases };
    const body = await receive(request.raw, raw, receiving);
    const model = modelNamed(state, name);
    const { kind, headersOf } = negotiate(model);
    const { parts, bytes, warnings } = await answer(
      { kind, limits: { maxBodyBytes, maxReplyBytes }, body },
      { backEnd: state.backEnd, model, reservation, leases, work, record },
    );
    if (endsConnection(state, request)) raw.setHeader('connection', 'close');
    // Fastify sends only one buffer, and joining the parts would copy every row.
    reply.hijack();
    raw.writeHead(200, {
      'x-request-id': request.id,
      'content-length': bytes,
      'eforest-fingerprint': model.info.fingerprint,
      'eforest-warnings': warningsHeader(warnings),
      ...headersOf(parts),
    });
    for (const part of parts.slice(0, -1)) raw.write(part);
    raw.end(parts.at(-1));
    onItsTurn(raw, () => {
      if (!raw.writableFinished) slowReader = setTimeout(() => raw.destroy(), timeoutMs);
    });
  } finally {
    letGo();
  }
}
