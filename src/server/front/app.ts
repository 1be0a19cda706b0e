/** One front end: a Fastify instance, apart from the thread that it runs on. */
import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import accepts from '@fastify/accepts';
import bearerAuth from '@fastify/bearer-auth';
import swagger from '@fastify/swagger';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';
import { EforestError } from '../../errors.js';
import { fromTransfer } from '../../forest/transfer.js';
import { shown } from '../../wording.js';
import type { BackEndCalls, FrontEndCalls, Settings } from '../contract.js';
import { METRICS_TYPE, RequestMetrics, type RequestRecord } from '../metrics.js';
import { Status } from '../protocol/schemas.js';
import type { Remote } from '../rpc.js';
import type { Admission } from './admission.js';
import { sendClientError, sendError } from './errors.js';
import { checkReady, type FrontEndState } from './exchange.js';
import { checkHost } from './host-guard.js';
import { watchReply } from './pipelining.js';
import { addInferenceHealth, addInferenceRoutes } from './routes/inference.js';
import { addModelRoutes } from './routes/models.js';
import { servePage } from './routes/page.js';
import { UnderWay } from './under-way.js';

declare module 'fastify' {
  interface FastifyRequest {
    record: RequestRecord;
  }
}

export interface FrontEndParts {
  settings: Settings;
  backEnd: Remote<BackEndCalls>;
  admission: Admission;
  log?: FastifyBaseLogger | undefined;
}

/** nginx's status for a client that left before it had its whole reply. */
const CLIENT_LEFT = 499;

function createApp(timeoutMs: number, log: FastifyBaseLogger | undefined): FastifyInstance {
  const prefix = randomBytes(4).toString('hex');
  let requests = 0;
  const app = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: ({ headers }) =>
      /^[\w.:-]{1,128}$/.exec(`${headers['x-request-id'] ?? ''}`)?.[0] ?? `${prefix}-${++requests}`,
    frameworkErrors: sendError,
    clientErrorHandler: sendClientError,
    return503OnClosing: false,
    // A front end may start while every core is busy.
    pluginTimeout: 0,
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
  // A route reads its own body, once it has room for it, and only then invites a client that waits to send it.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, stream, done) => done(null, stream));
  app.server.on('checkContinue', (request, response) => app.server.emit('request', request, response));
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

export function buildFrontEnd({ settings, backEnd, admission, log }: FrontEndParts): {
  app: FastifyInstance;
  calls: FrontEndCalls;
} {
  const { timeoutMs, token, allowedHosts } = settings;
  const underWay = new UnderWay();
  const state: FrontEndState = {
    settings,
    models: new Map(),
    admission,
    backEnd,
    underWay,
    phase: 'serving',
    toShed: 0,
  };
  const metrics = new RequestMetrics();
  const app = createApp(timeoutMs, log);

  app.decorateRequest('record');
  app.addHook('onRequest', (request, reply, done) => {
    const record: RequestRecord = { route: request.routeOptions.url ?? '', status: CLIENT_LEFT };
    request.record = record;
    reply.header('X-Request-Id', request.id);
    const end = underWay.begin();
    watchReply(request.raw, reply.raw, (isSent) => {
      if (isSent) record.status = reply.statusCode;
      metrics.record(record);
      request.log[request.method === 'GET' && record.status < 400 ? 'debug' : 'info'](record, 'request');
      end();
    });
    if (allowedHosts) checkHost(request.headers, allowedHosts);
    done();
  });
  app.register(accepts);
  describeApi(app, token !== undefined);
  app.register(servePage);
  app.register(async (open) => {
    const schema = (summary: string) => ({ schema: { summary, security: [], response: { 200: Status } } });
    open.get('/healthz', schema('Says that the process answers'), () => ({ status: 'ok' }));
    open.get('/readyz', schema('Says that it takes requests'), () => {
      checkReady(state);
      return { status: 'ready' };
    });
    addInferenceHealth(open, state);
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
      async (_, reply) => reply.type(METRICS_TYPE).send(await backEnd('metrics')),
    );
    guarded.get('/openapi.json', { schema: { summary: 'This document' } }, () => app.swagger());
    addModelRoutes(guarded, state);
    addInferenceRoutes(guarded, state);
  });

  const calls: FrontEndCalls = {
    useModel: ({ transfer, ...model }) =>
      void state.models.set(model.name, { ...model, forest: transfer && fromTransfer(transfer) }),
    finishRequests: () => underWay.finish(),
    snapshot: () => metrics.getMetricsAsJSON(),
    drain() {
      state.phase = 'draining';
    },
    shed(connections) {
      state.toShed = connections;
    },
    // Closing the server first would take a reply that is still being sent for an idle connection.
    async stop() {
      state.phase = 'stopping';
      await underWay.finish();
      const closed = app.close();
      app.server.closeAllConnections();
      await closed;
    },
  };
  return { app, calls };
}
