import { resolve } from 'node:path';

/** The package's folder. This file runs from dist/bench. */
export const ROOT = resolve(import.meta.dirname, '../..');

export const commandIn = (root: string): string => resolve(root, 'dist/src/cli/main.js');
export const COMMAND = commandIn(ROOT);
