/** Servers in processes of their own, on loopback. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, parse } from 'node:path';
import { createInterface } from 'node:readline';
import { EforestError, type Forest } from '../../src/index.js';
import { withFolder } from '../data.js';
import { COMMAND } from '../paths.js';

const QUEUE_MIB = 2 ** 20;

export interface Server {
  /** The URL of the served model. */
  model: string;
  child: ChildProcess;
}

export interface Serving {
  workers: number;
  /** The script of another release's command. */
  command?: string;
}

/** Lends a real `eforest serve`. */
export async function withServerOn<Result>(
  file: string,
  { workers, command = COMMAND }: Serving,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  const flags = ['--host', '127.0.0.1', '--port', '0', '--workers', `${workers}`, '--log-level', 'warn'];
  // The count of clients bounds the queue already, and a refusal would end the run.
  flags.push('--max-queue', `${QUEUE_MIB}`);
  const child = spawn(process.execPath, [command, 'serve', file, ...flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { ...process.env, EFOREST_TOKEN: undefined },
  });
  const exited = once(child, 'exit');
  const stop = (): boolean => child.kill();
  process.once('exit', stop);
  try {
    for await (const line of createInterface(child.stdout)) {
      const origin = /http:\S+/.exec(line)?.[0];
      if (origin !== undefined) return await use({ model: `${origin}/v1/models/${parse(file).name}`, child });
    }
    throw new EforestError('LISTEN', 'The server stopped before it listened.');
  } finally {
    process.off('exit', stop);
    stop();
    await exited;
  }
}

export function withServer<Result>(
  forest: Pick<Forest, 'save'>,
  serving: Serving,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  return withFolder(async (folder) => {
    const file = join(folder, 'bench.eforest');
    await forest.save(file);
    return withServerOn(file, serving, use);
  });
}
