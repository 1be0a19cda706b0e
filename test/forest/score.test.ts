import { describe, expect, test } from 'vitest';
import { seededRandom } from '#src/data/rows/drawings.js';
import { createPool, load, train } from '#src/index.js';
import { expectError, quiet, randomBytes, scratchFolder, warningsOf } from '../support/helpers.js';

const path = scratchFolder()('model.eforest');

/** Weight follows height, and the plan follows the age. */
function people(count, seed) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () => {
    const [height, age] = [150 + 25 * (random() + random()), 18 + Math.floor(60 * random())];
    const city = ['Oslo', 'Lima', 'Pune'][Math.floor(3 * random())];
    return { height, weight: height - 100 + 4 * random(), age, plan: age > 50 ? 'senior' : 'basic', city };
  });
}

const usual = { height: 175, weight: 77, age: 35, plan: 'basic', city: 'Oslo' };

describe('a model of ordinary rows', async () => {
  await (await train(people(3000, 1), { trees: 5 })).save(path);
  const forest = await load(path);

  test('spreads new ordinary rows evenly over the percentiles', async () => {
    const { percentiles } = await forest.score(people(2000, 2));
    for (const bound of [25, 50, 90, 99]) {
      expect(
        Math.abs(percentiles.filter((percentile) => percentile < bound).length / 20 - bound),
      ).toBeLessThan(4);
    }
  });

  test.each([
    ['age', -1_000_000, expect.toSatisfy((age) => age >= 18 && age <= 50)],
    ['weight', 1e300, expect.closeTo(77, -1)],
    ['plan', 'gold', 'basic'],
    ['height', null, expect.closeTo(175, -1)],
  ])('finds %s = %s, and says what it expected', async (column, seen, expected) => {
    const { percentiles, blame, scores } = await forest.score([usual, { ...usual, [column]: seen }], quiet);
    expect(percentiles).toEqual([expect.toSatisfy((percentile) => percentile < 50), 100]);
    expect(Number.isFinite(scores[1])).toBe(true);
    expect(blame[1][0]).toEqual({ column, seen, expected });
  });

  test('finds values that are each ordinary, but not together', async () => {
    const { percentiles, blame } = await forest.score([{ ...usual, height: 190, weight: 62 }]);
    expect(percentiles[0]).toBeGreaterThan(90);
    expect(
      blame[0]
        .slice(0, 2)
        .map(({ column }) => column)
        .sort(),
    ).toEqual(['height', 'weight']);
  });

  test('gives the same scores on any number of workers, and none for no rows', async () => {
    const rows = people(2500, 3);
    expect(await forest.score(rows, { pool: createPool({ workers: 7 }) })).toEqual(await forest.score(rows));
    expect(await forest.score([])).toMatchObject({ scores: [], percentiles: [], blame: [] });
  });
});

test.each([{}, { target: 'plan' }, { maxDepth: 1 }])(
  'faults in the training rows themselves come first, with %j',
  async (options) => {
    const rows = people(2000, 1);
    [rows[10].age, rows[20].city, rows[30].height] = [-1_000_000, 'Olso', null];
    const { percentiles, blame } = await (await train(rows, { trees: 5, ...options })).score(rows);
    expect([10, 20, 30].map((row) => [percentiles[row] > 99, blame[row][0].column])).toEqual([
      [true, 'age'],
      [true, 'city'],
      [true, 'height'],
    ]);
  },
);

test('a matrix is scored too, and a model of few rows says that it cannot score well', async () => {
  const forest = await train(randomBytes(20, 3), { trees: 1 });
  expect(await warningsOf((options) => forest.score(randomBytes(20, 3), options))).toMatchObject([
    { code: 'WEAK_SCORE' },
  ]);
  expect((await forest.score([[9, 1e6, 9]], quiet)).blame[0][0]).toMatchObject({
    column: 'column2',
    seen: 1e6,
  });
  await expectError(forest.score([[1, Infinity, 1]], quiet), 'BAD_VALUE', /Row 0, column 1/);
});
