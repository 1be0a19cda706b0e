import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { drawShapes, SHAPE_KINDS } from '#src/data/rows/drawings.js';
import { native } from '#src/engine/native.js';
import { createPool, train } from '#src/index.js';
import { instructionSets } from '#src/runtime/addon.js';
import {
  expectError,
  expectSame,
  randomBytes,
  randomMatrix,
  rowsOf,
  scratchFolder,
} from '../support/helpers.js';
import { ReferenceForest } from '../support/reference.js';

const at = scratchFolder();
const trainRandom = (rows, options) => train(rows, { ...options, method: 'random', sample: 0 });

async function referenceOf(forest) {
  await forest.save(at('reference.eforest'));
  return new ReferenceForest(at('reference.eforest'));
}

describe('the model file is the same on every instruction set, and on 1, 2 and 7 workers', () => {
  const pools = [
    ...instructionSets().map((isa) => createPool({ workers: 2, isa })),
    ...[1, 7].map((workers) => createPool({ workers })),
  ];
  const floats = randomMatrix(Float64Array, 20_000, 4, (random) =>
    random() < 0.02 ? Number.NaN : random() ** 3,
  );
  const classes = (count) => Array.from({ length: count }, (_, row) => row % SHAPE_KINDS);
  const targets = rowsOf(floats).map((row) => (row[0] || 0) + (row[1] || 0) ** 2);

  test.each([
    ['oblivious trees on bytes', drawShapes(2000, 0), { trees: 70 }],
    ['oblivious trees on floats', floats, { trees: 9 }],
    ['random trees on bytes', drawShapes(2000, 0), { trees: 70, method: 'random' }],
    ['random trees on floats', floats, { trees: 9, method: 'random' }],
    ['limited random trees', floats, { trees: 9, minLeaf: 3, maxDepth: 15, rowsPerTree: 5000 }],
    ['classes on bytes', drawShapes(2000, 0), { trees: 20, labels: classes(2000) }],
    ['classes on floats', floats, { trees: 3, labels: classes(20_000), minLeaf: 2 }],
    ['numbers on floats', floats, { trees: 3, labels: targets }],
  ])('%s', async (_, rows, options) => {
    let first = null;
    for (const pool of pools) {
      const forest = await train(rows, { ...options, sample: 0, pool });
      await forest.save(at('same.eforest'));
      const codes = await forest.encode(rows);
      const made = { file: readFileSync(at('same.eforest')), codes, back: await forest.decode(codes) };
      first ??= made;
      expect(made.file.equals(first.file)).toBe(true);
      expectSame(made.codes, first.codes);
      expectSame(made.back, first.back);
    }
  });
});

describe('random trees', () => {
  test('give each distinct row a leaf, and alike rows the same one', async () => {
    const distinct = rowsOf(randomBytes(300, 6));
    const forest = await trainRandom([...distinct, ...distinct.slice(0, 100)], { trees: 3 });
    expect(forest.info.leaves).toEqual([300, 300, 300]);
    expect(new Set(rowsOf(await forest.encode(distinct)).map(([leaf]) => leaf)).size).toBe(300);
  });

  test('draw columns and cuts uniformly, among the columns that vary', async () => {
    const rows = [
      [0, 7, 0, 0],
      [4, 7, 4, 4],
    ];
    const { trees } = await referenceOf(await trainRandom(rows, { trees: 6000 }));
    const counts = {};
    for (const { root } of trees)
      counts[[root.column, root.cut]] = (counts[[root.column, root.cut]] ?? 0) + 1;
    expect(Object.keys(counts).sort()).toEqual(
      [0, 2, 3].flatMap((c) => [0.5, 1.5, 2.5, 3.5].map((cut) => `${c},${cut}`)),
    );
    for (const count of Object.values(counts)) expect(Math.abs(count - 500)).toBeLessThan(80);
  });

  test('part missing from present values first', async () => {
    const { trees } = await referenceOf(await trainRandom([[null], [1], [50], [200]], { trees: 20 }));
    expect(new Set(trees.map(({ root }) => root.cut))).toEqual(new Set([-Infinity]));
  });

  test('differ with the seed, and not with the number of trees', async () => {
    const rows = randomBytes(50, 4);
    const firstTree = async (options) =>
      rowsOf(await (await trainRandom(rows, options)).encode(rows)).map(([leaf]) => leaf);
    expect(await firstTree({ trees: 9 })).toEqual(await firstTree({ trees: 1 }));
    expect(await firstTree({ trees: 1, seed: 1 })).not.toEqual(await firstTree({ trees: 1 }));
  });
});

describe('random trees on a tall table, whose small nodes are finished aside', () => {
  const count = 270_000;
  const rows = randomMatrix(Float32Array, count, 3, (random, column) =>
    column === 2 && random() < 0.02 ? Number.NaN : random() ** 3,
  );

  async function leafSizes(options) {
    const forest = await trainRandom(rows, { trees: 1, ...options });
    const sizes = new Array(forest.info.leaves[0]).fill(0);
    for (const leaf of (await forest.encode(rows)).data) sizes[leaf]++;
    return sizes.sort((a, b) => a - b);
  }

  test('give each row a leaf', async () => {
    expect(native().isTall({ rows: count, columns: 3, binBytes: 2 })).toBe(true);
    const sizes = await leafSizes({});
    expect([sizes.length, sizes[0]]).toEqual([count, 1]);
  });

  test('keep their limits', async () => {
    const sizes = await leafSizes({ minLeaf: 5 });
    expect(sizes[0]).toBe(5);
    expect(sizes.length).toBeGreaterThan(count / 10);
    const shallow = await leafSizes({ maxDepth: 8 });
    expect(shallow.length).toBeGreaterThan(2 ** 7);
    expect(shallow.length).toBeLessThanOrEqual(2 ** 8);
    expect(await leafSizes({ rowsPerTree: 1000 })).toHaveLength(1000);
  });

  test('are the same on every instruction set', async () => {
    const fingerprints = new Set();
    for (const isa of instructionSets()) {
      const pool = createPool({ workers: 2, isa });
      fingerprints.add((await trainRandom(rows, { trees: 3, pool })).info.fingerprint);
      await pool.close();
    }
    expect(fingerprints.size).toBe(1);
  });
});

describe.each([
  ['random', undefined],
  ['supervised', Array.from({ length: 1000 }, (_, row) => row % 7)],
])('limits on %s trees', (_, labels) => {
  const rows = randomBytes(1000, 5);

  test('minLeaf', async () => {
    const forest = await train(rows, { trees: 1, minLeaf: 8, labels });
    const sizes = new Array(forest.info.leaves[0]).fill(0);
    for (const leaf of (await forest.encode(rows)).data) sizes[leaf]++;
    expect(Math.min(...sizes)).toBeGreaterThanOrEqual(8);
    expect(sizes.length).toBeGreaterThan(40);
  });

  test('minLeaf where no cut leaves enough rows', async () => {
    const oneHot = randomMatrix(Uint8Array, 1000, 1000, (_random, column, row) => column === row);
    expect((await train(oneHot, { trees: 2, minLeaf: 2, labels, sample: 0 })).info.leaves).toEqual([1, 1]);
  });

  test('maxDepth', async () => {
    const { trees } = await referenceOf(await train(rows, { trees: 5, maxDepth: 4, labels }));
    const depthOf = (node) => (node.parent ? 1 + depthOf(node.parent) : 0);
    expect(trees.map(({ leaves }) => Math.max(...leaves.map(depthOf)))).toEqual([4, 4, 4, 4, 4]);
  });

  test('rowsPerTree', async () => {
    const { leaves } = (await train(rows, { trees: 5, rowsPerTree: 64, labels })).info;
    expect(leaves.every((count) => count <= 64 && count > (labels ? 20 : 63))).toBe(true);
  });
});

describe('supervised trees', () => {
  test.each([
    ['classify', 40, (x) => (x < 100 ? 'a' : 'b')],
    ['classify', 3000, (x) => (x < 100 ? 'a' : 'b')],
    ['regress', 40, (x, row) => (x < 100 ? 1e9 : 1e9 + 50) + (row % 3) / 10],
    ['regress', 3000, (x, row) => (x < 100 ? -1e308 : 1e308) / (1 + (row % 3) / 100)],
  ])('cut where the labels change, to %s %i rows', async (task, count, label) => {
    const xs = Array.from({ length: count }, (_, row) => (row % 2) * 110 + ((row * 37) % 90));
    const { trees } = await referenceOf(await train(xs, { trees: 10, labels: xs.map(label), task }));
    const partsLabels = ({ root }) => xs.every((x) => x > root.cut === x >= 100);
    expect(trees.filter(partsLabels).length).toBeGreaterThanOrEqual(count > 100 ? 10 : 6);
  });

  test('learn a rule that holds on new rows', async () => {
    const label = (row) => Number(row[2] + row[5] > 1);
    const [seen, unseen] = [1, 2].map((seed) =>
      rowsOf(randomMatrix(Float64Array, 3000, 9, (random) => random(), seed)),
    );
    const forest = await train(seen, { trees: 25, labels: seen.map(label) });
    const votes = Array.from({ length: 25 }, (_, tree) => new Array(forest.info.leaves[tree]).fill(0));
    for (const [row, code] of rowsOf(await forest.encode(seen)).entries()) {
      for (const [tree, leaf] of code.entries()) votes[tree][leaf] += 2 * label(seen[row]) - 1;
    }
    const predict = (code) =>
      Number(code.reduce((sum, leaf, tree) => sum + Math.sign(votes[tree][leaf]), 0) > 0);
    const right = rowsOf(await forest.encode(unseen)).filter(
      (code, row) => predict(code) === label(unseen[row]),
    );
    expect(right.length / 3000).toBeGreaterThan(0.96);
  });

  test('guess the task from the labels', async () => {
    const methodFor = async (label) =>
      (
        await train(randomBytes(100, 2), {
          trees: 1,
          labels: Array.from({ length: 100 }, (_, row) => label(row)),
        })
      ).info.training.method;
    expect(await methodFor((row) => row % 10)).toBe('classify');
    expect(await methodFor((row) => `${row}`)).toBe('classify');
    expect(await methodFor((row) => row)).toBe('regress');
    expect(await methodFor((row) => (row % 2) / 2)).toBe('regress');
  });
});

describe('training refuses', () => {
  test.each([
    [[], {}, 'BAD_SHAPE', /no rows/],
    [[[]], {}, 'BAD_SHAPE', /no columns/],
    [
      [
        [1, 2],
        [3, Infinity],
      ],
      {},
      'BAD_VALUE',
      /Row 1, column 1: expected a finite number.*Infinity/,
    ],
    [
      { data: BigInt64Array.of(1n, 2n ** 53n + 1n), shape: [2] },
      {},
      'LIMIT',
      /Row 1, column 0.*9007199254740993/,
    ],
    [{ data: new Uint8Array(262_145), shape: [1, 262_145] }, {}, 'LIMIT', /at most 262,144 columns/],
    [[1, 2], { trees: 100_001 }, 'BAD_OPTION', /1 to 100,000 for trees/],
    [[1, 2], { seed: 0.5 }, 'BAD_OPTION', /seed, but got 0.5/],
    [[1, 2], { labels: [1] }, 'BAD_SHAPE', /2 rows, but 1 label/],
    [[1, 2], { labels: [1, Number.NaN] }, 'BAD_VALUE', /Row 1: .*label, but got NaN/],
    [[1, 2], { labels: ['a', 'b'], task: 'regress' }, 'BAD_VALUE', /Row 0: expected a number/],
    [[1, 2], { task: 'regress' }, 'BAD_OPTION', /needs labels/],
  ])('case %#', (rows, options, code, message) => expectError(train(rows, options), code, message));

  test('a forest that cannot fit in memory, and names what shrinks it', () => {
    const rows = { data: new Uint8Array(5e7), shape: [5e7] };
    return expectError(trainRandom(rows, { trees: 100_000 }), 'OUT_OF_MEMORY', /about 40 TB.*rowsPerTree/);
  });
});

test('training reports progress, and can be cancelled', async () => {
  const pool = createPool({ workers: 2 });
  const rows = randomBytes(5000, 8);
  const seen = [];
  // Reports that arrive together count as one, so the work has to outlast a busy main thread.
  await trainRandom(rows, { trees: 1000, pool, onProgress: ({ done }) => seen.push(done) });
  expect(seen.length).toBeGreaterThan(3);
  expect(seen).toEqual([...seen].sort((a, b) => a - b));
  expect(seen.at(-1)).toBe(1000);
  await train(rows, { trees: 70, pool, onProgress: ({ done }) => seen.push(done) });
  expect(seen.at(-1)).toBe(70);

  const controller = new AbortController();
  const cancelled = trainRandom(rows, {
    trees: 5000,
    pool,
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
  await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });
  expect((await train(rows, { trees: 2, pool })).info.trees).toBe(2);
});
