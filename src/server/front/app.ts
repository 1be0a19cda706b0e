/** The HTTP service, built apart from listening. */
import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import accepts from '@fastify/accepts';
import bearerAuth from '@fastify/bearer-auth';
import swagger from '@fastify/swagger';
import Fastify, {
  type FastifyBaseLogger,
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  LogController,
} from 'fastify';
import { EforestError, ERRORS } from '../../errors.js';
import type { WorkOptions } from '../../forest/context.js';
import type { Forest } from '../../forest/forest.js';

import { shown } from '../../wording.js';
import { createMetrics, type RequestRecord } from '../metrics.js';
import { JSON_TYPE, MEDIA_TYPES } from '../protocol/bodies.js';
import type { Limits } from '../protocol/request-steps.js';
import { Status } from '../protocol/schemas.js';
import { Admission } from './admission.js';
import { Dispatcher } from './dispatcher.js';
import { servePage } from './page.js';
import { readInTurns } from './receive.js';
import { addModelRoutes } from './routes.js';

declare module 'fastify' {
  interface FastifyRequest {
    record: RequestRecord;
  }
}

export interface Settings extends Limits {
  maxQueueBytes: number;
  /** For a request to arrive, and for its reply to be taken. */
  timeoutMs: number;
  /** Those of the forests' pool. */
  workers: number;
  /** A second pool, for small requests that would otherwise wait behind a large one's tiles. */
  smallJobPool?: WorkOptions['pool'];
  token?: string | undefined;
  log?: FastifyBaseLogger | undefined;
}

export interface Service {
  app: FastifyInstance;
  /** Requests that are under way finish with the forest that they began with. */
  reload(name: string, load: () => Promise<Forest>): Promise<void>;
  /** Finishes what was accepted. */
  stop(): Promise<void>;
}

/** nginx's status for a client that left before its reply. */
const CLIENT_LEFT = 499;

function asEforestError(error: FastifyError, { statusCode }: FastifyReply): EforestError {
  if (error instanceof EforestError) return error;
  if (statusCode === 401) {
    return new EforestError(
      'UNAUTHORIZED',
      'This server wants its token, in the header "Authorization: Bearer TOKEN".',
    );
  }
  if (error.statusCode === 415) {
    return new EforestError('UNKNOWN_FORMAT', `The Content-Type must be one of ${MEDIA_TYPES.join(', ')}.`);
  }
  if (error.statusCode !== undefined && error.statusCode < 500)
    return new EforestError('BAD_REQUEST', error.message);
  return new EforestError('INTERNAL', 'The server failed. Its log has the cause.');
}

/** Messages quote the request, so only their code is logged. */
function sendError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { code, message } = asEforestError(error, reply);
  if (request.record) request.record.error = code;
  if (code === 'INTERNAL' && error.name !== 'AbortError') request.log.error({ err: error }, 'failed');
  if (ERRORS[code] === 503) reply.header('Retry-After', 1);
  if (code === 'UNAUTHORIZED') reply.header('WWW-Authenticate', 'Bearer');
  // The rest of a refused body is read and dropped, so that its sender gets to hear why.
  if (request.raw.readableFlowing === null) readInTurns(request.raw);
  if (code === 'TIMEOUT') reply.header('Connection', 'close');
  return reply.status(ERRORS[code]).type(JSON_TYPE).send({ code, message });
}

/** Node does not tell a reply that waits behind another when their connection closes. */
function closeWithConnection({ raw: { socket } }: FastifyRequest, { raw: reply }: FastifyReply): void {
  if (reply.socket) return;
  const close = (): void => void reply.emit('close');
  socket.setMaxListeners(0).once('close', close);
  reply.once('socket', () => socket.off('close', close));
}

function createApp({ timeoutMs, log }: Settings): FastifyInstance {
  const prefix = randomBytes(4).toString('hex');
  let requests = 0;
  const app = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: ({ headers }) =>
      /^[\w.:-]{1,128}$/.exec(`${headers['x-request-id'] ?? ''}`)?.[0] ?? `${prefix}-${++requests}`,
    frameworkErrors: sendError,
    return503OnClosing: false,
    // This ends the reading of a body that was refused. The routes time those that they take.
    requestTimeout: 2 * timeoutMs,
    http: {
      headersTimeout: timeoutMs,
      requestTimeout: 2 * timeoutMs,
      connectionsCheckingInterval: timeoutMs / 4,
    },
    routerOptions: { maxParamLength: 1024 },
  });
  // Requests are checked where their bodies are read, which may be another thread.
  app.setValidatorCompiler(() => () => true);
  app.setSerializerCompiler(() => JSON.stringify);
  app.setErrorHandler(sendError);
  app.setNotFoundHandler((request) => {
    throw new EforestError('NOT_FOUND', `There is no route ${request.method} ${shown(request.url)}.`);
  });
  return app;
}

function describeApi(app: FastifyInstance, isGuarded: boolean): void {
  const { version, description } = createRequire(import.meta.url)('eforest/package.json');
  app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'eforest', version, description },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: isGuarded ? [{ token: [] }] : [],
    },
  });
}

export function buildService(models: ReadonlyMap<string, Forest>, settings: Settings): Service {
  const { maxBodyBytes, maxReplyBytes, timeoutMs, token } = settings;
  const forests = new Map(models);
  const admission = new Admission(settings.maxQueueBytes);
  const dispatcher = new Dispatcher(settings.workers, settings.smallJobPool);
  const metrics = createMetrics(admission);
  const app = createApp(settings);

  app.decorateRequest('record');
  app.addHook('onRequest', (request, reply, done) => {
    const record: RequestRecord = { route: request.routeOptions.url ?? '', status: CLIENT_LEFT };
    request.record = record;
    reply.header('X-Request-Id', request.id);
    closeWithConnection(request, reply);
    reply.raw.once('close', () => {
      if (reply.raw.writableEnded) record.status = reply.statusCode;
      metrics.record(record);

      request.log[request.method === 'GET' && record.status < 400 ? 'debug' : 'info'](record, 'request');
    });
    done();
  });
  app.register(accepts);
  describeApi(app, token !== undefined);
  app.register(servePage);
  app.register(async (open) => {
    const schema = (summary: string) => ({ schema: { summary, security: [], response: { 200: Status } } });
    open.get('/healthz', schema('Says that the process answers'), () => ({ status: 'ok' }));
    open.get('/readyz', schema('Says that it takes requests'), () => {
      if (admission.isClosed) throw new EforestError('BUSY', 'The server is stopping.');
      return { status: 'ready' };
    });
  });
  app.register(async (guarded) => {
    if (token !== undefined) {
      await guarded.register(bearerAuth, {
        keys: [token],
        addHook: false,
        specCompliance: 'rfc6749',
        verifyErrorLogLevel: 'debug',
      });
      guarded.addHook('onRequest', guarded.verifyBearerAuth!);
    }
    guarded.get(
      '/metrics',
      { schema: { summary: "Figures in Prometheus's text format" } },
      (_request, reply) => {
        reply.type(metrics.registry.contentType);
        return metrics.registry.metrics();
      },
    );
    guarded.get('/openapi.json', { schema: { summary: 'This document' } }, () => app.swagger());
    addModelRoutes(guarded, {
      forests,
      limits: { maxBodyBytes, maxReplyBytes },
      timeoutMs,
      admission,
      dispatcher,
    });
  });

  return {
    app,
    async reload(model, load) {
      try {
        const [old, loaded] = [forests.get(model), await load()];
        forests.set(model, loaded);
        void admission.whenPresentEnd().then(() => old?.close());
        metrics.reloads.inc({ model, outcome: 'loaded' });
        app.log.info({ model, fingerprint: forests.get(model)!.info.fingerprint }, 'reloaded');
      } catch (error) {
        metrics.reloads.inc({ model, outcome: 'failed' });
        app.log.error({ model, reason: (error as Error).message }, 'reload failed; the old model stays');
      }
    },
    async stop() {
      const closed = app.close();
      await admission.close();
      app.server.closeAllConnections();
      await Promise.all([closed, dispatcher.bodyPools.retire()]);
    },
  };
}
