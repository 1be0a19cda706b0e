/** Every failure as a reply with a code. */
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { EforestError, ERRORS, type ErrorCode } from '../../errors.js';
import { JSON_TYPE, MEDIA_TYPES } from '../protocol/bodies.js';
import { problemFields } from '../protocol/problems.js';
import { openRequests } from './pipelining.js';
import { readInTurns } from './receive.js';

export const unknownMediaType = (): EforestError =>
  new EforestError('UNKNOWN_FORMAT', `The Content-Type must be one of ${MEDIA_TYPES.join(', ')}.`);

function asEforestError(error: FastifyError, { statusCode }: FastifyReply): EforestError {
  if (error instanceof EforestError) return error;
  if (statusCode === 401)
    return new EforestError(
      'UNAUTHORIZED',
      'This server wants its token, in the header "Authorization: Bearer TOKEN".',
    );
  if (error.statusCode === 415) return unknownMediaType();
  if (error.statusCode !== undefined && error.statusCode < 500)
    return new EforestError('BAD_REQUEST', error.message);
  return new EforestError('INTERNAL', 'The server failed. Its log has the cause.');
}

/** Messages quote the request, so only their code is logged. */
export function sendError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const ours = asEforestError(error, reply);
  const body = problemFields(ours.code, ours);
  const { code, message } = body;
  if (request.record) request.record.error = code;
  if (code === 'INTERNAL' && !request.raw.socket.destroyed) request.log.error({ err: error }, 'failed');
  if (ERRORS[code] === 503) reply.header('Retry-After', 1);
  if (code === 'UNAUTHORIZED') reply.header('WWW-Authenticate', 'Bearer');
  // The rest of a refused body is read and dropped, so that its sender gets to hear why.
  if (request.raw.readableFlowing === null) readInTurns(request.raw);
  if (code === 'TIMEOUT') reply.header('Connection', 'close');
  const isInference = /^\/v2([/?]|$)/.test(request.url);
  // Fastify would add a charset to the type of a text, and KServe's client compares the type exactly.
  const bytes = Buffer.from(JSON.stringify(isInference ? { error: `${code}: ${message}` } : body));
  return reply.status(ERRORS[code]).type(JSON_TYPE).send(bytes);
}

const CLIENT_ERRORS: Record<string, [status: number, code: ErrorCode, message: string]> = {
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'TIMEOUT', 'The request did not arrive in time.'],
  HPE_HEADER_OVERFLOW: [
    431,
    'LIMIT',
    "The request's address and headers are too long. Put long options in the body.",
  ],
};
const MALFORMED = [400, 'BAD_REQUEST', 'The request is not valid HTTP/1.1.'] as const;

/** For what fails before there is a request. Its route is unknown, so it has the fields of both protocols. */
export function sendClientError(cause: NodeJS.ErrnoException, socket: Socket): void {
  // Node stops reading a connection while replies wait on it, and the routes time their own requests.
  if (cause.code === 'ERR_HTTP_REQUEST_TIMEOUT' && openRequests(socket) > 0) return;
  const [status, code, message] = CLIENT_ERRORS[cause.code ?? ''] ?? MALFORMED;
  const body = JSON.stringify({ code, message, reason: message, error: `${code}: ${message}` });
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    `Content-Type: ${JSON_TYPE}`,
    `Content-Length: ${body.length}`,
    'Connection: close',
  ];
  if (socket.writable && cause.code !== 'ECONNRESET') socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}
