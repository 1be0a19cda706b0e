/** Loaded before the command. It tells the parent what the process has used, at the last moment that it can. */
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { ownUsage, readProc, threadSeconds, type Usage } from './threads.js';

export interface ExitReport extends Usage {
  threads: Record<string, number>;
  peakBytes: number;
}

const REPORT_FD = 3;

/** `process.resourceUsage` would give a peak that starts from that of the parent process. */
const peakBytes = (): number => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readProc('self/status') ?? '')?.[1] ?? 0);

if (isMainThread) {
  process.once('exit', () => {
    const report: ExitReport = { ...ownUsage(), threads: threadSeconds(process.pid), peakBytes: peakBytes() };
    writeSync(REPORT_FD, JSON.stringify(report));
  });
}
