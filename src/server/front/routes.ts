/** eforest's own routes for the models, which a token guards. */
import type { FastifyInstance } from 'fastify';
import Type from 'typebox';
import { CSV_TYPE, JSON_TYPE, MEDIA_TYPES, type MediaType, MSGPACK_TYPE } from '../protocol/bodies.js';
import { leastRowBytes, OPERATIONS, type OperationName } from '../protocol/operations.js';
import { Description, Failure } from '../protocol/schemas.js';
import { unknownMediaType } from './errors.js';
import { exchange, type FrontEndState, type ModelRequest, modelNamed, type Negotiate } from './exchange.js';
import { ModelName, schemaOf } from './openapi.js';

const ENVELOPE_BYTES = 1024;

const TYPE_OF_NAME = new Map<string, MediaType>([
  ...MEDIA_TYPES.map((type) => [type, type] as const),
  ['application/vnd.msgpack', MSGPACK_TYPE],
  ['application/x-msgpack', MSGPACK_TYPE],
]);

function describe(state: FrontEndState, name: string): object {
  const { info } = modelNamed(state, name).forest;
  const room = Math.min(state.settings.maxBodyBytes, state.settings.maxReplyBytes) - ENVELOPE_BYTES;
  return { name, ...info, maxRows: Math.max(0, Math.floor(room / leastRowBytes(info))) };
}

/** The reply has the request's own type where that can carry it, and Accept names no other. */
function negotiator(operation: OperationName, request: ModelRequest): Negotiate {
  const { accept, 'content-type': header = '' } = request.headers;
  const sentName = header.split(';', 1)[0]!.trim().toLowerCase();
  const sent = TYPE_OF_NAME.get(sentName)!;
  if (sent === undefined && request.body !== undefined) throw unknownMediaType();
  const encoding = sent === CSV_TYPE ? /;\s*charset="?([^";\s]+)/i.exec(header)?.[1] : undefined;
  return ({ forest }) => {
    const offered = OPERATIONS[operation].replyTypes(forest.info);
    const usual = offered.includes(sent) ? sentName : JSON_TYPE;
    const others = (): string[] =>
      [...TYPE_OF_NAME.keys()].filter((name) => offered.includes(TYPE_OF_NAME.get(name)!));
    const name = ((accept && request.accepts().type([usual, ...others()])) || usual) as string;
    return {
      kind: {
        operation,
        query: { ...(encoding && { encoding }), ...request.query },
        sent,
        wanted: TYPE_OF_NAME.get(name)!,
      },
      headersOf: () => ({ 'Content-Type': name === CSV_TYPE ? `${name}; charset=utf-8` : name }),
    };
  };
}

export function addModelRoutes(app: FastifyInstance, state: FrontEndState): void {
  const list = {
    summary: 'Lists the models',
    response: { 200: Type.Object({ models: Type.Array(Description) }) },
  };
  app.get('/v1/models', { schema: list }, () => ({
    models: [...state.models.keys()].map((name) => describe(state, name)),
  }));
  const one = {
    summary: 'Describes a model',
    params: ModelName,
    response: { 200: Description, default: Failure },
  };
  app.get('/v1/models/:name', { schema: one }, (request: ModelRequest) =>
    describe(state, request.params.name),
  );
  for (const name of Object.keys(OPERATIONS) as OperationName[]) {
    app.post(
      `/v1/models/:name/${name}`,
      { schema: schemaOf(name, OPERATIONS[name]) },
      (request: ModelRequest, reply) => exchange(state, request, reply, negotiator(name, request)),
    );
  }
}
