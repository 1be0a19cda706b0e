/** Whether the same rows and seed give the same bytes as in an earlier release, for every kind of forest. */
import { drawShapes, SHAPE_KINDS, seededRandom } from '../../src/data/rows/drawings.js';
import type { Matrix } from '../../src/index.js';
import { counted } from '../../src/wording.js';
import { asFloatPixels, sparseTable, tallTable } from '../data.js';
import type { Section } from '../report/report.js';
import { matrixFiles, mixedFiles, type Subject, saveMatrix } from './files.js';
import type { Digests } from './library.js';
import { SENTINEL, writeLibraryForests } from './library-forests.js';
import type { Side, Sides } from './side.js';

/** With `tallRows`, a column of bins outgrows the cache, which makes the grower take another path. */
const SIZES = {
  full: { rows: 3000, testRows: 300, tallRows: 300_000, trees: 40 },
  quick: { rows: 200, testRows: 4, tallRows: 200, trees: 4 },
};

function withMissing(matrix: Matrix): Matrix {
  const random = seededRandom(3);
  for (let at = 0; at < matrix.data.length; at++) if (random() < 0.05) matrix.data[at] = Number.NaN;
  return matrix;
}

async function subjectsIn(folder: string, quick: boolean): Promise<Record<string, Subject>> {
  const size = quick ? SIZES.quick : SIZES.full;
  const matrices = (name: string, make: (rows: number, seed: number) => Matrix, rows = size.rows) =>
    matrixFiles(folder, name, make(rows, 1), make(size.testRows, 2));
  const labels = (name: string, data: Matrix['data']) =>
    saveMatrix(folder, name, { data, shape: [size.rows] });

  const bytes = await matrices('bytes', drawShapes);
  const pixels = await matrices('pixels', (rows, seed) => asFloatPixels(drawShapes(rows, seed)));
  const floats = await matrices('floats', (rows, seed) => withMissing(tallTable(rows, seed)));
  const sparse = await matrices('sparse', (rows, seed) => sparseTable(rows, 500, seed));
  const tall = await matrices('tall', tallTable, size.tallRows);
  const mixed = await mixedFiles(folder, size.rows, size.testRows);
  const classes = await labels(
    'classes',
    Uint8Array.from({ length: size.rows }, (_, row) => row % SHAPE_KINDS),
  );
  const numbers = await labels('numbers', Float64Array.from({ length: size.rows }, seededRandom(4)));
  const { rows, test, xgboost, lightgbm, sklearn } = await writeLibraryForests(
    folder,
    size.trees,
    size.testRows,
  );
  const train = { trees: size.trees, seed: 7 };
  return {
    'random, bytes': { ...bytes, train },
    'random, floats with missing cells': { ...floats, train },
    'random, sparse': { ...sparse, train },
    'random, mixed table': { ...mixed, train },
    'random, limited': { ...bytes, train: { ...train, maxDepth: 9, minLeaf: 3, rowsPerTree: 1000 } },
    tall: { ...tall, train: { ...train, trees: 4 } },
    'classify, bytes': { ...bytes, labels: classes, train: { ...train, task: 'classify' } },
    'classify, mixed table': { ...mixed, train: { ...train, target: 'plan' } },
    'regress, floats with missing cells': {
      ...floats,
      labels: numbers,
      train: { ...train, task: 'regress' },
    },
    'regress, mixed table': { ...mixed, train: { ...train, target: 'income' } },
    'refined, bytes': { ...bytes, train: { ...train, refine: true } },
    'refined, float pixels': { ...pixels, train: { ...train, refine: true } },
    'refined, mixed table': { ...mixed, train: { ...train, refine: true } },
    'compact, bytes': { ...bytes, train: { bytes: 24 } },
    'compact, mixed table': { ...mixed, train: { bytes: 6 } },
    'XGBoost, categories': { forest: xgboost, rows, test },
    'XGBoost, a sentinel': { forest: xgboost, rows, test, missing: SENTINEL },
    'XGBoost, without data': { forest: xgboost, test },
    'LightGBM, categories and a sentinel': { forest: lightgbm, rows, test },
    'LightGBM, without data': { forest: lightgbm, test },
    'scikit-learn': { forest: sklearn, rows, test },
    'scikit-learn, without data': { forest: sklearn, test },
  };
}

/** A failure is one more difference to report. */
const orFailure = (digests: Promise<Digests>): Promise<Digests> =>
  digests.catch((error: Error) => ({ failure: error.message }));

async function ownDigests(side: Side, subject: Subject): Promise<Digests> {
  await side.call('make', subject, side.modelFile);
  return side.call('digests', subject.test);
}

async function digestsOfFile(side: Side, file: string, { test }: Subject): Promise<Digests> {
  await side.call('open', file);
  return side.call('digests', test);
}

function verdictOf(expected: Digests, actual: Digests): string {
  const failure = expected.failure ?? actual.failure;
  if (failure !== undefined) return `failed: ${failure}`;
  const different = Object.keys(actual).filter((name) => actual[name] !== expected[name]);
  return different.length === 0 ? 'same' : `different: ${different.join(', ')}`;
}

export async function compareResults(
  [earlier, present]: Sides,
  folder: string,
  quick: boolean,
): Promise<Section> {
  const rows: string[][] = [];
  for (const [name, subject] of Object.entries(await subjectsIn(folder, quick))) {
    const [expected, made] = await Promise.all([
      orFailure(ownDigests(earlier, subject)),
      orFailure(ownDigests(present, subject)),
    ]);
    const opened = await orFailure(digestsOfFile(present, earlier.modelFile, subject));
    const refused = Object.keys(expected).filter((result) => expected[result]!.startsWith('refused'));
    rows.push([name, verdictOf(expected, made), verdictOf(expected, opened), refused.join(', ')]);
  }
  const differing = (place: number): number => rows.filter((row) => row[place] !== 'same').length;
  const { name } = earlier.release;
  return {
    title: 'The same bytes',
    notes: [
      `Of ${counted(rows.length, 'forest')}, ${differing(2)} that ${name} made gave other results here, which would break a promise. ` +
        `${differing(1)} came out otherwise when made here, as a better method may.`,
      'Compared are the fingerprint, codes, rows by every value, rows with lost entries, ' +
        'repairs, rules with paths, and scores. What a forest refuses must be refused with the same code.',
    ],
    tables: [
      {
        title: `Against ${name}`,
        columns: ['forest', 'made here', `made by ${name}, used here`, `${name} refuses`].map((title) => ({
          title,
        })),
        rows,
      },
    ],
  };
}
