/** What only the default trees promise. properties.test.ts holds them to the naive forest on random cases. */
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { drawShapes, seededRandom } from '#src/data/rows/drawings.js';
import { createPool, load, train } from '#src/index.js';
import { instructionSets } from '#src/runtime/addon.js';
import { descend, readModel } from '../formats/reader.js';
import {
  expectError,
  expectSame,
  quiet,
  randomBytes,
  randomMatrix,
  rowsOf,
  scratchFolder,
  warningsOf,
} from '../support/helpers.js';
import { people } from '../support/people.js';
import { holds, ReferenceForest } from '../support/reference.js';

const path = scratchFolder()('model.eforest');
const VALUES = ['mean', 'median', 'midpoint', 'min', 'max'];

const roundTrip = async (forest, rows, options) => forest.decode(await forest.encode(rows, quiet), options);
const floats = (rows, columns, seed) => randomMatrix(Float32Array, rows, columns, (random) => random(), seed);

async function storedOf(forest) {
  await forest.save(path);
  return readModel(readFileSync(path));
}

describe('every label comes back', () => {
  test.for([
    [[2], 1],
    [[5000], 1],
    [[3000, 2000, 700, 40, 3], 5],
    [[3000, 2000, 700, 40, 3], 500],
  ])('among %j, in %i trees', async ([counts, trees]) => {
    const labelsOf = (row) => counts.map((count, c) => [`label${c}`, `l${(row * 7919) % count}`]);
    const rows = Array.from({ length: 2.2 * counts[0] }, (_, row) => Object.fromEntries(labelsOf(row)));
    const withNumbers = rows.map((row, i) => ({ ...row, size: i / 7, mass: i % 900 }));
    const types = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, 'category']));
    const forest = await train(withNumbers, { trees, types, sample: 0, ...quiet });
    const back = (await roundTrip(forest, withNumbers)).records().map(({ size, mass, ...labels }) => labels);
    expect(JSON.stringify(back)).toBe(JSON.stringify(rows));
  });

  test.for([15, 16, 17, 255, 256])('among %i, with holes', async (count) => {
    const rows = Array.from({ length: 3 * (count + 1) }, (_, row) => ({
      label: row % (count + 1) === count ? null : `l${row % (count + 1)}`,
      size: row / 7,
    }));
    for (const trees of [undefined, 1, 2]) {
      const forest = await train(rows, { trees, types: { label: 'category' }, sample: 0, ...quiet });
      const back = (await roundTrip(forest, rows)).records();
      expect(back.map(({ label }) => label)).toEqual(rows.map(({ label }) => label));
    }
  });

  test('or training warns that the code is too short', async () => {
    const random = seededRandom(1);
    const labelled = (name) => [name, `l${Math.floor(50 * random())}`];
    const rows = Array.from({ length: 600 }, () => Object.fromEntries([...'abcdefgh'].map(labelled)));
    const warningsWith = (trees) => warningsOf((options) => train(rows, { trees, sample: 0, ...options }));
    expect(await warningsWith(1)).toMatchObject([
      {
        code: 'SHORT_CODE',
        column: expect.stringMatching(/^[a-h]$/),
        message: expect.stringMatching(/more trees/),
      },
    ]);
    expect(await warningsWith(undefined)).toEqual([]);
  });
});

describe('where training had no holes', () => {
  const dated = (count, seed) =>
    people(count, seed).map((row, i) => ({
      ...row,
      member: i % 3 === 0,
      day: `2024-02-${10 + (i % 19)}`,
      shelf: 7,
    }));

  test.for([['auto', true], ...VALUES.map((value) => [value, false])])(
    "a table's holes and unseen labels come back as holes with %s",
    async ([value, refine]) => {
      const forest = await train(dated(300, 1), { trees: 12, refine, sample: 0 });
      const [row] = dated(1, 2);
      const names = Object.keys(row);
      const holed = [...names.map((name) => ({ ...row, [name]: null })), { ...row, city: 'Quito' }, row];
      const back = (await roundTrip(forest, holed, { value })).records();
      expect(back.map((cells) => names.filter((name) => cells[name] === null))).toEqual([
        ...names.map((name) => [name]),
        ['city'],
        [],
      ]);
    },
  );

  test('the warnings and the rule say so', async () => {
    const forest = await train(people(300, 1), { sample: 0 });
    const rows = [{ ...people(1, 2)[0], age: null, city: 'Quito' }];
    expect(await warningsOf((options) => forest.encode(rows, options))).toMatchObject([
      { code: 'NEW_MISSING', column: 'age', reason: expect.stringContaining('come back as missing') },
      { code: 'UNSEEN_CATEGORY', column: 'city', reason: expect.stringContaining('come back as missing') },
    ]);
    const [{ text }] = await forest.rules(await forest.encode(rows, quiet));
    expect(text).toMatch(/age is missing and .* and \(city is missing or unseen\)$/);
  });

  test.for([
    [40, 'come back as missing'],
    [39, "encode as the column's lowest value"],
  ])('the holes of 40 floats in %i trees %s', async ([trees, fate]) => {
    const forest = await train(floats(200, 40, 1), { trees, sample: 0 });
    const diagonalOf = (cell) => rowsOf(floats(40, 40, 2)).map((row, c) => row.with(c, cell));
    const holed = diagonalOf(Number.NaN);
    expect(await warningsOf((options) => forest.encode(holed, options))).toMatchObject([
      { code: 'NEW_MISSING', reason: expect.stringContaining(fate) },
    ]);
    const holesOf = (rows) => rows.map((row) => row.map(Number.isNaN));
    if (trees === 40) expect(holesOf(rowsOf(await roundTrip(forest, holed)))).toEqual(holesOf(holed));
    else expectSame(await forest.encode(holed, quiet), await forest.encode(diagonalOf(-1), quiet));
  });
});

describe('no row shapes the model', () => {
  const staff = (count, seed) => {
    const random = seededRandom(seed);
    return Array.from({ length: count }, () => ({
      salary: Math.round(3e6 + 9e6 * random() ** 3) / 100,
      bonus: Math.round(20_000 * random() ** 2),
      share: random(),
      age: 20 + Math.floor(45 * random()),
    }));
  };

  test.for([
    ['a table', staff(600, 1), 5],
    ['drawings', drawShapes(200, 0), 5],
    [
      'floats with holes and outliers',
      randomMatrix(Float64Array, 300, 9, (random) => (random() < 0.3 ? Number.NaN : random() ** -9)),
      5,
    ],
    ['nine rows', staff(9, 1), 5],
    ['three rows, which is all there are', staff(3, 1), 3],
  ])('no tally is of fewer than five values: %s', async ([, rows, least]) => {
    const { columns } = await storedOf(await train(rows, { sample: 0 }));
    const counts = columns.flatMap(({ tallies }) => tallies.map((tally) => tally.rows));
    expect(Math.min(...counts)).toBeGreaterThanOrEqual(least);
  });

  async function exactShares(options, column) {
    const forest = await train(staff(600, 1), { ...options, sample: 0 });
    const shareOf = async (rows) =>
      (await roundTrip(forest, rows)).records().filter((back, i) => back[column] === rows[i][column]).length /
      rows.length;
    return { members: await shareOf(staff(600, 1)), strangers: await shareOf(staff(600, 2)) };
  }

  test.for([5, 50, 500])(
    'in %i trees, a value comes back exactly no more often for training rows',
    async (trees) => {
      for (const column of ['salary', 'bonus', 'share']) {
        const { members, strangers } = await exactShares({ trees }, column);
        // The least and the greatest value are stored, and chance moves a share by some points.
        const chance = 3 * Math.sqrt((2 * strangers * (1 - strangers)) / 600);
        expect(members, column).toBeLessThanOrEqual(strangers + chance + 2 / 600);
      }
    },
  );

  test('which random trees do not promise', async () => {
    const { members, strangers } = await exactShares({ method: 'random' }, 'salary');
    expect(members - strangers).toBeGreaterThan(0.5);
  });

  test('which cells share a row makes no difference', async () => {
    const rows = staff(300, 1);
    const mixed = rows.map((row, i) => ({ ...row, salary: rows[(i * 7) % 300].salary }));
    const fileOf = async (given) => {
      await (await train(given, { trees: 20, sample: 0 })).save(path);
      return readFileSync(path);
    };
    expect((await fileOf(mixed)).equals(await fileOf(rows))).toBe(true);
  });
});

const withConstants = (rows, seed) =>
  randomMatrix(Int16Array, rows, 6, (random, column) => (column % 2 ? 7 : random() * 3000), seed);

describe.for([
  ['two columns, which come many times in a tree', floats(500, 2, 1), floats(130, 2, 2)],
  ['constant columns', withConstants(300, 1), withConstants(130, 2)],
  ['nothing but constants', new Array(9).fill([3, 4]), rowsOf(randomBytes(130, 2))],
  ['one column', randomBytes(300, 1), randomBytes(130, 1, 2)],
  ['one row', randomBytes(1, 5), randomBytes(130, 5, 2)],
  ['drawings', drawShapes(300, 0), drawShapes(130, 1)],
])('a forest on %s', async ([, seen, others]) => {
  const unseen = Array.isArray(others) ? others : rowsOf(others);
  const forest = await train(seen, { trees: 37, sample: 0 });
  await forest.save(path);
  const [reference, file] = [new ReferenceForest(path), readFileSync(path)];
  const codes = unseen.map((row) => reference.encode(row));

  test.for(VALUES)("decodes with %s to a point of the reference's box", async (value) => {
    const some = codes.slice(0, 8);
    for (const [row, cells] of rowsOf(await forest.decode(some, { value })).entries()) {
      const box = reference.box(some[row]);
      expect(cells.filter((cell, column) => !holds(box[column], cell))).toEqual([]);
    }
  });

  test("has the reference's paths in its rules", async () => {
    const [{ paths }] = await forest.rules(codes.slice(0, 1), { paths: true });
    const columnsOf = (tree) =>
      reference.path(tree, codes[0][tree]).map(([{ column }]) => `column${column + 1}`);
    expect(paths.map(({ leaf, conditions }) => [leaf, conditions.map(({ column }) => column)])).toEqual(
      codes[0].map((leaf, tree) => [leaf, columnsOf(tree)]),
    );
  });

  test('gives the same bytes on any workers and instruction set, in batches of any size', async () => {
    const decoded = rowsOf(await forest.decode(codes));
    for (const [i, isa] of instructionSets().entries()) {
      const pool = createPool({ isa, workers: 1 + 2 * i });
      await (await train(seen, { trees: 37, sample: 0, pool })).save(path);
      expect(readFileSync(path).equals(file)).toBe(true);
      const loaded = await load(path, { pool });
      for (const count of [1, 3, 4, 33, 129]) {
        const last = (rows) => rows.slice(-count);
        expect(rowsOf(await loaded.encode(last(unseen), quiet)).join(';')).toBe(last(codes).join(';'));
        expect(rowsOf(await loaded.decode(last(codes))).join(';')).toBe(last(decoded).join(';'));
      }
      await pool.close();
    }
  });
});

test('a column comes in two searches of one tree', async () => {
  const [{ records }] = (await storedOf(await train(floats(500, 2, 1), { trees: 37 }))).trees;
  const highWords = Array.from({ length: records.length / 8 }, (_, level) =>
    records.readUInt32LE(8 * level + 4),
  );
  const searched = highWords.filter((word) => (word & 0x1000) === 0).map((word) => word >>> 13);
  expect(searched.length).toBeGreaterThan(new Set(searched).size);
});

describe('a number that lies between two leaves', async () => {
  const images = drawShapes(200, 0);
  const forest = await train(images, { trees: 40, sample: 0 });
  const tree = (await storedOf(forest)).trees[35];
  const numbers = Array.from({ length: tree.leaves }, (_, number) => number);
  const gap = numbers.find((number) => descend(tree, (_, middle) => number >= middle) !== number);
  const codes = rowsOf(await forest.encode(images));
  const endingWrong = (count) => [...codes.slice(0, count - 1), codes[count].with(35, gap)];

  test.for([1, 3, 4, 33, 129])('is refused in the last of %i rows', async (count) => {
    const message = `^Row ${count - 1}: for tree 35, .* but got ${gap}\\..*repair: true`;
    const asWords = { data: Uint16Array.from(endingWrong(count).flat()), shape: [count, 40] };
    await expectError(forest.decode(asWords), 'BAD_LEAF', new RegExp(message));
    await expectError(forest.decode(endingWrong(count)), 'BAD_LEAF', new RegExp(message));
    await expectError(forest.rules(asWords, { paths: true }), 'BAD_LEAF', new RegExp(message));
  });

  test('is set aside by repair', async () => {
    const mended = await forest.decode(endingWrong(1), { repair: true });
    expect(mended.repairs).toEqual([{ row: 0, trees: [35], beyondRepair: false }]);
    expectSame(mended, await forest.decode([codes[1].with(35, null)]));
  });
});

test.for([
  ['whole numbers', Int32Array, (random) => 100_000 * random()],
  ['floats with few digits to spare', Float32Array, (random) => 1 + random() / 100],
])('%s whose merged means lie beside cuts decode into their boxes', async ([, Type, cell]) => {
  const forest = await train(randomMatrix(Type, 3000, 1, cell, 1), { sample: 0 });
  const codes = await forest.encode(randomMatrix(Type, 4000, 1, cell, 2), quiet);
  for (const value of ['mean', 'median'])
    expectSame(await forest.encode(await forest.decode(codes, { value }), quiet), codes);
});
