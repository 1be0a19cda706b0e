/** A Redis and workers of one core each, as real processes on loopback. */
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { EforestError } from '../../src/index.js';
import { withFolder } from '../data.js';
import { COMMAND } from '../paths.js';
import { Skipped } from '../suite.js';

export interface LocalCluster {
  url: string;
  store: string;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function untilItSays(child: ChildProcess, words: string): Promise<void> {
  for await (const line of createInterface(child.stdout!))
    if (line.includes(words)) return void child.stdout!.resume();
  throw new EforestError('CLUSTER', `${child.spawnargs.join(' ')} stopped before it was ready.`);
}

export function withLocalCluster<Result>(
  workers: number,
  use: (cluster: LocalCluster) => Promise<Result>,
): Promise<Result> {
  if (spawnSync('redis-server', ['--version']).status !== 0)
    throw new Skipped("Install Debian's redis-server.");
  return withFolder(async (store) => {
    const children: ChildProcess[] = [];
    const start = (program: string, args: string[], ready: string): Promise<void> => {
      children.push(spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'], cwd: store }));
      return untilItSays(children.at(-1)!, ready);
    };
    const stop = (): void => {
      for (const child of children.toReversed()) child.kill('SIGKILL');
    };
    process.once('exit', stop);
    try {
      const port = await freePort();
      const url = `redis://127.0.0.1:${port}`;
      await start(
        'redis-server',
        ['--bind', '127.0.0.1', '--port', `${port}`, '--appendonly', 'yes'],
        'Ready to accept',
      );
      const worker = [COMMAND, 'worker', '--redis', url, '--store', store, '--workers', '1'];
      await Promise.all(Array.from({ length: workers }, () => start(process.execPath, worker, 'Working on')));
      return await use({ url, store });
    } finally {
      process.off('exit', stop);
      stop();
    }
  });
}
