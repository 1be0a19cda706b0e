/** The image sets on which accuracy is judged. */
import { join } from 'node:path';
import { rowCount } from '../../src/data/rows/matrix.js';
import { type Matrix, read } from '../../src/index.js';
import { FASHION_MEND, readImages, takeRows } from '../data.js';
import { existing } from './splits.js';

export interface ImageSet {
  name: string;
  training: Matrix;
  test: Matrix;
}

const QUICK_SHARE = 1 / 50;

function imageSet(name: string, training: Matrix, test: Matrix, quick: boolean): ImageSet {
  const part = (rows: Matrix): Matrix =>
    quick ? takeRows(rows, Math.ceil(rowCount(rows) * QUICK_SHARE)) : rows;
  return { name, training: part(training), test: part(test) };
}

export async function readFashion(folder: string, quick: boolean): Promise<ImageSet> {
  const [training, test] = [
    await readImages(folder, 'train', FASHION_MEND),
    await readImages(folder, 't10k', FASHION_MEND),
  ];
  return imageSet('Fashion-MNIST', training.rows, test.rows, quick);
}

export async function readCifar(folder: string, quick: boolean): Promise<ImageSet> {
  const at = (name: string): string => existing(join(folder, 'cifar10', name));
  return imageSet(
    'CIFAR-10',
    await read([at('train-0.npy'), at('train-1.npy')]),
    await read(at('test.npy')),
    quick,
  );
}
