/** The HTTP service, built apart from listening. */
import accepts from '@fastify/accepts';
import Fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import { checkChoice, EforestError, ERRORS, grouped, inBytes, shown, type Warning } from '../errors.js';
import type { Forest } from '../forest/forest.js';
import {
  CSV_TYPE,
  JSON_TYPE,
  MEDIA_TYPES,
  type MediaType,
  MSGPACK_TYPE,
  NPY_TYPE,
  readBody,
  writeBody,
} from './bodies.js';
import { OPERATIONS, type Operation, type Options } from './operations.js';

export interface Limits {
  maxBodyBytes: number;
  maxReplyBytes: number;
}

/** In a query these are the text `true` or `false`. */
const FLAGS = ['paths', 'header', 'repair'];
const CSV_OPTIONS = ['delimiter', 'header', 'encoding'];
/** Proxies refuse long headers. The warnings that do not fit are counted in the last one. */
const HEADER_WARNINGS = 10;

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
function checkOptions(given: Record<string, unknown>, known: readonly string[]): Options {
  const entries = Object.entries(given).filter(([name, value]) => value !== null && name !== 'warnings');
  return Object.fromEntries(
    entries.map(([name, value]) => {
      if (!known.includes(name)) {
        throw new EforestError(
          'BAD_OPTION',
          `There is no option ${shown(name)} here, only ${known.join(', ')}.`,
        );
      }
      if (FLAGS.includes(name))
        return [
          name,
          checkChoice(name, typeof value === 'boolean' ? `${value}` : value, ['true', 'false']) === 'true',
        ];
      if ([value].flat().every((item) => typeof item === 'string')) return [name, value];
      throw new EforestError('BAD_OPTION', `Expected text for ${name}, but got ${shown(value)}.`);
    }),
  );
}

function warningsHeader(warnings: readonly Warning[]): string {
  const next = warnings[HEADER_WARNINGS];
  const rest = next
    ? [{ code: next.code, message: `There are ${warnings.length - HEADER_WARNINGS} more warnings.` }]
    : [];
  return asHeader([...warnings.slice(0, HEADER_WARNINGS), ...rest]);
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

  function checkReplySize(rows: number, rowBytes: number): void {
    if (rows * rowBytes <= limits.maxReplyBytes) return;
    throw new EforestError(
      'LIMIT',
      `The reply could take ${inBytes(rows * rowBytes)}, but the limit is ${grouped(limits.maxReplyBytes)} ` +
        `bytes. Send at most ${grouped(Math.floor(limits.maxReplyBytes / rowBytes))} rows at a time.`,
    );
  }

  async function answer(operation: Operation, request: ModelRequest, reply: FastifyReply): Promise<Buffer> {
    const forest = forestNamed(request.params.name);
    const { info } = forest;
    if (request.body === undefined) throw new EforestError('BAD_REQUEST', 'The request has no body.');
    const { type: sent, bytes } = request.body;
    const warnings: Warning[] = [];
    const onWarning = (warning: Warning): void => void warnings.push(warning);

    const query = checkOptions(request.query, [
      ...operation.options,
      ...(sent === CSV_TYPE ? CSV_OPTIONS : []),
    ]);
    const content = operation.takes === 'rows' ? { schema: info.schema } : { codes: true };
    const batch = await readBody(sent, bytes, operation.takes, { ...query, ...content, onWarning });
    const options = { ...query, ...checkOptions(batch.options, operation.options), onWarning };

    const offered = operation.replyTypes(info);
    const usual = offered.includes(sent) ? sent : JSON_TYPE;
    const type = (request.accepts().type([usual, ...offered]) || usual) as MediaType;
    const asBytes = type === NPY_TYPE || (type === MSGPACK_TYPE && batch.packed);
    checkReplySize(batch.count, operation.replyBytes(info, asBytes, options));

    const result = await operation.run(forest, batch.rows, options);
    const body = await writeBody(type, result, batch.packed, { fingerprint: info.fingerprint, warnings });
    reply.type(type === CSV_TYPE ? `${type}; charset=utf-8` : type);
    reply
      .header('Eforest-Fingerprint', info.fingerprint)
      .header('Eforest-Warnings', warningsHeader(warnings));
    return body;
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
