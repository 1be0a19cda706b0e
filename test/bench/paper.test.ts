import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { parseHTML } from 'linkedom';
import { expect, test } from 'vitest';
import { firstRows } from '#bench/data.js';
import { meanCosineDistance } from '#bench/paper/data/metrics.js';
import { crop, joinChannels, splitChannels } from '#bench/paper/data/pixels.js';
import { learnTfIdf } from '#bench/paper/data/tfidf.js';
import { leastOfColumns, lowerBounds } from '#bench/paper/methods/lower-bound.js';
import { read, train, write } from '#src/index.js';
import { quiet, ROOT, randomMatrix, run, SHARED, scratchFolder } from '../support/helpers.js';
import { lacksData, lacksPython } from '../support/needs.js';

const path = scratchFolder();
const [ROWS, SIDE] = [40, 8];

/** A few rows of each data set, with images cropped. */
async function writeTinyData() {
  const mnist = ['train', 't10k'].flatMap((part) => [`${part}-images-idx3`, `${part}-labels-idx1`]);
  const cifar = ['train-0', 'train-1', 'train-labels', 'test'];
  for (const folder of ['mnist', 'cifar10', 'omniglot', 'imdb']) mkdirSync(path(folder), { recursive: true });
  for (const file of [
    ...mnist.map((name) => `mnist/${name}-ubyte.gz`),
    ...cifar.map((name) => `cifar10/${name}.npy`),
    'omniglot/images.npy',
  ]) {
    const source = join(SHARED, file.replace('mnist/train', 'mnist/t10k'));
    const rows = firstRows(await read(source), file.endsWith('labels.npy') ? 2 * ROWS : ROWS);
    await write(path(file), rows.shape.length > 2 ? crop(rows, SIDE) : rows);
  }
  const reviews = gunzipSync(readFileSync(join(SHARED, 'imdb/test.jsonl.gz')))
    .toString()
    .split('\n', 2 * ROWS)
    .map((line) => JSON.stringify({ text: JSON.parse(line).text.slice(0, 30) }));
  for (const part of ['train', 'test']) {
    writeFileSync(path(`imdb/${part}.jsonl.gz`), gzipSync(reviews.splice(0, ROWS).join('\n')));
  }
}

async function runPaper(flags, env = {}) {
  const tiny = ['--quick', '--minutes', '0.01', '--workers', '1', '--folder', path(), '-o', path('report')];
  const result = await run(process.execPath, [join(ROOT, 'dist/bench/main.js'), 'paper', ...tiny, ...flags], {
    env: { ...process.env, ...env },
  });
  expect(result).toMatchObject({ status: 0 });
  return JSON.parse(readFileSync(path('report.json'), 'utf8')).sections;
}

const namesIn = ({ rows }) => rows.map(([name]) => name);

test('without peers the forests still run, and the page loads nothing', async ({ skip }) => {
  skip(lacksData());
  await writeTinyData();
  const sections = await runPaper([], { EFOREST_PEERS: path('none') });
  expect(sections.map(({ title }) => title)).toEqual([
    'Accuracy',
    'Compression',
    'Efficiency',
    'Damage',
    'Reuse',
    'Text',
  ]);
  expect(sections[0].notes.join()).toContain('npm run bench:install -- torch');
  expect(sections[2].notes.join()).toContain('was not measured');
  const cells = sections.flatMap(({ tables }) => tables.flatMap(({ rows }) => rows.flat()));
  expect(
    cells.filter((cell) => typeof cell !== 'string' && !(cell.value >= 0 && cell.value !== null)),
  ).toEqual([]);

  const { document } = parseHTML(readFileSync(path('report.html'), 'utf8'));
  const sources = [...document.querySelectorAll('[src]')].map((image) => image.getAttribute('src'));
  expect(new Set(sources.map((source) => source.slice(0, 26)))).toEqual(
    new Set(['data:image/png;base64,iVBO']),
  );
});

test('PCA and the networks run beside the forests', async ({ skip }) => {
  skip(lacksData());
  skip(lacksPython('torch'));
  skip(lacksPython('sklearn'));
  await writeTinyData();
  const [{ tables }] = await runPaper(['--only', 'reuse']);
  expect(namesIn(tables[0]).slice(-3)).toEqual(['PCA, 16 × 8-bit', 'MLP, 8-bit', 'CNN, 8-bit']);
});

test('a missing data set is skipped, with the mend', async () => {
  const [section] = await runPaper(['--only', 'text', '--folder', path('absent')]);
  expect(section.skipped).toContain('--folder');
});

test("the paper's decoder gives each rule's lower bound, or 0 where it has none", async () => {
  const pixels = (seed) => randomMatrix(Uint8Array, 30, 6, (random) => 100 + random() * 50, seed);
  const forest = await train(pixels(1), { trees: 3, ...quiet });
  const codes = await forest.encode(pixels(2), quiet);
  const expected = (await forest.rules(codes)).flatMap(({ conditions }) =>
    Array.from({ length: 6 }, (_, c) => {
      const above = conditions.find(({ column }) => column === `column${c + 1}`)?.above;
      return above === undefined ? 0 : above + 0.5;
    }),
  );
  expect(expected).toContain(0);
  const { data } = lowerBounds(await forest.decode(codes, { value: 'min' }), leastOfColumns(pixels(1)));
  expect([...data]).toEqual(expected);
});

test('channels part and join, and a crop takes the middle', () => {
  const images = { data: Uint8Array.from({ length: 96 }, (_, at) => at), shape: [2, 4, 4, 3] };
  const planes = splitChannels(images);
  expect([...joinChannels(planes).data]).toEqual([...images.data]);
  expect([...crop(planes[1], 2).data]).toEqual([16, 19, 28, 31, 64, 67, 76, 79]);
});

test('tf-idf keeps the commonest words, and gives rows of length 1', () => {
  const rows = learnTfIdf(['good film', 'bad film', 'Good<br />film'], 2)(['film film good new', 'new']);
  const [film, good] = [2, Math.log(4 / 3) + 1];
  const length = Math.hypot(film, good);
  expect([...rows.data]).toEqual([film / length, good / length, 0, 0].map((value) => expect.closeTo(value)));
  expect(meanCosineDistance(rows, rows)).toBeCloseTo(0.5);
});
