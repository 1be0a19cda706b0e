#!/usr/bin/env node
import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { EforestError } from '../errors.js';
import { say } from '../terminal/output.js';

const FAILED = 1;
const WRONG_CALL = 2;

// Leaving through process.exit removes files that are half written. A server takes these over.
for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.once(signal, () => {
    // Exiting would go on to wait for the workers' native calls, which the signal itself does not.
    process.once('exit', () => process.kill(process.pid, signal));
    process.exit(128 + constants.signals[signal]);
  });
}

// A reader such as `head` may stop early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') say(`eforest: standard output: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : FAILED);
});

// A server must outlive a request to reload that comes while the rest of the program is still loading.
if (process.argv[2] === 'serve') process.on('SIGHUP', () => {});
const { buildProgram } = await import('./program.js');

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : WRONG_CALL);
  if (!(error instanceof EforestError)) throw error;
  say(`eforest: ${error.message}`);
  process.exit(error.code === 'BAD_OPTION' ? WRONG_CALL : FAILED);
}
