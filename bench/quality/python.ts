/** Runs a peer's script on one thread. Arrays go both ways as NPY files in a folder, which is its argument. */

import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { promisify } from 'node:util';
import { isLabelled } from '../../src/forest/predict/profiles.js';
import { type Column, type Matrix, type MatrixInput, read, write } from '../../src/index.js';
import { withFolder } from '../data.js';
import { ROOT } from '../paths.js';
import { environmentFor, installedPython, type Library } from '../peers/peer.js';
import type { Row } from './splits.js';

/** Gives the arrays that the script added to the folder. */
export function runPython(
  library: Library,
  script: string,
  inputs: Record<string, MatrixInput>,
  ...args: string[]
): Promise<Record<string, Matrix>> {
  const python = installedPython(library);
  return withFolder(async (folder) => {
    for (const [name, array] of Object.entries(inputs)) await write(join(folder, `${name}.npy`), array);
    await promisify(execFile)(python, [join(ROOT, 'bench/quality', script), folder, ...args], {
      env: environmentFor(1),
    });
    const outputs: Record<string, Matrix> = {};
    for (const { name, base } of (await readdir(folder)).map(parse)) {
      if (!(name in inputs)) outputs[name] = await read(join(folder, base));
    }
    return outputs;
  });
}

export const numbersOf = (array: Matrix | undefined): number[] =>
  Array.from(array!.data as Float64Array, Number);

/** For a peer, a label is its place in its column's list. */
export const coded = (rows: readonly Row[], columns: readonly Column[]): number[][] =>
  rows.map((row) =>
    columns.map((column) => {
      const cell = row[column.name] ?? null;
      if (cell === null) return Number.NaN;
      if (column.kind === 'date') return Date.parse(cell as string);
      return column.kind === 'category' ? column.labels.indexOf(cell as string) : Number(cell);
    }),
  );

export const labelFlags = (columns: readonly Column[]): number[] => columns.map(isLabelled).map(Number);
