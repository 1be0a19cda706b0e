import { readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { load, train } from '#src/index.js';
import { readModel } from '../formats/reader.js';
import {
  expectError,
  expectSame,
  quiet,
  randomMatrix,
  rowsOf,
  scratchFolder,
  warningsOf,
} from '../support/helpers.js';
import { readSections } from '../support/reference.js';

const at = scratchFolder();
const BLOCK = 4096;

const rows = randomMatrix(Float32Array, 200, 3, (random, column) =>
  column === 0 ? random() : Math.floor(random() * 9),
);

async function savedWhole(options) {
  const forest = await train(rows, options);
  await forest.save(at('whole.eforest'));
  return { forest, codes: await forest.encode(rows), whole: readFileSync(at('whole.eforest')) };
}

function saved(bytes) {
  writeFileSync(at('edited.eforest'), bytes);
  return at('edited.eforest');
}

describe.for([
  ['oblivious', 120],
  ['random', 30],
])('damage costs only the %s trees that it touches, and only with salvage', async ([method, trees]) => {
  const { forest, codes, whole } = await savedWhole({ trees, method });
  const { treesStart } = readSections(whole);
  const offsets = [treesStart];
  for (const { bytes } of readModel(whole).trees) offsets.push(offsets.at(-1) + bytes);

  async function expectLoss(path, begin, end) {
    await expectError(load(path), 'DAMAGED_MODEL', /salvage: true/);
    const salvaged = await load(path, { salvage: true, ...quiet });
    const isLost = (tree) => offsets[tree] < end && offsets[tree + 1] > begin;
    const { leaves, fingerprint, lost } = forest.info;
    expect(salvaged.info.leaves).toEqual(leaves.map((count, tree) => (isLost(tree) ? 0 : count)));
    expect(salvaged.info.fingerprint).toBe(fingerprint);
    const expected = { ...codes, data: codes.data.map((leaf, i) => (isLost(i % trees) ? lost : leaf)) };
    expectSame(await salvaged.encode(rows), expected);
    expectSame(await salvaged.decode(codes), await forest.decode(expected));
    const first = rowsOf(expected).slice(0, 1);
    expect(rowsOf(await salvaged.encode(rowsOf(rows).slice(0, 1)))).toEqual(first);
    expectSame(await salvaged.decode(rowsOf(codes).slice(0, 1)), await forest.decode(first));
  }

  test('with none, the model loads as it was', async () => {
    const loaded = await load(saved(whole));
    expect(loaded.info).toEqual(forest.info);
    expectSame(await loaded.encode(rows), codes);
    expectSame(await loaded.decode(codes), await forest.decode(codes));
  });

  test('any one block', async () => {
    for (let begin = 0; begin < whole.length; begin += BLOCK) {
      const end = Math.min(begin + BLOCK, whole.length);
      await expectLoss(saved(Buffer.from(whole).fill(0xa5, begin, end)), begin, end);
    }
  });

  test('a lost tail', async () => {
    for (let end = offsets[1]; end < whole.length; end += 5003) {
      await expectLoss(saved(whole.subarray(0, end)), end, Infinity);
    }
  });

  test('several places in both catalogues, unless they are in the same section', async () => {
    const tall = randomMatrix(Float64Array, 500, 1000, (random) => random());
    const original = await train(tall, { trees: 2, method, sample: 0 });
    await original.save(at('tall.eforest'));
    const bytes = readFileSync(at('tall.eforest'));
    const starts = [24, bytes.length - 24 - Number(bytes.readBigUInt64LE(8))];
    const means = bytes.indexOf('tallyMean') - 4 - starts[0];
    const zeroed = (...offsetsOfEachEnd) => {
      const copy = Buffer.from(bytes);
      for (const [end, offsets] of offsetsOfEachEnd.entries())
        for (const offset of offsets) copy.fill(0, starts[end] + offset, starts[end] + offset + BLOCK);
      return saved(copy);
    };

    const path = zeroed([means + 5000, means + 10_000], [0]);
    await expectError(load(path), 'DAMAGED_MODEL', /both of its ends.*salvage: true/);
    await (await load(path, { salvage: true, ...quiet })).save(at('mended.eforest'));
    expect(readFileSync(at('mended.eforest')).equals(bytes)).toBe(true);
    await expectError(
      load(zeroed([means + 5000], [means + 10_000]), { salvage: true }),
      'DAMAGED_MODEL',
      /nothing can be salvaged/,
    );
  });

  test('the first block of the smallest model', async () => {
    await (await train([1], { trees: 1, method })).save(at('tiny.eforest'));
    const path = saved(readFileSync(at('tiny.eforest')).fill(0, 0, BLOCK));
    expect(await warningsOf((options) => load(path, { ...options, salvage: true }))).toMatchObject([
      { code: 'DAMAGED_COPY' },
    ]);
  });

  test('a salvaged model saves, and then loads with a warning', async () => {
    const salvaged = await load(saved(Buffer.from(whole).fill(1, treesStart, treesStart + 8)), {
      salvage: true,
      ...quiet,
    });
    await salvaged.save(at('salvaged.eforest'));
    const warnings = await warningsOf((options) => load(at('salvaged.eforest'), options));
    expect(warnings).toMatchObject([
      { code: 'LOST_TREES', message: expect.stringContaining(`1 of its ${trees} trees`) },
    ]);
  });
});

test('damage to the predictors costs only those, and the warning says so', async () => {
  const { codes, whole } = await savedWhole({ trees: 30 });
  const start = whole.indexOf('predictingTrees') + 100;
  const path = saved(whole.fill(0xa5, start, start + 8));
  await expectError(load(path), 'DAMAGED_MODEL', /scores and fills.*salvage: true/);
  expect(await warningsOf((options) => load(path, { ...options, salvage: true }))).toMatchObject([
    { code: 'DAMAGED_COPY', message: expect.stringContaining('lost what it scores and fills with') },
  ]);
  const salvaged = await load(path, { salvage: true, ...quiet });
  expectSame(await salvaged.encode(rows), codes);
  await expect(salvaged.score(rows)).rejects.toThrow(/[Tt]rain/);
});

test('loading refuses what is no model of this version', async () => {
  const { whole } = await savedWhole({ trees: 30 });
  await expectError(load(saved('')), 'BAD_MODEL', /edited.eforest: This is not an eforest model/);
  await expectError(load(saved(whole.subarray(0, 500)), { salvage: true }), 'DAMAGED_MODEL', /both ends/);
  await expectError(load(at('absent')), 'FILE', /absent: no such file/);
  const future = Buffer.from(whole);
  future.writeUInt32LE(4, 16);
  future.writeUInt32LE(crc32(future.subarray(0, 20)), 20);
  await expectError(load(saved(future)), 'BAD_MODEL', /format version 4.*Upgrade/);
  future.writeUInt32LE(0, 16);
  future.writeUInt32LE(crc32(future.subarray(0, 20)), 20);
  await expectError(load(saved(future)), 'BAD_MODEL', /no eforest has written format version 0\.$/);
});
