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

async function readFourFiles(name: string, folder: string, mend: string, quick: boolean): Promise<ImageSet> {
  const [training, test] = [await readImages(folder, 'train', mend), await readImages(folder, 't10k', mend)];
  return imageSet(name, training.rows, test.rows, quick);
}

export const readFashion = (folder: string, quick: boolean): Promise<ImageSet> =>
  readFourFiles('Fashion-MNIST', folder, FASHION_MEND, quick);

export const readMnist = (folder: string, quick: boolean): Promise<ImageSet> =>
  readFourFiles('MNIST', join(folder, 'mnist'), 'Name the folder of the data sets with --folder.', quick);

export async function readCifar(folder: string, quick: boolean): Promise<ImageSet> {
  const at = (name: string): string => existing(join(folder, 'cifar10', name));
  return imageSet(
    'CIFAR-10',
    await read([at('train-0.npy'), at('train-1.npy')]),
    await read(at('test.npy')),
    quick,
  );
}
