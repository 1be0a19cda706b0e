/** A front end on its thread. */
import { Socket } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import pino from 'pino';
import { EforestError } from '../../errors.js';
import { lacksDescriptors } from '../../pool/protocol.js';
import { addon } from '../../runtime/addon.js';
import type { BackEndCalls, ThreadCalls, ThreadSetup } from '../contract.js';
import { QueueCounters } from '../queue-counters.js';
import { Rpc } from '../rpc.js';
import { Admission } from './admission.js';
import { buildFrontEnd } from './app.js';
import { collectAtRest } from './rest.js';

/** Lines go to the main thread in runs, and only it writes, so that no two front ends' lines mingle. */
const LOG_DELAY_MS = 50;

const { settings, logLevel, place, queueCounters } = workerData as ThreadSetup;
const counters = new QueueCounters(queueCounters);

let unsentLines = '';

function flushLog(): void {
  if (unsentLines !== '') void rpc.call('writeLog', unsentLines);
  unsentLines = '';
}

function write(line: string): void {
  if (unsentLines === '') setTimeout(flushLog, LOG_DELAY_MS);
  unsentLines += line;
}

const { app, calls } = buildFrontEnd({
  settings,
  backEnd: (name, argument, signal) => rpc.call(name, argument as never, signal) as never,
  admission: new Admission(settings.maxQueueBytes, counters, place),
  log: pino({ level: logLevel }, { write }),
});
collectAtRest(app, () => void rpc.call('rest'));
// Node remembers a module that failed to load, so this thread ends, and another is started.
app.addHook('onError', async ({ method }, _reply, error) => {
  if (method === 'POST' && !(error instanceof EforestError) && lacksDescriptors(error))
    void threadCalls.stop().then(() => process.exit());
});

const threadCalls: ThreadCalls = {
  ...calls,
  async adopt(descriptor) {
    const leave = (): void => counters.add(place, 'connections', -1);
    try {
      const fd = addon().duplicateDescriptor({ descriptor });
      app.server.emit(
        'connection',
        new Socket({ fd, readable: true, writable: true, allowHalfOpen: true }).once('close', leave),
      );
    } catch (error) {
      leave();
      throw error;
    }
  },
  async stop() {
    await calls.stop();
    flushLog();
  },
};

let rpc: Rpc<BackEndCalls & { writeLog(lines: string): void; rest(): void }>;

// Calls wait in the port until then.
void app.ready().then(() => {
  // This starts the server's watch over its connections' time-outs.
  app.server.emit('listening');
  rpc = new Rpc(parentPort!, threadCalls);
});
