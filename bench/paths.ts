import { resolve } from 'node:path';

/** The package's folder. This file runs from dist/bench. */
export const ROOT = resolve(import.meta.dirname, '../..');
export const COMMAND = resolve(ROOT, 'dist/src/cli/main.js');
