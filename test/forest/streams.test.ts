import { expect, test } from 'vitest';
import { train } from '#src/index.js';
import { quiet, randomBytes, rowsOf } from '../support/helpers.js';

const rows = randomBytes(200, 4);
const forest = await train(rows, { trees: 10 });
const codes = await forest.encode(rows);

async function all(stream) {
  const results = [];
  for await (const result of stream) results.push(result);
  return results;
}

const STREAMS = [
  ['encode', rows],
  ['score', rows],
  ['decode', codes],
  ['rules', codes],
];

test.for(STREAMS)('%sBatches takes an array, or a source that refills one buffer', async ([name, given]) => {
  const batches = rowsOf(given)
    .slice(0, 3)
    .map((row) => [row]);
  async function* refilling() {
    const data = given.data.slice(0, given.shape[1]);
    for (const [row] of batches) {
      data.set(row);
      yield { data, shape: [1, data.length] };
    }
  }
  const expected = await Promise.all(batches.map((batch) => forest[name](batch, quiet)));
  expect(await all(forest[`${name}Batches`](refilling(), quiet))).toEqual(expected);
  expect(await all(forest[`${name}Batches`](batches, quiet))).toEqual(expected);
});

test.for([...STREAMS.map(([name]) => `${name}Batches`), 'evaluate'])(
  '%s can be cancelled while its source has nothing to give',
  async (name) => {
    const controller = new AbortController();
    async function* stalled() {
      controller.abort();
      yield new Promise(() => {});
    }
    const work = forest[name](stalled(), { ...quiet, signal: controller.signal });
    await expect(work.next?.() ?? work).rejects.toMatchObject({ name: 'AbortError' });
  },
);
