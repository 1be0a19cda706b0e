/** The HTTP service, built apart from listening. */
import accepts from '@fastify/accepts';
import Fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import { bytesPer, isFloat } from '../data/dtype.js';
import { type Matrix, rowCount } from '../data/matrix.js';
import { EforestError, ERRORS, grouped, inBytes, shown, type Warning } from '../errors.js';
import type { DecodeOptions, Forest } from '../forest/forest.js';
import {
  type Field,
  JSON_TYPE,
  MEDIA_TYPES,
  type MediaType,
  readBody,
  replyBytesPerValue,
  writeBody,
} from './bodies.js';

export interface Limits {
  maxBodyBytes: number;
  maxReplyBytes: number;
}

interface Operation {
  takes: Field;
  gives: Field;
  options: readonly string[];
  run(forest: Forest, matrix: Matrix, options: DecodeOptions): Promise<Matrix>;
}

const OPERATIONS: Record<string, Operation> = {
  encode: {
    takes: 'rows',
    gives: 'codes',
    options: [],
    run: (forest, rows, options) => forest.encode(rows, options),
  },
  decode: {
    takes: 'codes',
    gives: 'rows',
    options: ['value', 'fingerprint'],
    run: (forest, codes, options) => forest.decode(codes, options),
  },
};

type ModelRequest = FastifyRequest<{
  Params: { name: string };
  Querystring: Record<string, string>;
  Body: { type: MediaType; bytes: Buffer } | undefined;
}>;

/** A header holds ASCII only, and JSON's escapes keep any other text intact. */
const asHeader = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Options may come in the query or the body. A null is one that was left out. */
function optionsFor(operation: Operation, given: Record<string, unknown>): DecodeOptions {
  const entries = Object.entries(given).filter(([name, value]) => value !== null && name !== 'warnings');
  const unknown = entries.find(([name]) => !operation.options.includes(name));
  if (unknown === undefined) return Object.fromEntries(entries);
  const known = [operation.takes, ...operation.options].join(', ');
  throw new EforestError('BAD_OPTION', `There is no field ${shown(unknown[0])} here, only ${known}.`);
}

function asEforestError(error: FastifyError, limits: Limits): EforestError {
  if (error instanceof EforestError) return error;
  if (error.statusCode === 413) {
    const limit = grouped(limits.maxBodyBytes);
    return new EforestError('LIMIT', `A body may have at most ${limit} bytes. Send fewer rows at a time.`);
  }
  if (error.statusCode === 415) {
    return new EforestError('UNKNOWN_FORMAT', `The Content-Type must be one of ${MEDIA_TYPES.join(', ')}.`);
  }
  if (error.statusCode !== undefined && error.statusCode < 500)
    return new EforestError('BAD_REQUEST', error.message);
  return new EforestError('INTERNAL', 'The server failed. Its log has the cause.');
}

export function buildApp(forests: ReadonlyMap<string, Forest>, limits: Limits): FastifyInstance {
  const app = Fastify({ bodyLimit: limits.maxBodyBytes, logger: { level: 'error', stream: process.stderr } });
  app.register(accepts);

  // Fastify's own parsing and validation would turn null into 0, a lost entry into a leaf.
  app.removeAllContentTypeParsers();
  for (const type of MEDIA_TYPES) {
    app.addContentTypeParser(type, { parseAs: 'buffer' }, (_request, bytes, done) =>
      done(null, { type, bytes }),
    );
  }

  app.setErrorHandler((error: FastifyError, request, reply) => {
    const { code, message } = asEforestError(error, limits);
    if (code === 'INTERNAL') request.log.error(error);
    return reply.status(ERRORS[code]).type(JSON_TYPE).send({ code, message });
  });
  app.setNotFoundHandler((request) => {
    throw new EforestError('NOT_FOUND', `There is no route ${request.method} ${shown(request.url)}.`);
  });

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
    const envelopeBytes = 1024;
    const room = Math.min(limits.maxBodyBytes, limits.maxReplyBytes) - envelopeBytes;
    return {
      name,
      ...info,
      maxRows: Math.max(0, Math.floor(room / Math.max(info.rowBytes, info.codeBytes))),
    };
  }

  async function answer(operation: Operation, request: ModelRequest, reply: FastifyReply): Promise<Buffer> {
    const forest = forestNamed(request.params.name);
    const { fingerprint, codeType, trees, schema, columns } = forest.info;
    if (request.body === undefined) throw new EforestError('BAD_REQUEST', 'The request has no body.');
    const { matrix, packed, options } = await readBody(
      request.body.type,
      request.body.bytes,
      operation.takes,
    );
    const type = (request.accepts().type([request.body.type, ...MEDIA_TYPES]) ||
      request.body.type) as MediaType;

    const [dtype, width] = operation.gives === 'codes' ? [codeType, trees] : [schema.dtype, columns];
    const rowBytes = width * replyBytesPerValue(type, packed, bytesPer(dtype), isFloat(dtype));
    if (rowCount(matrix) * rowBytes > limits.maxReplyBytes) {
      throw new EforestError(
        'LIMIT',
        `The reply could take ${inBytes(rowCount(matrix) * rowBytes)}, but the limit is ${grouped(limits.maxReplyBytes)} ` +
          `bytes. Send at most ${grouped(Math.floor(limits.maxReplyBytes / rowBytes))} rows at a time.`,
      );
    }
    const warnings: Warning[] = [];
    const result = await operation.run(forest, matrix, {
      ...optionsFor(operation, { ...request.query, ...options }),
      onWarning: (warning) => warnings.push(warning),
    });
    reply
      .type(type)
      .header('Eforest-Fingerprint', fingerprint)
      .header('Eforest-Warnings', asHeader(warnings));
    return writeBody(type, { fingerprint, field: operation.gives, matrix: result, packed, warnings });
  }

  app.get('/healthz', () => ({ status: 'ok' }));
  app.get('/readyz', () => ({ status: 'ready' }));
  app.get('/v1/models', () => ({ models: [...forests.keys()].map(describe) }));
  app.get('/v1/models/:name', (request: ModelRequest) => describe(request.params.name));
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    app.post(`/v1/models/:name/${name}`, (request: ModelRequest, reply) => answer(operation, request, reply));
  }
  return app;
}
