/** Starts the HTTP service, for `serve` and `demo`. */
import type { AddressInfo } from 'node:net';
import { type Command, Option } from 'commander';
import { EforestError, messageOf } from '../errors.js';
import type { Forest } from '../forest/forest.js';
import { wholeNumber } from './options.js';
import { print } from './terminal.js';

export interface ListenFlags {
  host: string;
  port: number;
  maxBody: number;
  maxReply: number;
}

const MIB = 2 ** 20;

export function addListenOptions(command: Command): void {
  command
    .option('--host <address>', 'where to listen', '127.0.0.1')
    .addOption(
      new Option('--port <n>', '0 takes any free port')
        .argParser(wholeNumber(0, 65_535))
        .default(8080)
        .env('PORT'),
    )
    .option('--max-body <MiB>', 'the largest request', wholeNumber(1, 500), 64)
    .option('--max-reply <MiB>', 'the largest reply', wholeNumber(1, 500), 256);
}

/** Returns the service's URL. */
export async function listen(forests: ReadonlyMap<string, Forest>, flags: ListenFlags): Promise<string> {
  // Imported here, so that other commands start without loading Fastify.
  const { buildApp } = await import('../server/app.js');
  const app = buildApp(forests, { maxBodyBytes: flags.maxBody * MIB, maxReplyBytes: flags.maxReply * MIB });
  await app.listen({ host: flags.host, port: flags.port }).catch((error) => {
    throw new EforestError('LISTEN', `Cannot listen: ${messageOf(error)}. Choose another --port or --host.`);
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.removeAllListeners(signal).once(signal, () => app.close().then(() => process.exit(0)));
  }
  const { address, family, port } = app.server.address() as AddressInfo;
  const url = `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  print(`Serving ${[...forests.keys()].join(', ')} at ${url}`);
  return url;
}
