/** What refined values gain over `mean`, and what they cost. */
import { join } from 'node:path';
import { type Forest, type RowsInput, train } from '../../src/index.js';
import { grouped } from '../../src/wording.js';
import { ensure, quiet, trainJob, withPools } from '../jobs.js';
import { alternate, type Pace, timed } from '../measure.js';
import type { Section } from '../report/report.js';
import { ratioOf } from '../statistics.js';
import { target } from '../targets.js';
import type { ImageSet } from './images.js';
import { holdOut, readRows, type Setup, tablesIn } from './splits.js';

const TABLE_TREES = [10, 30, 100, 500];
const TABLE_ROWS = 12_000;

async function errorsOf(forest: Forest, rows: RowsInput) {
  const plain = await forest.evaluate(rows, { ...quiet, value: 'mean' });
  return { plain, refined: await forest.evaluate(rows, { ...quiet, value: 'refined' }) };
}

export async function refineImages(
  { name, training, test }: ImageSet,
  trees: number,
  goal: 'refinedFashion' | 'refinedCifar',
  pace: Pace,
): Promise<Section> {
  const ways = [{ trees: 1000 }, { trees }, { trees, refine: true }];
  const [thousand, without, including] = await withPools([{}], ([pool]) =>
    alternate(
      ways.map((way) => timed({ ...trainJob(training, { ...way, pool: pool! }), units: 1 })),
      pace,
    ),
  );
  const extra = including!.map((seconds, round) => Math.max(seconds - without![round]!, 0));
  const forest = await train(training, { trees, refine: true });
  const { plain, refined } = await errorsOf(forest, test);
  const codes = await forest.encode(test, quiet);
  const decoding = (value: 'mean' | 'refined') =>
    timed({ units: 1, work: () => forest.decode(codes, { value }), check: () => {} });
  const [plainTimes, refinedTimes] = await alternate([decoding('mean'), decoding('refined')], pace);
  const again = await forest.encode(await forest.decode(codes), quiet);
  ensure(
    again.data.every((leaf, i) => leaf === codes.data[i]),
    'refined rows to encode to their codes',
  );
  return {
    title: `Refined values on ${name}`,
    notes: [`${grouped(trees)} random trees. Learning is what training takes more with it.`],
    tables: [
      {
        title: 'Mean squared error on the test images',
        columns: [{ title: 'value' }, { title: 'error' }],
        rows: [
          ['mean', { value: plain.mse! }],
          ['refined', { value: refined.mse! }],
        ],
      },
    ],
    targets: [
      target(goal, `error against mean, ${name}`, { value: refined.mse! / plain.mse! }),
      target('refineLearning', `learning against 1,000 trees, ${name}`, ratioOf(extra, thousand!)),
      target('refinedDecode', `decoding against mean, ${name}`, ratioOf(refinedTimes, plainTimes)),
    ],
  };
}

export async function refineTables({ folder, splits }: Setup): Promise<Section> {
  const files = await Promise.all(
    ['tabular', 'tabular/rfae', 'anomaly'].map((part) => tablesIn(join(folder, part))),
  );
  const results: { name: string; ratios: number[] }[] = [];
  for (const { name, path } of files.flat()) {
    const rows = (await readRows(path, quiet)).slice(0, TABLE_ROWS);
    const ratios: number[] = [];
    for (const trees of TABLE_TREES) {
      const sums = { mse: [0, 0], distortion: [0, 0] };
      for (let seed = 0; seed < splits; seed++) {
        const { seen, unseen } = holdOut(rows, 1 / 3, seed);
        const { plain, refined } = await errorsOf(
          await train(seen, { trees, seed, refine: true, ...quiet }),
          unseen,
        );
        for (const metric of ['mse', 'distortion'] as const) {
          sums[metric] = [sums[metric][0]! + (refined[metric] ?? 0), sums[metric][1]! + (plain[metric] ?? 0)];
        }
      }
      ratios.push(
        Math.max(...Object.values(sums).map(([ours, base]) => (ours === base ? 1 : ours! / base!))),
      );
    }
    results.push({ name, ratios });
  }
  const worst = target('refinedAtWorst', 'refined against mean, at worst on a table', {
    value: Math.max(...results.flatMap(({ ratios }) => ratios)),
  });
  return {
    title: 'Refined values on tables',
    notes: [
      `At most ${grouped(TABLE_ROWS)} rows of each, a third held out, over ${splits} splits. The worse of squared error and distortion counts.`,
    ],
    tables: [
      {
        title: 'Error against mean',
        columns: [
          { title: 'table' },
          ...TABLE_TREES.map((trees) => ({ title: `${trees} trees`, unit: '×' })),
        ],
        rows: results.map(({ name, ratios }) => [name, ...ratios.map((value) => ({ value }))]),
      },
    ],
    targets: [worst],
  };
}
