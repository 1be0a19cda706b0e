/** The rows that both sides read, as files in a case's folder. */
import { join } from 'node:path';
import { type Matrix, write } from '../../src/index.js';
import { writeMixedTable } from '../mixed-table.js';
import type { Recipe } from './library.js';

/** A forest, and the file of new rows that it is tried on. */
export type Subject = Recipe & { test: string };

export interface RowFiles {
  rows: string;
  test: string;
}

export async function saveMatrix(folder: string, name: string, matrix: Matrix): Promise<string> {
  const path = join(folder, `${name}.npy`);
  await write(path, matrix);
  return path;
}

export const matrixFiles = async (
  folder: string,
  name: string,
  rows: Matrix,
  test: Matrix,
): Promise<RowFiles> => ({
  rows: await saveMatrix(folder, name, rows),
  test: await saveMatrix(folder, `${name}-test`, test),
});

export const mixedFiles = async (folder: string, rows: number, testRows: number): Promise<RowFiles> => ({
  rows: await writeMixedTable(join(folder, 'mixed.csv'), rows, 1),
  test: await writeMixedTable(join(folder, 'mixed-test.csv'), testRows, 2),
});
