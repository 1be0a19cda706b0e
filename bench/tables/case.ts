/** Reads or writes one file with one build of eforest and one worker, and prints what that took. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Library from '../../src/index.js';
import { residentBytes, usageDuring } from '../usage/threads.js';

const [root, path, output] = process.argv.slice(2) as [string, string, string?];
const { createPool, read, write }: typeof Library = await import(
  pathToFileURL(join(root, 'dist/src/index.js')).href
);
const options = { pool: createPool({ workers: 1 }), codes: /codes\.\w+$/.test(path), onWarning() {} };

const rows = output === undefined ? undefined : await read(path, options);
const [{ all }] = await usageDuring<unknown>(() =>
  rows ? write(output!, rows, options) : read(path, options),
);
console.log(JSON.stringify({ seconds: all, peakBytes: residentBytes(process.pid, 'VmHWM') }));
await options.pool.close();
