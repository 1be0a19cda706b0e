/** Starts the HTTP service, for `serve` and `demo`. */

import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

import { type Command, Option } from 'commander';
import { EforestError } from '../errors.js';
import type { Context } from '../forest/context.js';
import type { Forest } from '../forest/forest.js';

import { naming } from '../runtime/files.js';
import type { Server } from '../server/server.js';
import { repeated, wholeNumber } from '../terminal/flags.js';
import { print } from '../terminal/output.js';

export interface ListenFlags {
  host: string;
  port: number;
  tokenFile?: string;
  /** False after --no-token. */
  token: boolean;
  drain: number;
  maxBody: number;
  maxReply: number;
  maxQueue?: number;
  timeout: number;
  logLevel: string;
  allowHost?: string[];
}

const MIB = 2 ** 20;
/** Two waiting requests of a thousand images each, which keep a worker busy. */
const QUEUE_MIB_PER_WORKER = 10;
const LEAST_QUEUE_MIB = 256;

export function addListenOptions(command: Command, logLevel = 'info'): void {
  command
    .option('--host <address>', 'where to listen', '127.0.0.1')
    .addOption(
      new Option('--port <n>', '0 takes any free port')
        .argParser(wholeNumber(0, 65_535))
        .default(8080)
        .env('PORT'),
    )
    .option(
      '--token-file <file>',
      'a bearer token that requests must have (default: EFOREST_TOKEN, else none)',
    )
    .addOption(
      new Option('--no-token', 'serve anyone, though the host is not loopback').conflicts('tokenFile'),
    )
    .option(
      '--allow-host <name>',
      'a name under which browsers may reach a server without a token; may be repeated',
      repeated,
    )
    .option('--max-body <MiB>', 'the largest request', wholeNumber(1, 500), 64)
    .option('--max-reply <MiB>', 'the largest reply', wholeNumber(1, 500), 256)
    .option(
      '--max-queue <MiB>',
      `memory for requests under way, past which they get 503 (default: ${LEAST_QUEUE_MIB}, or ${QUEUE_MIB_PER_WORKER} for each worker if that is more)`,
      wholeNumber(1, 2 ** 30),
    )
    .option(
      '--timeout <seconds>',
      'for a client to send a request, and to take its reply',
      wholeNumber(1, 86_400),
      60,
    )
    .option(
      '--drain <seconds>',
      'how long to go on answering after SIGTERM, with /readyz at 503',
      wholeNumber(0, 3600),
      0,
    )
    .addOption(
      new Option('--log-level <level>', 'of the JSON lines on standard error')
        .choices(['debug', 'info', 'warn', 'error', 'silent'])
        .default(logLevel),
    );
}

async function readToken(path: string | undefined): Promise<string | undefined> {
  const text =
    path === undefined
      ? process.env.EFOREST_TOKEN
      : await readFile(path, 'utf8').catch((error) => {
          throw naming(path, error);
        });
  const token = text?.trim();
  if (token === undefined || /^[!-~]+$/.test(token)) return token;
  // An empty one is more likely a secret that failed to arrive than a wish for no guard.
  throw new EforestError(
    'BAD_OPTION',
    `${path ?? 'EFOREST_TOKEN'} must hold one token of printable ASCII, without spaces.`,
  );
}

export async function listen(
  forests: ReadonlyMap<string, Forest>,
  flags: ListenFlags,
  work: Context,
): Promise<Server> {
  const token = await readToken(flags.tokenFile);
  // Imported here, so that other commands start without loading the server.
  const { startServer } = await import('../server/server.js');
  const server = await startServer(forests, {
    host: flags.host,
    port: flags.port,
    maxBodyBytes: flags.maxBody * MIB,
    maxReplyBytes: flags.maxReply * MIB,
    maxQueueBytes:
      (flags.maxQueue ?? Math.max(LEAST_QUEUE_MIB, QUEUE_MIB_PER_WORKER * work.pool.workers)) * MIB,
    timeoutMs: flags.timeout * 1000,
    token,
    isOpenToAll: !flags.token,
    allowedHosts: flags.allowHost,
    logLevel: flags.logLevel,
    pool: work.pool,
  });
  for (const [signal, seconds] of Object.entries({ SIGINT: 0, SIGTERM: flags.drain })) {
    process.removeAllListeners(signal).once(signal, async () => {
      if (seconds > 0) await Promise.all([server.drain(), sleep(1000 * seconds)]);
      await server.stop();
      process.exit(0);
    });
  }
  return server;
}

export const announce = (names: Iterable<string>, url: string): void =>
  print(`Serving ${[...names].join(', ')} at ${url}`);
