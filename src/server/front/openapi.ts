/** Puts the schemas together as @fastify/swagger wants them for each POST route. */
import type { FastifySchema } from 'fastify';
import Type, { type TProperties, type TSchema } from 'typebox';
import { JSON_TYPE, MEDIA_TYPES, type MediaType, MSGPACK_TYPE } from '../protocol/bodies.js';
import type { Operation } from '../protocol/operations.js';
import { CSV_OPTIONS, Failure, Ids, optional, Packed, Rows, Warnings } from '../protocol/schemas.js';

export const ModelName = Type.Object({
  name: Type.String({ description: "The model file's name, without its extension." }),
});

const Bare = Type.String({
  format: 'binary',
  description: 'The bare matrix or table. Options go in the query.',
});

function contentOf(
  types: readonly MediaType[],
  documentFor: (type: MediaType) => TProperties,
): Record<string, { schema: TSchema }> {
  const isDocument = (type: MediaType): boolean => type === JSON_TYPE || type === MSGPACK_TYPE;
  return Object.fromEntries(
    types.map((type) => [type, { schema: isDocument(type) ? Type.Object(documentFor(type)) : Bare }]),
  );
}

export function schemaOf(
  name: string,
  { summary, takes, options, gives, replyTypes }: Operation,
): FastifySchema {
  const request = (type: MediaType): TProperties => ({
    [takes]: type === JSON_TYPE ? Rows : Type.Union([Rows, Packed]),
    ...(takes === 'codes' && { ids: Type.Optional(Ids) }),
    ...optional(options).properties,
  });
  const reply = (): TProperties => ({ fingerprint: Type.String(), ...gives, warnings: Warnings });
  return {
    operationId: name,
    summary,
    params: ModelName,
    querystring: optional({ ...options, ...CSV_OPTIONS }),
    body: { content: contentOf(MEDIA_TYPES, request) },
    response: {
      200: {
        description:
          'The bare formats have the rest in the headers Eforest-Fingerprint and Eforest-Warnings.',
        content: contentOf(replyTypes(), reply),
      },
      default: Failure,
    },
  };
}
