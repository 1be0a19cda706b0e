import { describe, expect, test } from 'vitest';
import { seededRandom } from '#src/data/rows/drawings.js';
import { createPool, load, train } from '#src/index.js';
import { expectError, quiet, randomBytes, scratchFolder, warningsOf } from '../support/helpers.js';
import { people } from '../support/people.js';

const path = scratchFolder()('model.eforest');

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
    expect(blame[1]).toEqual([{ column, seen, expected }]);
  });

  test('finds values that are each ordinary, but not together', async () => {
    const { percentiles, blame } = await forest.score([{ ...usual, height: 190, weight: 62 }]);
    expect(percentiles[0]).toBeGreaterThan(99);
    expect(
      blame[0]
        .slice(0, 2)
        .map(({ column }) => column)
        .sort(),
    ).toEqual(['height', 'weight']);
  });

  test('blames a label that its row contradicts, and gives the one that would fit', async () => {
    const { percentiles, blame } = await forest.score([{ ...usual, age: 30, plan: 'senior' }]);
    expect(percentiles[0]).toBeGreaterThan(99);
    expect(blame[0][0]).toEqual({ column: 'plan', seen: 'senior', expected: 'basic' });
  });

  test('scores its own training rows as it scores new ones', async () => {
    const { percentiles } = await forest.score(people(3000, 1));
    expect(percentiles.filter((percentile) => percentile > 90).length).toBeCloseTo(300, -1);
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

const shareAbove = ({ percentiles }, bound) =>
  percentiles.filter((percentile) => percentile > bound).length / percentiles.length;

test('a value just past a hard edge is found, and one a little past a thinning tail is not', async () => {
  const random = seededRandom(4);
  const rows = people(5000, 1).map((row) => ({ ...row, price: Math.round(326 - 4000 * Math.log(random())) }));
  const forest = await train(rows, { trees: 1 });
  const { percentiles, blame } = await forest.score(
    people(100, 2).map((row) => ({ ...row, price: -500 })),
    quiet,
  );
  expect(Math.min(...percentiles)).toBeGreaterThan(99);
  expect(new Set(blame.map(([{ column }]) => column))).toEqual(new Set(['price']));
  expect((await forest.score([{ ...usual, price: 320 }], quiet)).percentiles[0]).toBeLessThan(90);
});

test('an impossible cell is blamed before those that it misleads, in a sorted column too', async () => {
  const forest = await train(
    people(2000, 1).sort((a, b) => a.height - b.height),
    { trees: 1 },
  );
  const faults = [{ height: 260 }, { height: 400 }, { height: 100 }, { weight: 160 }];
  const { blame } = await forest.score(
    faults.map((fault) => ({ ...usual, ...fault })),
    quiet,
  );
  expect(blame.map(([first]) => first.column)).toEqual(['height', 'height', 'height', 'weight']);
});

describe('time passing', () => {
  const [DAY, START] = [86_400_000, Date.UTC(2024, 2, 1)];
  const stamp = (ms) => new Date(ms).toISOString().replace(/\.\d+/, '');
  const CLOCKS = {
    'a timestamp': (i, later) => stamp(START + ((i * 7919) % 2000) * 1_300_000 + later * 63 * DAY),
    'a date': (i, later) => stamp(START + ((i % 30) + later * 63) * DAY).slice(0, 10),
    'a running number': (i, later) => 50_000 + 3 * i + later * 13_000,
    'a running number out of order': (i, later) => ((i * 7919) % 2000) + later * 4000,
    'milliseconds as a number': (i, later) => START + ((i * 7919) % 2000) * 1_300_001 + later * 63 * DAY,
    'seconds as a number': (i, later) => 1.7e9 + 1300.5 * i + later * 63 * 86_400,
  };

  test.each(Object.entries(CLOCKS))('is no anomaly with %s', async (_, clock) => {
    const rowsAt = (later) => people(2000, 1).map((row, i) => ({ ...row, when: clock(i, later) }));
    const forest = await train(rowsAt(0), { trees: 1, ...quiet });
    expect(shareAbove(await forest.score(rowsAt(1), quiet), 99)).toBeCloseTo(0.01, 2);
    expect(await warningsOf((options) => forest.score(rowsAt(1), options))).toEqual([]);
  });

  test.each(['1970-01-01', '2044-03-01'])('leaves %s odd', async (when) => {
    const rows = people(500, 1).map((row, i) => ({ ...row, when: CLOCKS['a date'](i, 0) }));
    const { percentiles, blame } = await (await train(rows, { trees: 1 })).score([{ ...usual, when }]);
    expect([percentiles[0], blame[0][0].column]).toEqual([100, 'when']);
  });
});

test('sample bounds the rows that are learnt from, and with 0 a model neither scores nor fills', async () => {
  const rows = people(500, 1);
  const few = await train(rows, { trees: 1, sample: 40 });
  expect(few.info).toMatchObject({ learntRows: 40, keptRows: 0, fills: true });
  expect((await train(rows, { trees: 1 })).info.learntRows).toBe(500);
  expect(await warningsOf((options) => few.score(rows, options))).toMatchObject([
    { code: 'WEAK_SCORE', message: expect.stringMatching(/learnt from only 40 rows.*sample of 100/) },
  ]);
  const none = await train(rows, { trees: 1, sample: 0 });
  expect(none.info).toMatchObject({ learntRows: 0, fills: false, fingerprint: few.info.fingerprint });
  for (const work of [none.score(rows), none.fill(rows)])
    await expectError(work, 'NO_FEATURE', /sample of 0.*Train it again/);
  for (const sample of [-1, 2 ** 40]) await expectError(train(rows, { sample }), 'BAD_OPTION', /sample/);
});
