#!/usr/bin/env node
import { constants } from 'node:os';
import { say } from '../terminal/output.js';

/** Those that ask a program to end, or tell it that its terminal or its processor time is gone. */
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGXCPU'] as const;

function endBy(signal: (typeof ENDING_SIGNALS)[number]): void {
  // Exiting would go on to wait for the workers' native calls, which the signal itself does not.
  process.once('exit', () => process.kill(process.pid, signal));
  process.exit(128 + constants.signals[signal]);
}

// Leaving through process.exit removes files that are half written. A server takes some of these over.
for (const signal of ENDING_SIGNALS) {
  // A server must outlive a request to reload that comes while the rest of the program is still loading.
  if (signal === 'SIGHUP' && process.argv[2] === 'serve') process.on(signal, () => {});
  else process.once(signal, endBy);
}

// A reader such as `head` may stop early, which is no failure. A command that writes rows hears of it, and stops.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  say(`eforest: standard output: ${error.message}`);
  process.exit(1);
});

const { runProgram } = await import('./program.js');

const status = await runProgram(process.argv.slice(2));
if (status !== 0) process.exit(status);
