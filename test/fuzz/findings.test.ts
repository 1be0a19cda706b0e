/** Faults that the fuzzer's few rounds would not find again. */
import { writeFileSync } from 'node:fs';
import { test } from 'vitest';
import { importForest, load } from '#src/index.js';
import { GOLDEN } from '../formats/golden.js';
import { json, xgboost } from '../model/foreign-files.js';
import { expectError, scratchFolder } from '../support/helpers.js';
import { forge, takeApart } from './forge.js';

const at = scratchFolder();

function loadChanged(name, change) {
  const parts = takeApart(GOLDEN.find((golden) => golden.name === name).bytes);
  change(parts);
  writeFileSync(at('forged'), forge(parts));
  return load(at('forged'));
}

test.for(['schema', 'training'])('deep JSON in a field of %s that nothing reads is refused', (field) => {
  const deepen = (parts) => {
    parts.about[field].extra = 'DEEP';
    const deep = '['.repeat(100_000) + ']'.repeat(100_000);
    parts.about = Buffer.from(JSON.stringify(parts.about).replace('"DEEP"', deep));
  };
  return expectError(loadChanged('table', deepen), 'BAD_MODEL', /nested too deeply/);
});

test('a grid whose origin is a tie is refused, since languages round those differently', () => {
  const move = ({ lowest, highest, scale, binCount, tallyStart, tallyMean }) => {
    [lowest[1], highest[1], scale[1], binCount[1]] = [-1.25, 150, 2, 303];
    for (let i = tallyStart[1]; i < tallyStart[2]; i++) tallyMean[i] = (i - tallyStart[1]) / 2;
  };
  return expectError(loadChanged('supervised', move), 'BAD_MODEL', /column 1 has impossible cuts/);
});

test('a few leaves cannot claim numbers whose table takes gigabytes', () => {
  const claim = ({ about, numbers }) => {
    about.codeType = 'uint32';
    numbers[0] = 4e9;
  };
  return expectError(loadChanged('imported', claim), 'BAD_MODEL', /impossible numbers/);
});

test('a sentinel outside its bin is refused, since it would decode to outside its box', () =>
  expectError(
    loadChanged('imported', ({ sentinel }) => sentinel.fill(0.5)),
    'BAD_MODEL',
    /impossible cuts/,
  ));

test('sample scores out of order are refused', () =>
  expectError(
    loadChanged('random', ({ sampleScores }) => sampleScores.reverse()),
    'BAD_MODEL',
    /scores are out of order/,
  ));

test('a small forest whose sets would take gigabytes is refused before they are made', async () => {
  const count = 50_000;
  const each = (inner, leaf) =>
    Array.from({ length: 2 * count + 1 }, (_, i) => (i < count ? inner(i) : leaf));
  const places = Array.from({ length: count }, (_, i) => i);
  const tree = {
    left_children: each((i) => 2 * i + 1, -1),
    right_children: each((i) => 2 * i + 2, -1),
    split_indices: each(() => 1, 0),
    split_conditions: each(() => 0, 0),
    split_type: each(() => 1, 0),
    default_left: each(() => 0, 0),
    categories: places,
    categories_nodes: places,
    categories_segments: places,
    categories_sizes: places.map(() => 1),
  };
  writeFileSync(at('sets.json'), json(xgboost({ tree, model: { cats: undefined } })));
  await expectError(importForest(at('sets.json')), 'LIMIT', /sets of categories/);
});
