/** The limits that the docs promise, at each and just past it. */
import { truncateSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { expect, test, vi } from 'vitest';
import { npyHeader } from '#src/data/formats/npy.js';
import { importForest, load, read, readBatches, train } from '#src/index.js';
import { checkMemory } from '#src/runtime/memory.js';
import { json } from './model/foreign-files.js';
import { expectError, expectSame, rowsOf, scratchFolder } from './support/helpers.js';

const at = scratchFolder();

async function reopened(forest) {
  await forest.save(at('model'));
  return load(at('model'));
}

async function expectExact(rows, trees, method) {
  const forest = await reopened(await train(rows, { trees, method }));
  expectSame(await forest.decode(await forest.encode(rows)), rows);
}

test('one column more is refused in nested arrays and in records', async () => {
  const row = new Array(262_145).fill(1);
  await expectError(train([row]), 'LIMIT', /at most 262,144 columns/);
  await expectError(train([{ ...row }]), 'LIMIT', /at most 262,144 columns/);
});

test('a tree 50,000 deep works', async () => {
  const nodes = 100_001;
  const each = (inner, leaf) =>
    Array.from({ length: nodes }, (_, i) => (i % 2 || i === nodes - 1 ? leaf : inner(i)));
  const tree = {
    left: each((i) => i + 1, -1),
    right: each((i) => i + 2, -1),
    column: each(() => 0, -2),
    threshold: each((i) => i, -2),
    missing_left: each(() => 0, 0),
  };
  const header = { format: 'eforest-scikit-learn', version: 1, columns: 1, trees: 1 };
  writeFileSync(at('deep'), `${json(header)}\n${json(tree)}\n`);
  const forest = await reopened(await importForest(at('deep')));
  const codes = await forest.encode(await forest.decode([[nodes - 1]]));
  expect(rowsOf(codes)).toEqual([[nodes - 1]]);
  expect((await forest.rules(codes))[0].conditions).toHaveLength(1);
});

test('integers work up to ±2^53, and are refused past it', async () => {
  const edge = 2n ** 53n;
  const values = [edge, edge - 1n, 0n, 1n - edge, -edge];
  await expectExact({ data: BigInt64Array.from(values), shape: [5] }, 3, 'random');
  await expectExact({ data: BigInt64Array.from(new Array(5).fill(values).flat()), shape: [25] }, 3);
  const forest = await train([0, 1], { trees: 1 });
  for (const past of [edge + 1n, -edge - 1n]) {
    for (const rows of [[past], { data: BigInt64Array.of(past), shape: [1] }])
      await expectError(forest.encode(rows), 'LIMIT', /Row 0, column 0: .*±2\^53/);
  }
});

test('a file too large for one array is refused whole, and read in batches', async () => {
  const header = npyHeader('uint8', [2 ** 32 + 1]);
  writeFileSync(at('sparse.npy'), header);
  truncateSync(at('sparse.npy'), header.length + 2 ** 32 + 1);
  await expectError(read(at('sparse.npy')), 'LIMIT', /at most 4,294,967,296 values.*in batches/);
  const batches = readBatches(at('sparse.npy'), { batchRows: 10 });
  expect((await batches.next()).value.shape).toEqual([10]);
  await batches.return();
});

test('work is refused only if it cannot fit, however little is called free', ({ onTestFinished }) => {
  vi.spyOn(os, 'freemem').mockReturnValue(2 ** 20);
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  expect(() => checkMemory(2 ** 27, 'It')).not.toThrow();
  expect(() => checkMemory(os.totalmem(), 'It')).toThrow(/there is room for only/);
});
