import { describe, expect, test } from 'vitest';
import { drawShapes } from '#src/data/rows/drawings.js';
import { createPool, train } from '#src/index.js';
import { expectError, expectSame, quiet, randomBytes, rowsOf, warningsOf } from '../support/helpers.js';

describe('picking from a box that every tree left open', () => {
  const fiveTimes = ({ data, shape }) => ({
    data: data.constructor.from(new Array(5).fill([...data]).flat()),
    shape: [5 * shape[0]],
  });

  /** The default tallies only values that five rows have, and then picks as random trees do. */
  async function pick(values, value, Type = Float64Array) {
    const rows = { data: Type.from(values, (cell) => cell ?? Number.NaN), shape: [values.length] };
    const forests = [
      await train(rows, { trees: 1, method: 'random' }),
      await train(fiveTimes(rows), { trees: 1 }),
    ];
    return Promise.all(forests.map(async (forest) => (await forest.decode([[null]], { value })).data[0]));
  }

  test.each([
    ['mean', 22, 22.75],
    ['auto', 22, 22.75],
    ['median', 10, 10.25],
    ['midpoint', 35, 35.25],
    ['min', 4, 4.5],
    ['max', 66, 66],
  ])('%s', async (value, ofBytes, ofFloats) => {
    expect(await pick([4, 8, 12, 66], value, Uint8Array)).toEqual([ofBytes, ofBytes]);
    expect(await pick([4.5, 6.25, 14.25, 66], value)).toEqual([ofFloats, ofFloats]);
  });

  test('gives missing only where it was the more frequent', async () => {
    expect(await pick([null, null, 3], 'mean')).toEqual([Number.NaN, Number.NaN]);
    expect(await pick([null, 3], 'mean')).toEqual([3, 3]);
  });

  test('takes the mean of huge values without overflow', async () => {
    for (const mean of await pick([1.7e308, 1.6e308, 1.5e308], 'mean'))
      expect(mean / 1.6e308).toBeCloseTo(1, 12);
  });
});

test('a mean is not drowned by an outlier outside its interval', async () => {
  const rows = new Array(30).fill([-1e30, 0.25, 0.5, 1.5]).flat();
  const forest = await train(rows, { trees: 1, labels: rows.map((value) => value < 0) });
  expect(forest.info.leaves).toEqual([2]);
  expect((await forest.decode([[1]])).data[0]).toBe(0.75);
});

test('the code type is the smallest whose greatest value is no leaf', async () => {
  const codeTypeFor = async (rows) =>
    (await train([...Array(rows).keys()], { trees: 1, method: 'random' })).info.codeType;
  expect(await Promise.all([255, 256, 65_535, 65_536].map(codeTypeFor))).toEqual([
    'uint8',
    'uint16',
    'uint16',
    'uint32',
  ]);
});

describe.for([
  ['oblivious', 65_536, 'one of the numbers below 65,535'],
  ['random', 300, 'a leaf from 0 to 299'],
])('%s trees on bytes', async ([method, tooGreat, leavesInWords]) => {
  const images = drawShapes(300, 0);
  const forest = await train(images, { trees: 100, method, sample: 0 });
  const codes = rowsOf(await forest.encode(images));
  const edited = (rows, row, column, value) => rows.with(row, rows[row].with(column, value));

  test('reads every spelling of a lost entry alike', async () => {
    const [expected, ...others] = await Promise.all(
      [65_535, -1, Number.NaN, null].map((lost) => forest.decode(codes.map((code) => code.with(3, lost)))),
    );
    for (const other of others) expectSame(other, expected);
  });

  test('gives an empty result for an empty batch', async () => {
    expect(await forest.encode([])).toEqual({
      data: new Uint16Array(0),
      shape: [0, 100],
      fingerprint: forest.info.fingerprint,
    });
    expect(await forest.decode([])).toEqual({ data: new Uint8Array(0), shape: [0, 28, 28] });
    expect(await forest.evaluate([])).toMatchObject({ rows: 0, mse: null, distortion: null });
  });

  test.each([
    [[[1, 2, 3]], 'BAD_SHAPE', /Expected 28 × 28 values in each row, but got 3 values/],
    [new Array(784).fill(0), 'BAD_SHAPE', /put it in a batch of one/],
    [{ data: new Uint8Array(784), shape: [1, 14, 56] }, 'BAD_SHAPE', /but got 14 × 56 values/],
    [{ data: new Uint8Array(783), shape: [1, 784] }, 'BAD_SHAPE', /takes 784 values, but the data has 783/],
    [[new Array(784).fill(0), [1]], 'BAD_SHAPE', /Row 1: .*ragged.*has 1 value in place of 784/],
    [
      [new Array(784).fill(0).with(5, '7')],
      'BAD_VALUE',
      /Row 0, column 5: expected a number or null, but got "7"/,
    ],
    [new Uint8Array(784), 'BAD_SHAPE', /a typed array without its shape/],
  ])('refuses wrong rows, case %#', (rows, code, message) => expectError(forest.encode(rows), code, message));

  describe.each([1, 7])('on %i workers, names the place of', (workers) => {
    const pool = createPool({ workers });

    test('an infinity', () =>
      expectError(
        forest.encode(edited(rowsOf(images), 290, 9, -Infinity), { pool }),
        'BAD_VALUE',
        /Row 290, column 9: .* -Infinity/,
      ));

    test.each([tooGreat, 1.5, -2, 1e20, Infinity])('the leaf %d', (leaf) =>
      expectError(
        forest.decode(edited(codes, 280, 70, leaf), { pool }),
        'BAD_LEAF',
        `Row 280: for tree 70, expected ${leavesInWords}`,
      ),
    );

    test('a contradiction', () => {
      const mixed = codes.with(250, [...codes[250].slice(0, 50), ...codes[0].slice(50)]);
      return expectError(
        forest.decode(mixed, { pool }),
        'CONTRADICTION',
        /Row 250, column \d+.*another model's/,
      );
    });
  });

  test('counts rows from the start of a stream', async () => {
    async function* batches() {
      yield codes;
      yield edited(codes, 2, 0, tooGreat);
    }
    const drain = async () => {
      for await (const _ of forest.decodeBatches(batches()));
    };
    await expectError(drain(), 'BAD_LEAF', /Row 302: for tree 0/);
  });

  test('refuses wrong options and codes of another width or model', async () => {
    await expectError(forest.decode(codes, { value: 'mode' }), 'BAD_OPTION', /auto, mean, .* but got "mode"/);
    await expectError(forest.decode([[1, 2]]), 'BAD_SHAPE', /100 values in each code, but got 2/);
    await expectError(forest.decode(codes, { fingerprint: 'abc' }), 'WRONG_MODEL', /"abc"/);
  });

  test('warns of pixels scaled to 0–1, of new missing values and of another range', async () => {
    const warningsFor = (cell) =>
      warningsOf((options) =>
        forest.encode({ ...images, data: Float32Array.from(images.data, cell) }, options),
      );
    expect(await warningsFor((byte) => byte)).toEqual([]);
    expect(await warningsFor((byte) => byte / 255)).toMatchObject([
      { code: 'SCALED_INPUT', message: expect.stringContaining('255') },
    ]);
    expect(await warningsFor((byte) => byte - 1000)).toMatchObject([{ code: 'OUT_OF_RANGE' }]);
    expect(await warningsFor((byte, at) => (at === 790 ? Number.NaN : byte))).toMatchObject([
      { code: 'NEW_MISSING', row: 1, column: 6, reason: expect.stringMatching(/^1 value is missing/) },
    ]);
  });
});

test('evaluate agrees with the errors of encode and decode', async () => {
  const forest = await train(randomBytes(500, 20), { trees: 16 });
  const unseen = randomBytes(200, 20, 2);
  const [rows, back] = [rowsOf(unseen), rowsOf(await forest.decode(await forest.encode(unseen, quiet)))];
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;
  const columns = rows[0].map((_, c) => {
    const centre = mean(rows.map((row) => row[c]));
    return {
      error: mean(rows.map((row, r) => (row[c] - back[r][c]) ** 2)),
      variance: mean(rows.map((row) => (row[c] - centre) ** 2)),
    };
  });
  const result = await forest.evaluate(unseen);
  expect(result).toMatchObject({ rows: 200, trees: 16, codeBytes: 32, rowBytes: 20, value: 'mean' });
  expect(result.mse).toBeCloseTo(mean(columns.map(({ error }) => error)), 8);
  expect(result.distortion).toBeCloseTo(mean(columns.map(({ error, variance }) => error / variance)), 10);

  const quarter = await forest.evaluate(unseen, { keep: 0.25 });
  expect(quarter).toMatchObject({ trees: 4, codeBytes: 8 });
  expect(quarter.mse).toBeGreaterThan(2 * result.mse);
});
