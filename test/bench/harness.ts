import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from '../support/helpers.js';

export const TINY = ['--quick', '--minutes', '0.001', '--workers', '2'];

export const bench = (args, options) =>
  run(process.execPath, [join(ROOT, 'dist/bench/main.js'), ...args], options);
export const reportAt = (stem) => JSON.parse(readFileSync(`${stem}.json`, 'utf8'));
