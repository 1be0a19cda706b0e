/** The routes of the Open Inference Protocol, which KServe and Triton also speak. */
import { createRequire } from 'node:module';
import type { FastifyInstance } from 'fastify';
import { JSON_TYPE } from '../protocol/bodies.js';
import { metadataOf } from '../protocol/inference.js';
import { checkRunning, exchange, type FrontEndState, type ModelRequest, modelNamed } from './exchange.js';
import { ModelName } from './openapi.js';

const JSON_LENGTH = 'inference-header-content-length';

const described = (summary: string, more: object = {}) => ({
  schema: { summary: `Open Inference Protocol: ${summary}`, ...more },
});

export function addInferenceHealth(app: FastifyInstance, state: FrontEndState): void {
  app.get('/v2/health/live', described('the process answers', { security: [] }), () => ({ live: true }));
  app.get('/v2/health/ready', described('it takes requests', { security: [] }), () => {
    checkRunning(state);
    return { ready: true };
  });
}

export function addInferenceRoutes(app: FastifyInstance, state: FrontEndState): void {
  const { name, version } = createRequire(import.meta.url)('eforest/package.json');
  const ofModel = { params: ModelName };
  app.get('/v2', described('describes the server'), () => ({
    name,
    version,
    extensions: ['binary_tensor_data'],
  }));
  app.get('/v2/models/:name', described("describes a model's tensors", ofModel), ({ params }: ModelRequest) =>
    metadataOf(params.name, modelNamed(state, params.name).forest.info),
  );
  app.get(
    '/v2/models/:name/ready',
    described('a model takes requests', ofModel),
    ({ params }: ModelRequest) => {
      modelNamed(state, params.name);
      checkRunning(state);
      return { name: params.name, ready: true };
    },
  );
  app.post(
    '/v2/models/:name/infer',
    described('encodes, scores or decodes', ofModel),
    (request: ModelRequest, reply) =>
      exchange(state, request, reply, () => ({
        kind: { model: request.params.name, jsonBytes: request.headers[JSON_LENGTH] as string | undefined },
        headersOf: ({ jsonBytes }): Record<string, string | number> =>
          jsonBytes === undefined
            ? { 'Content-Type': JSON_TYPE }
            : { 'Content-Type': 'application/octet-stream', [JSON_LENGTH]: jsonBytes },
      })),
  );
}
