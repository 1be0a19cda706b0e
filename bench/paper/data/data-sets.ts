/** The paper's data sets, each read when it is first asked for. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { type Matrix, rowCount } from '../../../src/data/rows/matrix.js';
import { read } from '../../../src/index.js';
import { firstRows, readImages } from '../../data.js';
import { existing, shuffled } from '../../quality/splits.js';
import { once } from '../../suite.js';
import { type ErrorOf, meanCosineDistance, meanSquaredError } from './metrics.js';
import { crop, pickRows, toGrey } from './pixels.js';
import { learnTfIdf } from './tfidf.js';

export interface DataSet {
  name: string;
  training: Matrix;
  labels?: Matrix;
  test: Matrix;
  errorOf: ErrorOf;
}

/** The most that is taken of each data set. */
export interface Portion {
  trainingRows: number;
  testRows: number;
  words: number;
}

const MEND = 'Name the folder of the data sets with --folder.';

export function openData(folder: string, { trainingRows, testRows, words }: Portion) {
  const pathOf = (name: string): string => existing(join(folder, name));
  const readAll = (...names: string[]): Promise<Matrix> => read(names.map(pathOf));
  const images = (name: string, training: Matrix, labels: Matrix, test: Matrix): DataSet => ({
    name,
    training: firstRows(training, trainingRows),
    labels: firstRows(labels, trainingRows),
    test: firstRows(test, testRows),
    errorOf: meanSquaredError,
  });
  const reviews = async (part: string, most: number): Promise<string[]> =>
    gunzipSync(await readFile(pathOf(`imdb/${part}.jsonl.gz`)))
      .toString()
      .trim()
      .split('\n')
      .slice(0, most)
      .map((line) => JSON.parse(line).text);

  const mnist = once(async () => {
    const { rows, labels } = await readImages(join(folder, 'mnist'), 'train', MEND);
    return images('MNIST', rows, labels, (await readImages(join(folder, 'mnist'), 't10k', MEND)).rows);
  });
  const cifar = once(async () =>
    images(
      'CIFAR-10',
      await readAll('cifar10/train-0.npy', 'cifar10/train-1.npy'),
      await readAll('cifar10/train-labels.npy'),
      await readAll('cifar10/test.npy'),
    ),
  );
  return {
    mnist,
    cifar,
    /** Cropped to the size of MNIST's images, so that errors on those stay comparable. */
    async greyCifar(): Promise<DataSet> {
      const [{ training, test, errorOf }, side] = [await cifar(), (await mnist()).test.shape[1]!];
      const grey = (rows: Matrix): Matrix => crop(toGrey(rows), side);
      return { name: 'grey CIFAR-10', training: grey(training), test: grey(test), errorOf };
    },
    /** The file is sorted by character. */
    async omniglot(): Promise<Matrix> {
      const rows = await readAll('omniglot/images.npy');
      return pickRows(rows, shuffled([...Array(rowCount(rows)).keys()], 0).slice(0, testRows));
    },
    async imdb(): Promise<DataSet> {
      const texts = await reviews('train', trainingRows);
      const weigh = learnTfIdf(texts, words);
      const test = weigh(await reviews('test', testRows));
      return { name: 'IMDb', training: weigh(texts), test, errorOf: meanCosineDistance };
    },
  };
}
