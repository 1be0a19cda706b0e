/** The widest rows and the largest forests that the docs promise. */
import { expect, test } from 'vitest';
import { load, train } from '#src/index.js';
import { expectSame, randomBytes, scratchFolder } from './support/helpers.js';

const at = scratchFolder();

async function expectExact(rows, trees, method) {
  await (await train(rows, { trees, method })).save(at('model'));
  const forest = await load(at('model'));
  expect(forest.info.trees).toBe(trees);
  expectSame(await forest.decode(await forest.encode(rows)), rows);
}

test.for(['oblivious', 'random'])('262,144 columns work in %s trees, to the last one', async (method) => {
  const rows = { data: new Uint8Array(2 * 262_144), shape: [2, 262_144] };
  rows.data.fill(9, -1);
  await expectExact(rows, 2, method);
});

test.for(['oblivious', 'random'])('100,000 %s trees work', (method) =>
  expectExact(randomBytes(3, 2), 100_000, method),
);
