/** What cells are taken for, and what is said where a guess may be wrong. */
import { describe, expect, test } from 'vitest';
import { writeToBuffer } from '#src/data/io/write.js';
import { expectError, scratchFolder } from '../support/helpers.js';
import { codesOf, fractionAt, linesOf, textReader } from '../support/tables.js';

const readText = textReader(scratchFolder());

/** As the column `x`, beside one that shows the header. */
async function readColumn(cells, options) {
  const outcome = await readText(
    `n,x\n${linesOf(cells.length, (row) => `${row % 3},"${cells[row]}"`)}`,
    options,
  );
  return { ...outcome, kind: outcome.kinds.x, values: outcome.records.map(({ x }) => x) };
}

const cellsOf = (count, cellAt) => Array.from({ length: count }, (_, row) => cellAt(row));

const optionsOf = ({ option, value, and }) => ({ [option]: value, ...(and && optionsOf(and)) });

describe('placeholders', () => {
  test.each(['-', '--', '—', '.', '..', '*', 'n.a.', 'ND', 'None', '\\N', 'unknown', '(null)', '#NA'])(
    '%s among numbers is missing, however common, and the warning names its option',
    async (placeholder) => {
      for (const every of [2, 30]) {
        const cells = cellsOf(30, (row) => (row % every === 0 ? placeholder : fractionAt(row)));
        const { kind, values, warnings } = await readColumn(cells);
        expect([kind, values.slice(0, 2), codesOf(warnings)]).toEqual([
          'number',
          [null, 9.5],
          ['PLACEHOLDERS'],
        ]);
        expect(await readColumn(cells, optionsOf(warnings[0].remedies[0]))).toMatchObject({
          values,
          warnings: [],
        });
      }
    },
  );

  test('are missing among dates and in later files, and are labels among labels', async () => {
    const { schema, values } = await readColumn(['2024-01-02', '-', '2024-01-05']);
    expect(values).toEqual(['2024-01-02', null, '2024-01-05']);
    expect(await readColumn(['NaT'], { schema })).toMatchObject({
      values: [null],
      warnings: [{ code: 'PLACEHOLDERS' }],
    });
    expect(await readColumn(['none', 'some', '-'])).toMatchObject({
      values: ['none', 'some', '-'],
      warnings: [],
    });
  });
});

test.each([
  [
    ['2020-01', '2020-02', '2011-12'],
    ['2020-01-01', '2020-02-01', '2011-12-01'],
  ],
  [
    ['2020/01', '3/2020', '11-2020', '2020M04'],
    ['2020-01-01', '2020-03-01', '2020-11-01', '2020-04-01'],
  ],
  [
    ['Jan 2020', 'February 2020', 'Sept. 2020', '2020-Oct'],
    ['2020-01-01', '2020-02-01', '2020-09-01', '2020-10-01'],
  ],
  [
    ['3/25/2024  1:10:00 PM', 'Mar  5 2024 10:00'],
    ['2024-03-25T13:10:00Z', '2024-03-05T10:00:00Z'],
  ],
  [
    ['(13.40)', '7.30', '(1,200.00)', '( 2 )'],
    [-13.4, 7.3, -1200, -2],
  ],
  [
    ['13.40-', '1200-', '5', '–2.5'],
    [-13.4, -1200, 5, -2.5],
  ],
  [
    ['$ (5.00)', '$ -', '$3.50-'],
    [-5, 0, -3.5],
  ],
  [
    ['(1.234,50)', '7,25'],
    [-1234.5, 7.25],
  ],
])('%j are %j', async (cells, values) => {
  expect(await readColumn(cells)).toMatchObject({ values, warnings: [] });
});

test.each([[['2009-10', '2010-11', '2011-12']], [['4711-05', '4712-06']], [['1-', '2-', '2+', '3']]])(
  '%j stay labels',
  async (cells) => {
    expect((await readColumn(cells)).values).toEqual(cells);
  },
);

test('a year of two digits that lands in the future gets a warning', async () => {
  const { values, warnings } = await readColumn(['3/25/68', '3/25/72', '3/26/2068']);
  expect(values).toEqual(['2068-03-25', '1972-03-25', '2068-03-26']);
  expect(warnings).toMatchObject([
    {
      code: 'GUESSED_CENTURY',
      line: 2,
      column: 'x',
      message: expect.stringMatching(/century was guessed.* 1 date lies .*"3\/25\/68"/),
    },
  ]);
  expect((await readColumn(['3/25/24', '3/25/72'])).warnings).toEqual([]);
});

describe('a category', () => {
  const months = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun'];

  test.each([
    ['numbers and a mark', (row) => (row % 3 ? fractionAt(row) : 'x'), 'number', /missing: "x"/],
    ['numbers and words', (row) => (row % 4 ? row % 15 : `see ${row % 8}`), 'number', /badCells: "missing"/],
    ['numbers with zeros before them', (row) => `0${row % 9}.5`, 'number', /"00.5"/],
    ['dates and a word', (row) => (row % 3 ? `2024-03-${10 + (row % 15)}` : 'open'), 'date', /"open"/],
    ["Excel's months", (row) => `${months[row % 6]}-21`, 'date', /"Apr-21"/],
  ])('of %s gets a warning, whose remedy gives its kind', async (_, cellAt, kind, cause) => {
    const cells = cellsOf(30, cellAt);
    const guess = await readColumn(cells);
    expect(guess).toMatchObject({
      kind: 'category',
      warnings: [{ code: 'NUMBERS_AS_TEXT', message: expect.stringMatching(cause) }],
    });
    const mended = await readColumn(cells, optionsOf(guess.warnings[0].remedies[0]));
    expect(mended.kind).toBe(kind);
    expect(mended.values.filter((value) => value !== null).length).toBeGreaterThanOrEqual(20);
    expect((await readColumn(cells, { types: { x: 'category' } })).warnings).toEqual([]);
  });

  test.each([
    (row) => `${2018 + (row >> 2)}Q${1 + (row % 4)}`,
    (row) => `Mon ${10 + row}:30`,
    (row) => `<${row}`,
  ])('of values in a form that is not read gets a warning %#', async (cellAt) => {
    expect(codesOf((await readColumn(cellsOf(12, cellAt))).warnings)).toEqual(['NUMBERS_AS_TEXT']);
  });

  test.each([
    ['>50K', '>50K.'],
    ['Oslo', 'OSLO'],
    ['Oslo', 'Ｏｓｌｏ'],
  ])('with both %s and %s gets a warning, as the target too', async (...spellings) => {
    for (const target of [undefined, 'x']) {
      const { warnings } = await readColumn([...spellings, spellings[0], 'other'], { target });
      expect(warnings).toMatchObject([
        { code: 'SIMILAR_LABELS', column: 'x', message: expect.stringContaining(spellings[1]) },
      ]);
    }
  });

  test.each(['^', ':', ' '])('that holds whole rows, parted by %j, names their delimiter', async (mark) => {
    const text = `kind${mark}town\n${linesOf(8, (row) => `${row % 2 ? 'ash' : 'oak'}${mark}Bern`)}`;
    const { warnings } = await readText(text);
    expect(codesOf(warnings)).toEqual(['ONE_COLUMN']);
    const { delimiter } = optionsOf(warnings[0].remedies[0]);
    expect((await readText(text, { delimiter })).records[0]).toEqual({ kind: 'oak', town: 'Bern' });
  });
});

test.each([
  ['a word among numbers', fractionAt, 'see note'],
  ['an infinity', fractionAt, 'inf'],
  ['another decimal mark', fractionAt, '1,5'],
  ['another symbol', (row) => `$${row}`, '€5'],
  ['a date among numbers', fractionAt, '3-Jan-24'],
  ['a day that no month has', (row) => `2024-02-${10 + (row % 9)}`, '2024-02-30'],
  ['another order of dates', (row) => `${13 + (row % 9)}/02/2024`, '02/20/2024'],
  ['a number among booleans', (row) => row % 2 === 0, '7'],
])('%s is refused, and its first remedy gets the file read', async (_, cellAt, stray) => {
  for (const place of [0, 39]) {
    const cells = cellsOf(40, cellAt).with(place, stray);
    const { code, line, column, remedies } = await readColumn(cells).catch((error) => error);
    expect([code, line, column]).toEqual(['BAD_VALUE', place + 2, 'x']);
    const { values } = await readColumn(cells, optionsOf(remedies[0]));
    expect(cellsOf(40, (row) => row).filter((row) => values[row] === null)).toEqual([place]);
  }
});

describe('JSON', () => {
  const columnOf = async (cells) =>
    (await readText(JSON.stringify(cells.map((x) => ({ x }))), {}, 'a.json')).records.map(({ x }) => x);

  test('text is read as numbers, unless that could merge two of its spellings', async () => {
    expect(await columnOf(['1.10', '2.35', '3'])).toEqual([1.1, 2.35, 3]);
    expect(await columnOf(['1.0', '2.35'])).toEqual([1, 2.35]);
    expect(await columnOf(['1.10', '1.1', '1.2'])).toEqual(['1.10', '1.1', '1.2']);
  });

  test.each([
    ['a.jsonl', '{"a": 1}\n{"a": NaN}\n', /Line 2: NaN .* not JSON.*None/],
    ['a.json', '[{"a": -Infinity}]', /Infinity are not JSON/],
    ['a.json', '{"a":{"0":1,"1":2}}', /orient="records"/],
    ['a.json', '{"columns":["a"],"index":[0],"data":[[1]]}', /orient="records"/],
    ['a.json', '{"a":[1,2]}\n{"a":[3,4]}\n', /format: "jsonl"/],
  ])('%s as Python wrote it gets advice %#', (name, text, advice) =>
    expectError(readText(text, {}, name), 'BAD_FORMAT', advice),
  );
});

test('a negative number in text gets no apostrophe, and a formula does', async () => {
  const cells = ['-9e-7', '-1.5E+21', '-2', '-2+3'];
  expect(
    `${await writeToBuffer(
      'csv',
      cells.map((x) => ({ x })),
    )}`,
  ).toBe("x\n-9e-7\n-1.5E+21\n-2\n'-2+3\n");
});

describe('a model that release 0.1 trained on a misread file takes it as it did', () => {
  const category = (name, ...labels) => ({ name, kind: 'category', labels });
  const number = (name) => ({ name, kind: 'number' });

  test.each([
    [
      'a year for a name',
      'region,2023\nn,1.5\ns,2.5\n',
      false,
      [category('column1', 'n', 'region', 's'), number('column2')],
      [
        ['region', 2023],
        ['n', 1.5],
        ['s', 2.5],
      ],
    ],
    ["a Series' name", '0\n7.5\n8.5\n', false, [number('column1')], [[0], [7.5], [8.5]]],
    [
      'an index',
      ',n\n0,1.5\n1,2.5\n',
      true,
      [number('column1'), number('n')],
      [
        [0, 1.5],
        [1, 2.5],
      ],
    ],
    ['placeholders', 'n\n-\n1.50\n', true, [category('n', '-', '1.50')], [['-'], ['1.50']]],
    [
      'months',
      'n\n2020-01\n2020-02\n',
      true,
      [category('n', '2020-01', '2020-02')],
      [['2020-01'], ['2020-02']],
    ],
    ['brackets', 'n\n(1.00)\n7.30\n', true, [category('n', '(1.00)', '7.30')], [['(1.00)'], ['7.30']]],
    [
      'aligned columns',
      ' 1.5   2\n 3.5   4\n 5.5   6\n',
      true,
      [category('1.5   2', '3.5   4', '5.5   6')],
      [['3.5   4'], ['5.5   6']],
    ],
    ['pairs of hundreds', '100 200\n300 400\n', false, [number('column1')], [[100_200], [300_400]]],
    [
      'two rows of names',
      'a,b\nkg,m\n1,2\n',
      true,
      [category('a', '1', 'kg'), category('b', '2', 'm')],
      [
        ['kg', 'm'],
        ['1', '2'],
      ],
    ],
  ])('%s', async (_, text, hasHeader, columns, rows) => {
    const origin = { names: columns.map(({ name }) => name), hasHeader, delimiter: ',' };
    const { table, warnings } = await readText(text, { schema: { kind: 'table', columns, ids: [], origin } });
    expect([table.columns, table.records().map(Object.values), warnings]).toEqual([columns, rows, []]);
  });
});
