/** The routes of the models, which a token guards. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import Type from 'typebox';
import { EforestError, type Warning } from '../../errors.js';
import type { Forest } from '../../forest/forest.js';
import { counted, shown } from '../../wording.js';
import { CSV_TYPE, JSON_TYPE, MEDIA_TYPES, type MediaType } from '../protocol/bodies.js';
import { leastRowBytes, OPERATIONS, type OperationName } from '../protocol/operations.js';
import type { Limits } from '../protocol/request-steps.js';
import { Description, Failure } from '../protocol/schemas.js';
import type { Admission, Reservation } from './admission.js';
import type { Dispatcher } from './dispatcher.js';
import { ModelName, schemaOf } from './openapi.js';
import { receive, tooLong } from './receive.js';

export interface RouteParts {
  /** A reload replaces its entries. A request keeps the forest that it found. */
  forests: ReadonlyMap<string, Forest>;
  limits: Limits;
  timeoutMs: number;
  admission: Admission;
  dispatcher: Dispatcher;
}

type ModelRequest = FastifyRequest<{
  Params: { name: string };
  Querystring: Record<string, string>;
  Body: { type: MediaType; stream: FastifyRequest['raw'] } | undefined;
}>;

/** Proxies refuse long headers. The warnings that do not fit are counted in the last one. */
const HEADER_BYTES = 2000;
const ENVELOPE_BYTES = 1024;

/** A header holds ASCII only, and JSON's escapes keep any other text intact. */
const asHeader = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

function warningsHeader(warnings: readonly Warning[]): string {
  let bytes = 0;
  const cut = warnings.findIndex((warning) => {
    bytes += asHeader(warning).length + 1;
    return bytes > HEADER_BYTES;
  });
  if (cut < 0) return asHeader(warnings);
  const message = `${counted(warnings.length - cut, 'more warning')} did not fit in the header.`;
  return asHeader([...warnings.slice(0, cut), { code: warnings[cut]!.code, message }]);
}

const declaredBytes = ({ headers }: ModelRequest): number => Number(headers['content-length'] ?? 0);

export function addModelRoutes(
  app: FastifyInstance,
  { forests, limits, timeoutMs, admission, dispatcher }: RouteParts,
): void {
  // A route reads its own body, once it has room for it. Fastify's validation would turn null into 0.
  app.removeAllContentTypeParsers();
  for (const type of MEDIA_TYPES)
    app.addContentTypeParser(type, (_request, stream, done) => done(null, { type, stream }));

  function forestNamed(name: string): Forest {
    const forest = forests.get(name);
    if (forest !== undefined) return forest;
    throw new EforestError(
      'NOT_FOUND',
      `There is no model ${shown(name)}, only ${[...forests.keys()].join(', ')}.`,
    );
  }

  function describe(name: string): object {
    const { info } = forestNamed(name);
    const room = Math.min(limits.maxBodyBytes, limits.maxReplyBytes) - ENVELOPE_BYTES;
    return {
      name,
      ...info,
      maxRows: Math.max(0, Math.floor(room / leastRowBytes(info))),
    };
  }

  async function answer(
    operation: OperationName,
    request: ModelRequest,
    reply: FastifyReply,
    reservation: Reservation,
    signal: AbortSignal,
  ): Promise<void> {
    const { type: sent, stream } = request.body!;
    const body = await receive(stream, {
      ...limits,
      declaredBytes: declaredBytes(request),
      timeoutMs,
      reservation,
    });
    const forest = forestNamed(request.params.name);
    const { info } = forest;
    const offered = OPERATIONS[operation].replyTypes(info);
    const usual = offered.includes(sent) ? sent : JSON_TYPE;
    const wanted = ((request.headers.accept && request.accepts().type([usual, ...offered])) ||
      usual) as MediaType;
    const raw = { operation, info, limits, query: { ...request.query }, sent, wanted, body };
    const written = await dispatcher.answer(forest, raw, { reservation, signal, record: request.record });
    reply
      .type(wanted === CSV_TYPE ? `${wanted}; charset=utf-8` : wanted)
      .header('Eforest-Fingerprint', info.fingerprint)
      .header('Eforest-Warnings', warningsHeader(written.warnings))
      .send(Buffer.from(written.body.buffer, written.body.byteOffset, written.body.length));
  }

  /** The reservation is held until the work has stopped and the reply has left. */
  async function admit(
    operation: OperationName,
    request: ModelRequest,
    reply: FastifyReply,
  ): Promise<FastifyReply> {
    forestNamed(request.params.name);
    request.record.model = request.params.name;
    if (request.body === undefined) throw new EforestError('BAD_REQUEST', 'The request has no body.');
    if (declaredBytes(request) > limits.maxBodyBytes) throw tooLong(limits.maxBodyBytes);
    const reservation = admission.admit(declaredBytes(request));
    const work = new AbortController();
    let slowReader: NodeJS.Timeout | undefined;
    const closed = new Promise<void>((resolve) =>
      reply.raw.once('close', () => {
        if (!reply.raw.writableEnded) work.abort();
        resolve();
      }),
    );
    try {
      await answer(operation, request, reply, reservation, work.signal);
      slowReader = setTimeout(() => reply.raw.destroy(), timeoutMs);
      return reply;
    } finally {
      closed.then(() => {
        clearTimeout(slowReader);
        reservation.release();
      });
    }
  }

  app.get(
    '/v1/models',
    {
      schema: {
        summary: 'Lists the models',
        response: { 200: Type.Object({ models: Type.Array(Description) }) },
      },
    },
    () => ({ models: [...forests.keys()].map(describe) }),
  );
  app.get(
    '/v1/models/:name',
    {
      schema: {
        summary: 'Describes a model',
        params: ModelName,
        response: { 200: Description, default: Failure },
      },
    },
    (request: ModelRequest) => describe(request.params.name),
  );
  for (const name of Object.keys(OPERATIONS) as OperationName[]) {
    app.post(
      `/v1/models/:name/${name}`,
      { schema: schemaOf(name, OPERATIONS[name]) },
      (request: ModelRequest, reply) => admit(name, request, reply),
    );
  }
}
