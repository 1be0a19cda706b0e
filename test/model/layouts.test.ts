import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '#src/data/rows/drawings.js';
import { createPool, load, train } from '#src/index.js';
import { instructionSets } from '#src/runtime/addon.js';
import { GOLDEN } from '../formats/golden.js';
import { readModel } from '../formats/reader.js';
import { forge, takeApart } from '../fuzz/forge.js';
import { boxesOf } from '../support/boxes.js';
import { expectError, quiet, randomBytes, randomMatrix, rowsOf, scratchFolder } from '../support/helpers.js';
import { ReferenceForest, readSections } from '../support/reference.js';

const at = scratchFolder();
const path = at('model.eforest');
const pools = instructionSets().map((isa) => createPool({ workers: 1, isa }));
const golden = (name, version) => GOLDEN.find((each) => each.name === name && each.version === version);

async function storedTrees(rows, options) {
  await (await train(rows, { ...options, sample: 0, method: 'random', ...quiet })).save(path);
  return readModel(readFileSync(path)).trees;
}

/** Few rows take the plain path through a tree, and many cross its top. */
async function expectReferenceResults(rowsFor, sizes = [3, 300]) {
  const reference = new ReferenceForest(path);
  const random = seededRandom(3);
  for (const rows of sizes.map(rowsFor)) {
    const codes = rowsOf(rows).map((row) => reference.encode(row));
    const damaged = codes.map((code) => code.map((leaf) => (random() < 1 / 3 ? null : leaf)));
    const sidesOf = ({ above, atMost }) => [above ? above.bin + 1 : 0, atMost ? atMost.bin : Infinity];
    const boxes = damaged.map((code) => reference.box(code).map(sidesOf));
    for (const pool of pools) {
      expect(rowsOf(await (await load(path, { pool })).encode(rows, quiet)).join(';')).toBe(codes.join(';'));
      expect((await boxesOf(path, damaged, pool)).join(';')).toBe(boxes.join(';'));
    }
  }
}

describe('every instruction set agrees with the reference', () => {
  /** Integers of a wide range need cuts of 16 bits, and the count of columns takes more bits. */
  const integers = (columns) => (rows) =>
    randomMatrix(Uint16Array, rows, columns, (random, column) => (column < 3 ? random() * 65_000 : 0), rows);

  test('on narrow trees with long nodes, where columns come many times on a path', async () => {
    const trees = await storedTrees(integers(200)(5000), { trees: 5 });
    expect(trees.every(({ longNodes }) => longNodes > 10)).toBe(true);
    await expectReferenceResults(integers(200), [3, 300, 2100]);
  });

  test('on trees whose tests leave too few bits to be narrow', async () => {
    const trees = await storedTrees(integers(300)(2000), { trees: 5 });
    expect(trees.some(({ isNarrow }) => isNarrow)).toBe(false);
    await expectReferenceResults(integers(300));
  });

  test('on a forest with trees of both layouts', async () => {
    const skewed = (rows) => randomMatrix(Float64Array, rows, 2, (random) => random() ** 30, rows);
    const trees = await storedTrees(skewed(12), { trees: 70, maxDepth: 2 });
    expect(new Set(trees.map(({ isNarrow }) => isNarrow)).size).toBe(2);
    await expectReferenceResults(skewed);
  });

  test('on chains that are thousands deep', async () => {
    const COLUMNS = 2500;
    const oneHot = (rows) =>
      randomMatrix(Uint8Array, rows, COLUMNS, (_, column, row) => column === (row * 7) % COLUMNS);
    const trees = await storedTrees(oneHot(COLUMNS), { trees: 2 });
    expect(trees).toMatchObject(Array(2).fill({ leaves: COLUMNS, isNarrow: true }));
    await expectReferenceResults(oneHot, [3, 260]);
  });
});

describe('sizes', () => {
  test('a leaf of an image model takes little over 4 bytes', async () => {
    for (const { bytes, leaves } of await storedTrees(randomBytes(6000, 3072), { trees: 2 }))
      expect(bytes / leaves).toBeLessThan(4.05);
  });

  test('so does one of a model of many floats', async () => {
    const embeddings = randomMatrix(Float32Array, 3000, 768, (random) => random());
    for (const { bytes, leaves } of await storedTrees(embeddings, { trees: 2 }))
      expect(bytes / leaves).toBeLessThan(4.05);
  });

  test('a model of version 1 is held as one of version 2 is', async () => {
    const [first, second] = await Promise.all(
      [1, 2].map((version) => {
        writeFileSync(at(`${version}`), golden('supervised', version).bytes);
        return load(at(`${version}`));
      }),
    );
    expect(first.info).toEqual(second.info);
    await first.save(path);
    expect(readModel(readFileSync(path)).trees.every(({ isNarrow }) => isNarrow)).toBe(true);
  });

  test.for(['oblivious', 'random'])(
    'a few wide rows give a file of %s trees in proportion to them',
    async (method) => {
      const rows = randomMatrix(Float32Array, 20, 100_000, (random) => random());
      await (await train(rows, { trees: 5, method, sample: 0, ...quiet })).save(path);
      expect(statSync(path).size).toBeLessThan(8 * rows.data.byteLength);
    },
  );

  test('a few wide rows give predictors in proportion to them', async () => {
    const rows = randomMatrix(Float32Array, 40, 2000, (random) => random());
    await (await train(rows, { trees: 5, ...quiet })).save(path);
    expect(statSync(path).size).toBeLessThan(14 * rows.data.byteLength);
  });
});

test('a damaged model of version 1 loses only the tree that was hit', async () => {
  const { bytes, info, rows, codes } = golden('supervised', 1);
  const { treesStart } = readSections(bytes);
  const second = treesStart + 8 * (info.leaves[0] - 1);
  writeFileSync(path, Buffer.from(bytes).fill(0xa5, second, second + 8));
  const salvaged = await load(path, { salvage: true, ...quiet });
  expect(rowsOf(await salvaged.encode(rows, quiet))).toEqual(codes.map((code) => code.with(1, info.lost)));
});

describe('a narrow tree with right checksums is still refused', () => {
  const parts = takeApart(golden('long', 2).bytes);
  const original = new Uint32Array(parts.nodes.buffer);
  const long = original.findIndex((word, i) => i > 0 && word >>> 24 === 0);

  test.for([
    ['with the format of other columns', 0, original[0] - (1 << 16)],
    ['with a column that does not exist', long, original[long] | (255 << 16)],
    ['with all leaves on one side', long + 1, 700],
    ['with a right child one word off', long + 2, original[long + 2] + 1],
    ['with a right child that is the node itself', long + 2, 0],
    ['with a right child past its end', long + 2, 2 ** 32 - 1],
  ])('%s', async ([, place, word]) => {
    writeFileSync(path, forge({ ...parts, nodes: original.with(place, word) }));
    await expectError(load(path), 'BAD_MODEL', /tree 0 is malformed/);
  });
});
