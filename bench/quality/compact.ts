/** How much of a row comes back from a code of a few bytes. */
import { join } from 'node:path';
import { mean } from 'simple-statistics';
import { train } from '../../src/index.js';
import { quiet } from '../jobs.js';
import { secondsOf } from '../measure.js';
import type { Section } from '../report/report.js';
import { target } from '../targets.js';
import type { ImageSet } from './images.js';
import { holdOut, readRows, type Setup, tablesIn } from './splits.js';

const SIZES = [49, 98, 196] as const;

export async function compressImages({ name, training, test }: ImageSet): Promise<Section> {
  const [thousand] = await secondsOf(() => train(training, { trees: 1000 }));
  const results = [];
  for (const bytes of SIZES) {
    const [seconds, forest] = await secondsOf(() => train(training, { bytes }));
    results.push({ bytes, seconds, error: (await forest.evaluate(test, quiet)).mse! });
  }
  return {
    title: `Compact forests on ${name}`,
    notes: ['Each training is timed once. 3,000 classic trees count as three times 1,000.'],
    tables: [
      {
        title: 'Test images',
        columns: [{ title: 'code' }, { title: 'mean squared error' }, { title: 'training', unit: 's' }],
        rows: results.map(({ bytes, seconds, error }) => [
          `${bytes} bytes`,
          { value: error },
          { value: seconds },
        ]),
      },
    ],
    targets: [
      ...results.map(({ bytes, error }) =>
        target(`compact${bytes}`, `error at ${bytes} bytes`, { value: error }),
      ),
      target('compactTraining', 'longest training against 3,000 trees', {
        value: Math.max(...results.map(({ seconds }) => seconds)) / (3 * thousand),
      }),
    ],
  };
}

export async function compressTables({ folder, splits }: Setup): Promise<Section> {
  const results = [];
  for (const { name, path } of await tablesIn(join(folder, 'tabular/rfae'))) {
    const rows = await readRows(path);
    const bytes = Math.max(1, Math.round(Object.keys(rows[0]!).length / 10));
    const distortions: number[] = [];
    for (let seed = 0; seed < splits; seed++) {
      const { seen, unseen } = holdOut(rows, 1 / 3, seed);
      const forest = await train(seen, { bytes, ...quiet });
      distortions.push((await forest.evaluate(unseen, quiet)).distortion!);
    }
    results.push({ name, bytes, distortion: mean(distortions) });
  }
  return {
    title: 'Compact forests on tables',
    notes: [`One byte for every ten columns, and a third of the rows held out, over ${splits} splits.`],
    tables: [
      {
        title: 'Held-out rows',
        columns: [{ title: 'table' }, { title: 'code bytes' }, { title: 'distortion' }],
        rows: results.map(({ name, bytes, distortion }) => [name, { value: bytes }, { value: distortion }]),
      },
    ],
    targets: [
      target('compactTables', 'mean distortion of compact codes', {
        value: mean(results.map(({ distortion }) => distortion)),
      }),
    ],
  };
}
