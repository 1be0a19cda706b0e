import { buildService } from '#src/server/front/app.js';

const MIB = 2 ** 20;
const USUAL = {
  maxBodyBytes: 64 * MIB,
  maxReplyBytes: 256 * MIB,
  maxQueueBytes: 256 * MIB,
  timeoutMs: 60_000,
  workers: 2,
};

export const serviceOf = (forests, settings = {}) =>
  buildService(new Map(Object.entries(forests)), { ...USUAL, ...settings });
