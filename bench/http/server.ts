/** A real `eforest serve`, in a process of its own on loopback. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { EforestError, type Forest } from '../../src/index.js';
import { withFolder } from '../data.js';
import { COMMAND } from '../places.js';

/** Lends the URL of the served model. */
export function withServer<Result>(
  forest: Forest,
  workers: number,
  use: (url: string) => Promise<Result>,
): Promise<Result> {
  return withFolder(async (folder) => {
    const model = join(folder, 'bench.eforest');
    await forest.save(model);
    const flags = ['--host', '127.0.0.1', '--port', '0', '--log-level', 'warn', '--workers', `${workers}`];
    const child = spawn(process.execPath, [COMMAND, 'serve', model, ...flags], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    const stop = (): boolean => child.kill();
    process.once('exit', stop);
    try {
      for await (const line of createInterface(child.stdout)) {
        const url = /http:\S+/.exec(line)?.[0];
        if (url !== undefined) return await use(`${url}/v1/models/bench`);
      }
      throw new EforestError('LISTEN', 'The server stopped before it listened.');
    } finally {
      process.off('exit', stop);
      stop();
      await exited;
    }
  });
}
