/** eforest against scikit-learn and other libraries, on the same rows in the same run. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { FASHION_MEND, type Labelled, MNIST_MEND, readImages, takeRows } from '../data.js';
import { type Settings, type Suite, sizeFor } from '../suite.js';
import { compareOnCsv } from './cases/csv.js';
import {
  encodeImages,
  growAgainstIntelex,
  growRandom,
  growSupervised,
  type Images,
  INFERENCE_TREES,
} from './cases/images.js';
import { importsOnImages, importsOnTable } from './cases/imports.js';
import { compareOnSparse, compareOnTall } from './cases/tables.js';
import { withSetup } from './setup.js';

export interface Folders {
  fashionMnist: string;
  mnist: string;
}

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 1;

async function loadImages(settings: Settings, name: string, folder: string, mend: string): Promise<Images> {
  const load = async (part: 'train' | 't10k'): Promise<Labelled> => {
    const { rows, labels } = await readImages(folder, part, mend);
    const count = sizeFor(settings, rowCount(rows));
    return { rows: takeRows(rows, count), labels: takeRows(labels, count) };
  };
  return { name, training: await load('train'), test: await load('t10k') };
}

export const peers = (folders: Folders): Suite => ({
  name: 'peers',
  minutes: 5,
  async open(settings) {
    const fashion = () => loadImages(settings, 'Fashion-MNIST', folders.fashionMnist, FASHION_MEND);
    const mnist = () => loadImages(settings, 'MNIST', folders.mnist, MNIST_MEND);
    return {
      workload: {
        id: `v${VERSION}-${settings.quick ? 'quick' : 'full'}`,
        description: 'Fashion-MNIST, MNIST and generated tables, with fully grown trees',
      },
      cases: {
        random: () =>
          withSetup(settings, 'sklearn', async (setup) => growRandom(setup, await fashion(), 'growRandom')),
        mnist: () =>
          withSetup(settings, 'sklearn', async (setup) =>
            growRandom(setup, await mnist(), 'growRandomMnist'),
          ),
        supervised: () =>
          withSetup(settings, 'sklearn', async (setup) => growSupervised(setup, await fashion())),
        encode: () => withSetup(settings, 'sklearn', async (setup) => encodeImages(setup, await fashion())),
        'encode-onnx': () =>
          withSetup(settings, 'onnx', async (setup) => encodeImages(setup, await fashion(), INFERENCE_TREES)),
        'encode-intelex': () =>
          withSetup(settings, 'intelex', async (setup) =>
            encodeImages(setup, await fashion(), INFERENCE_TREES),
          ),
        tall: () => withSetup(settings, 'sklearn', compareOnTall),
        sparse: () => withSetup(settings, 'sklearn', compareOnSparse),
        csv: async () => compareOnCsv(settings, (await mnist()).training),
        imports: () => importsOnTable(settings),
        'imports-images': async () => importsOnImages(settings, await fashion()),
        intelex: () =>
          withSetup(settings, 'intelex', async (setup) => growAgainstIntelex(setup, await fashion())),
      },
    };
  },
});
