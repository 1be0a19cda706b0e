/** eforest's own routes for the models, which a token guards. */
import type { FastifyInstance, FastifyReply } from 'fastify';
import { CSV_TYPE, JSON_TYPE, MEDIA_TYPES, type MediaType, MSGPACK_TYPE } from '../../protocol/bodies.js';
import { OPERATIONS, type OperationName } from '../../protocol/operations.js';
import { Description, Failure, listOf, objectOf } from '../../protocol/schemas.js';
import { unknownMediaType } from '../errors.js';
import { exchange, type FrontEndState, type ModelRequest, modelNamed, type Negotiate } from '../exchange.js';
import { ModelName, schemaOf } from './openapi.js';

const TYPE_OF_NAME = new Map<string, MediaType>([
  ...MEDIA_TYPES.map((type) => [type, type] as const),
  ['application/vnd.msgpack', MSGPACK_TYPE],
  ['application/x-msgpack', MSGPACK_TYPE],
]);

/** The reply has the request's own type where that can carry it, and Accept names no other. */
function negotiator(operation: OperationName, request: ModelRequest): Negotiate {
  const { accept, 'content-type': header = '' } = request.headers;
  const sentName = header.split(';', 1)[0]!.trim().toLowerCase();
  const sent = TYPE_OF_NAME.get(sentName)!;
  if (sent === undefined && request.body !== undefined) throw unknownMediaType();
  const encoding = sent === CSV_TYPE ? /;\s*charset="?([^";\s]+)/i.exec(header)?.[1] : undefined;
  return ({ info }) => {
    const offered = OPERATIONS[operation].replyTypes(info);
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
      headersOf: () => ({ 'content-type': name === CSV_TYPE ? `${name}; charset=utf-8` : name }),
    };
  };
}

export function addModelRoutes(app: FastifyInstance, state: FrontEndState): void {
  const { maxBodyBytes, maxReplyBytes } = state.settings;
  const describe = (reply: FastifyReply, name?: string): Promise<string> => {
    reply.type(JSON_TYPE);
    return state.backEnd('describe', { name, mostBytes: Math.min(maxBodyBytes, maxReplyBytes) });
  };
  const list = {
    summary: 'Lists the models',
    response: { 200: objectOf({ models: listOf(Description) }) },
  };
  app.get('/v1/models', { schema: list }, (_request, reply) => describe(reply));
  const one = {
    summary: 'Describes a model',
    params: ModelName,
    response: { 200: Description, default: Failure },
  };
  app.get('/v1/models/:name', { schema: one }, ({ params }: ModelRequest, reply) =>
    describe(reply, modelNamed(state, params.name).name),
  );
  for (const name of Object.keys(OPERATIONS) as OperationName[]) {
    app.post(
      `/v1/models/:name/${name}`,
      { schema: schemaOf(name, OPERATIONS[name]) },
      (request: ModelRequest, reply) =>
        exchange(state, request, reply, request.params.name, negotiator(name, request)),
    );
  }
}
