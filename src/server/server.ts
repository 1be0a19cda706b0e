/** A whole server: the main thread takes connections, and equal front ends on their own threads serve them. */
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server as Listener } from 'node:net';
import pino from 'pino';
import { EforestError, messageOf } from '../errors.js';
import type { Forest } from '../forest/forest.js';
import type { Executor } from '../pool/executor.js';
import { BackEnd } from './back/back-end.js';
import { FrontEnds } from './back/front-ends.js';
import type { Settings } from './contract.js';
import { createQueueCounters, QueueCounters } from './queue-counters.js';

/** Lines are dropped past this, so that a log that nobody reads cannot stop the server. */
const LOG_BUFFER_BYTES = 2 ** 24;

export interface ServerOptions extends Settings {
  host: string;
  port: number;
  logLevel: string;
  /** Whether it may listen beyond loopback without a token. */
  isOpenToAll: boolean;
  /** The forests' own. */
  pool: Executor;
}

export interface Server {
  url: string;
  reload: BackEnd['reload'];
  drain: BackEnd['drain'];
  /** Finishes what was accepted. */
  stop(): Promise<void>;
}

function cannotListen(error: unknown): never {
  throw new EforestError('LISTEN', `Cannot listen: ${messageOf(error)}.`, {
    remedies: [{ option: 'port' }, { option: 'host', effect: 'to choose another address' }],
  });
}

/** The name is resolved first, so that an address that is refused is never bound. */
async function bind({ host, port, token, isOpenToAll }: ServerOptions): Promise<Listener> {
  const { address } = await lookup(host || '::').catch(cannotListen);
  if (token === undefined && !isOpenToAll && !/^(::1$|(::ffff:)?127\.)/.test(address)) {
    throw new EforestError(
      'BAD_OPTION',
      `Anyone who can reach ${address} could use the models. Set a token in EFOREST_TOKEN.`,
      {
        remedies: [
          { option: 'tokenFile', effect: 'to read it from a file' },
          { option: 'token', value: false, effect: 'to serve anyone' },
        ],
      },
    );
  }
  const listener = createServer({ pauseOnConnect: true, noDelay: true }).listen({ host: address, port });
  await once(listener, 'listening').catch(cannotListen);
  return listener;
}

export async function startServer(
  forests: ReadonlyMap<string, Forest>,
  options: ServerOptions,
): Promise<Server> {
  const { host, port, isOpenToAll, logLevel, pool, ...settings } = options;
  const listener = await bind(options);
  const { address, family, port: taken } = listener.address() as AddressInfo;
  const allowedHosts = settings.token === undefined ? [host, ...(settings.allowedHosts ?? [])] : undefined;

  const destination = pino.destination({ dest: 2, sync: false, maxLength: LOG_BUFFER_BYTES });
  const log = pino({ level: logLevel }, destination);
  // Most requests are all a front end's work, so there may be one for each core.
  const counters = new QueueCounters(createQueueCounters(pool.workers));
  const backEnd = new BackEnd(forests, pool, counters, log);
  const frontEnds = new FrontEnds(backEnd, { ...settings, allowedHosts }, counters, log, destination);
  listener.on('connection', (socket) => frontEnds.assign(socket.on('error', () => {})));
  listener.on('error', (error) => log.error({ err: error }, 'a connection was dropped'));
  await frontEnds.start();

  return {
    url: `http://${family === 'IPv6' ? `[${address}]` : address}:${taken}`,
    reload: (name, load) => backEnd.reload(name, load),
    drain: () => backEnd.drain(),
    async stop() {
      listener.close();
      frontEnds.stop();
      await backEnd.stop();
    },
  };
}
