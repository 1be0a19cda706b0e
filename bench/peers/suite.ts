/** eforest against scikit-learn and other libraries, on the same rows in the same run. */
import { rowCount } from '../../src/data/rows/matrix.js';
import { FASHION_MEND, type Labelled, readImages, takeRows } from '../data.js';
import { type Settings, type Suite, sizeFor } from '../suite.js';
import { encodeImages, growTrees, type Images } from './images.js';
import { withSetup } from './setup.js';

/** Raise this with any change that makes earlier reports' figures mean something else. */
const VERSION = 2;
/** Of depth 8, so that CatBoost's code has as many bytes as ours. */
const CATBOOST_TREES = 1000;
/** Fewer than ours, since 500 take 4 GB and minutes to grow. */
const SKLEARN_TREES = 50;

async function loadImages(settings: Settings, folder: string): Promise<Images> {
  const load = async (part: 'train' | 't10k'): Promise<Labelled> => {
    const { rows, labels } = await readImages(folder, part, FASHION_MEND);
    const count = sizeFor(settings, rowCount(rows));
    return { rows: takeRows(rows, count), labels: takeRows(labels, count) };
  };
  return { name: 'Fashion-MNIST', training: await load('train'), test: await load('t10k') };
}

export const peers = (folder: string): Suite => ({
  name: 'peers',
  minutes: 5,
  async open(settings) {
    const fashion = () => loadImages(settings, folder);
    return {
      workload: {
        id: `v${VERSION}-${settings.quick ? 'quick' : 'full'}`,
        description: 'Fashion-MNIST',
      },
      cases: {
        catboost: () =>
          withSetup(settings, 'catboost', async (setup) =>
            encodeImages(setup, await fashion(), CATBOOST_TREES, 'encodeCatBoost'),
          ),
        encode: () =>
          withSetup(settings, 'sklearn', async (setup) =>
            encodeImages(setup, await fashion(), SKLEARN_TREES, 'encodeSklearn'),
          ),
        grow: () => withSetup(settings, 'sklearn', async (setup) => growTrees(setup, await fashion())),
      },
    };
  },
});
