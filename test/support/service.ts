import { defaultPool } from '#src/pool/pool.js';
import { BackEnd } from '#src/server/back/back-end.js';
import { Admission } from '#src/server/front/admission.js';
import { buildFrontEnd } from '#src/server/front/app.js';
import { createQueueCounters, QueueCounters } from '#src/server/queue-counters.js';

const MIB = 2 ** 20;
const USUAL = {
  maxBodyBytes: 64 * MIB,
  maxReplyBytes: 256 * MIB,
  maxQueueBytes: 256 * MIB,
  timeoutMs: 60_000,
};

const callsTo = (methods) => async (name, argument, signal) => methods[name](argument, signal);

/** A back end and one front end, both on this thread. */
export function serviceOf(forests, given = {}) {
  const settings = { ...USUAL, ...given };
  const queue = new QueueCounters(createQueueCounters(1));
  const backEnd = new BackEnd(new Map(Object.entries(forests)), given.pool ?? defaultPool(), queue);
  const admission = new Admission(settings.maxQueueBytes, queue, 0);
  const { app, calls } = buildFrontEnd({
    settings,
    backEnd: callsTo(backEnd.calls),
    admission,
    log: given.log,
  });
  backEnd.addFrontEnd(callsTo(calls));
  return { app, stop: () => backEnd.stop(), reload: (name, load) => backEnd.reload(name, load) };
}
