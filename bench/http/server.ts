/** Servers in processes of their own, on loopback. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, parse } from 'node:path';
import { createInterface } from 'node:readline';
import { EforestError, type Forest } from '../../src/index.js';
import { withFolder } from '../data.js';
import { COMMAND } from '../paths.js';

export interface Server {
  origin: string;
  /** The URL of the served model. */
  model: string;
  file: string;
  child: ChildProcess;
}

export interface Serving {
  workers: number;
  flags?: string[];
  /** Logs every request, as by default, into the null device. */
  logged?: boolean;
  /** The script of another release's command. */
  command?: string;
}

/** Runs a script that prints its URL once it listens. */
async function withProcess<Result>(
  args: string[],
  log: 'ignore' | 'inherit',
  use: (origin: string, child: ChildProcess) => Promise<Result>,
): Promise<Result> {
  const env = { ...process.env, EFOREST_TOKEN: undefined };
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', log], env });
  const exited = once(child, 'exit');
  const stop = (): boolean => child.kill();
  process.once('exit', stop);
  try {
    for await (const line of createInterface(child.stdout)) {
      const origin = /http:\S+/.exec(line)?.[0];
      if (origin !== undefined) return await use(origin, child);
    }
    throw new EforestError('LISTEN', 'The server stopped before it listened.');
  } finally {
    process.off('exit', stop);
    stop();
    await exited;
  }
}

/** Lends a real `eforest serve`. */
export function withServerOn<Result>(
  file: string,
  { workers, flags = [], logged = false, command = COMMAND }: Serving,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  const args = [command, 'serve', file, '--host', '127.0.0.1', '--port', '0', '--workers', `${workers}`];
  return withProcess(
    [...args, ...flags, ...(logged ? [] : ['--log-level', 'warn'])],
    logged ? 'ignore' : 'inherit',
    (origin, child) => use({ origin, model: `${origin}/v1/models/${parse(file).name}`, file, child }),
  );
}

export function withServer<Result>(
  forest: Forest,
  serving: Serving,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  return withFolder(async (folder) => {
    const file = join(folder, 'bench.eforest');
    await forest.save(file);
    return withServerOn(file, serving, use);
  });
}

export const withBareServer = <Result>(use: (origin: string) => Promise<Result>): Promise<Result> =>
  withProcess([join(import.meta.dirname, 'bare-server.js')], 'inherit', use);
