/** The routes of the Open Inference Protocol, which KServe and Triton also speak. */
import { createRequire } from 'node:module';
import type { FastifyInstance } from 'fastify';
import { EforestError } from '../../../errors.js';
import { shown } from '../../../wording.js';
import { JSON_TYPE } from '../../protocol/bodies.js';
import { metadataOf } from '../../protocol/inference.js';
import type { ServedModel } from '../dispatcher.js';
import { checkReady, exchange, type FrontEndState, type ModelRequest, modelNamed } from '../exchange.js';
import { ModelName, ModelVersion } from './openapi.js';

const JSON_LENGTH = 'inference-header-content-length';
/** Metadata cannot list two sets of inputs, so each model's decoder has a name of its own. */
const DECODER_SUFFIX = '.decoder';

const described = (summary: string, more: object = {}) => ({
  schema: { summary: `Open Inference Protocol: ${summary}`, ...more },
});

export function addInferenceHealth(app: FastifyInstance, state: FrontEndState): void {
  app.get('/v2/health/live', described('the process answers', { security: [] }), () => ({ live: true }));
  app.get('/v2/health/ready', described('it takes requests', { security: [] }), () => {
    checkReady(state);
    return { ready: true };
  });
}

const servedName = ({ models }: FrontEndState, name: string): string =>
  name.endsWith(DECODER_SUFFIX) && !models.has(name) ? name.slice(0, -DECODER_SUFFIX.length) : name;

/** A model's only version is its fingerprint. */
function checkVersion({ name, info }: ServedModel, version = info.fingerprint): void {
  if (version === info.fingerprint) return;
  throw new EforestError(
    'NOT_FOUND',
    `There is no version ${shown(version)} of ${name}, only ${info.fingerprint}.`,
  );
}

function addModel(app: FastifyInstance, state: FrontEndState, path: string, ofModel: object): void {
  const modelOf = ({ params }: ModelRequest): ServedModel => {
    const model = modelNamed(state, servedName(state, params.name));
    checkVersion(model, params.version);
    return model;
  };
  app.get(path, described("describes a model's tensors", ofModel), (request: ModelRequest) => {
    const { name, info, canScore } = modelOf(request);
    return metadataOf(request.params.name, info, { canScore, decodes: name !== request.params.name });
  });
  app.get(`${path}/ready`, described('a model takes requests', ofModel), (request: ModelRequest) => {
    modelOf(request);
    checkReady(state);
    return { name: request.params.name, ready: true };
  });
  app.post(
    `${path}/infer`,
    described('encodes, scores or decodes', ofModel),
    (request: ModelRequest, reply) => {
      const { params, headers, query } = request;
      return exchange(state, request, reply, servedName(state, params.name), (model) => {
        checkVersion(model, params.version);
        const jsonBytes = headers[JSON_LENGTH] as string | undefined;
        return {
          kind: { model: params.name, canScore: model.canScore, jsonBytes, query: { ...query } },
          headersOf: ([json, ...tensors]): Record<string, string | number> =>
            tensors.length === 0
              ? { 'content-type': JSON_TYPE }
              : { 'content-type': 'application/octet-stream', [JSON_LENGTH]: json!.length },
        };
      });
    },
  );
}

export function addInferenceRoutes(app: FastifyInstance, state: FrontEndState): void {
  const { name, version } = createRequire(import.meta.url)('eforest/package.json');
  app.get('/v2', described('describes the server'), () => ({
    name,
    version,
    extensions: ['binary_tensor_data'],
  }));
  addModel(app, state, '/v2/models/:name', { params: ModelName });
  addModel(app, state, '/v2/models/:name/versions/:version', { params: ModelVersion });
}
