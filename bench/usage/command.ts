/** Runs the real command, and tells what it used. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { EforestError } from '../../src/index.js';
import { now } from '../measure.js';
import { COMMAND } from '../paths.js';
import type { ExitReport } from './exit-report.js';
import { threadSeconds, type Usage } from './threads.js';

export interface CommandUsage extends Usage {
  /** By the clock. */
  seconds: number;
  /** The processor time of the busiest thread but the main one. */
  busiestOther: number;
  peakBytes: number;
}

/** A thread's count ends with it, so those that stop before the process are only known from samples. */
const SAMPLE_MS = 200;

/** Standard output goes to the null device. `command` is the script of another release's command. */
export async function runCommand(args: string[], workers: number, command = COMMAND): Promise<CommandUsage> {
  const reporter = new URL('exit-report.js', import.meta.url).href;
  const start = now();
  const child = spawn(process.execPath, ['--import', reporter, command, ...args, '--workers', `${workers}`], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    env: { ...process.env, EFOREST_REDIS_URL: undefined },
  });
  const stop = (): boolean => child.kill();
  const sampled: Record<string, number> = {};
  const sampler = setInterval(() => Object.assign(sampled, threadSeconds(child.pid!)), SAMPLE_MS);
  process.once('exit', stop);
  try {
    const [[status], errors, report] = await Promise.all([
      once(child, 'exit'),
      text(child.stderr!),
      text(child.stdio[3] as Readable),
    ]);
    const seconds = now() - start;
    if (status !== 0)
      throw new EforestError('INTERNAL', `eforest ${args[0]} failed: ${errors.slice(-500).trim()}`);
    const { threads, ...usage }: ExitReport = JSON.parse(report);
    const others = Object.values<number>({ ...sampled, ...threads, [child.pid!]: 0 });
    return { ...usage, seconds, busiestOther: Math.max(...others) };
  } finally {
    clearInterval(sampler);
    process.off('exit', stop);
  }
}
