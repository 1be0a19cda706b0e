/** Loaded before the command. It tells the parent what the process has used, at the last moment that it can. */
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { ownUsage, residentBytes, threadSeconds, type Usage } from './threads.js';

export interface ExitReport extends Usage {
  threads: Record<string, number>;
  peakBytes: number;
}

const REPORT_FD = 3;

if (isMainThread) {
  process.once('exit', () => {
    const report: ExitReport = {
      ...ownUsage(),
      threads: threadSeconds(process.pid),
      peakBytes: residentBytes(process.pid, 'VmHWM'),
    };
    writeSync(REPORT_FD, JSON.stringify(report));
  });
}
