import { describe, expect, test } from 'vitest';
import { readSource } from '#src/data/io/read.js';
import { writeToBuffer } from '#src/data/io/write.js';
import { sourceOf } from '#src/runtime/source.js';
import { expectError, rowsOf, scratchFolder } from '../support/helpers.js';
import { codesOf, countAt, fractionAt, linesOf, textReader } from '../support/tables.js';

const readText = textReader(scratchFolder());
const ROWS = 12;
const body = (lineAt) => linesOf(ROWS, lineAt);
const namesIn = ({ schema }) => schema.origin.names;

describe('a header of numbers', () => {
  const zones = (cellsAt) => body((row) => `zone ${'abcdefghijkl'[row]},${cellsAt(row)}`);

  test.each([
    ['region,2023', zones(fractionAt)],
    ['region,2023', zones(countAt)],
    ['region,1999', zones((row) => 1000 * countAt(row))],
    ['region,2010,2015,2020', zones((row) => [1, 2, 3].map((c) => 100 * countAt(row + c) + 900))],
    ['region,2024-01,2024-02', zones((row) => [countAt(row), countAt(row + 1)])],
    ['region,25%,75%', zones((row) => [countAt(row), countAt(row + 1)])],
    ['2022,2023', body((row) => [fractionAt(row), fractionAt(row + 5)])],
    ['time,450,550', body((row) => [row, fractionAt(row), fractionAt(row + 5)])],
    ['label,0,1,2', body((row) => [row % 2, countAt(row), row, countAt(row + 3)])],
  ])('%s is found, in training and later', async (header, rows) => {
    const first = await readText(`${header}\n${rows}`);
    expect([namesIn(first), first.records.length]).toEqual([header.split(','), ROWS]);
    expect((await readText(`${header}\n${rows}`, { schema: first.schema })).records).toEqual(first.records);
  });

  test.each([
    ['0', body(fractionAt)],
    ['0', body(countAt)],
    ['0', body((row) => (row % 2 ? 'ash' : 'oak'))],
    ['0,1', body((row) => [fractionAt(row), (row >> 1) % 2])],
    ['2023', body(fractionAt)],
    ['0,1', body((row) => [fractionAt(row), countAt(row)])],
    ['sample,400,700', zones((row) => [fractionAt(row), fractionAt(row + 1)])],
    ['sample,1,2,3', zones((row) => [5 - (row % 2), 1 + (row % 3), 4])],
    ['1,2,3,4', body((row) => [5 - (row % 2), 1 + (row % 3), 4, 2])],
    ['shop,1999', zones((row) => 90 * countAt(row))],
    ['zone z,NA', zones(fractionAt)],
  ])('%s could be a row, so the options are named, and each works', async (header, rows) => {
    const text = `${header}\n${rows}`;
    await expectError(
      readText(text),
      'BAD_FORMAT',
      /Line 1: it could be a header.*header: true.*header: false/,
    );
    expect((await readText(text, { header: true })).records).toHaveLength(ROWS);
    expect((await readText(text, { header: false })).records).toHaveLength(ROWS + 1);
  });

  test.each([
    body((row) => [row, 2 * row + 1, row * row]),
    body((row) => [3 * row + 1, 3 * row + 2, 3 * row + 3]),
    body((row) => [2001 + row * (row % 3), 2002 + row, fractionAt(row)]),
    body((row) => ['ab'[row % 2], 2000 - 200 * row]),
    body((row) => row % 3),
    `-\n${body(fractionAt)}`.replace(/[^\n]+\n$/, ''),
  ])('is not seen in rows %#', async (text) => {
    const { records, schema } = await readText(text);
    expect([records.length, schema.origin.hasHeader]).toEqual([ROWS, false]);
  });

  test('is not guessed in an unusual row for a model of a matrix', async () => {
    const schema = { kind: 'matrix', dtype: 'float64', shape: [2] };
    const rows = body((row) => [fractionAt(row), countAt(row)]);
    expect((await readText(`900,1000\n${rows}`, { schema })).records).toHaveLength(ROWS + 1);
    await expectError(readText(`1900,2000\n${rows}`, { schema }), 'BAD_FORMAT', /header: false/);
  });

  test("another year's header is not read as a row", async () => {
    const { schema } = await readText(`region,2023\n${zones(fractionAt)}`);
    await expectError(
      readText(`region,2024\n${zones(fractionAt)}`, { schema }),
      'BAD_SHAPE',
      /lacks .*"2023"/,
    );
  });
});

describe('an index without a name', () => {
  const cellsAt = (row) => [fractionAt(row), row % 3 ? 'ash' : 'oak', countAt(row)];
  const recordAt = (row) => ({ width: Number(fractionAt(row)), kind: cellsAt(row)[1], mass: countAt(row) });
  const byR = (delimiter, quote, nameAt = (row) => row + 1) => {
    const line = (cells) =>
      cells.map((cell) => (/^[a-z]/.test(cell) ? quote + cell + quote : cell)).join(delimiter);
    return `${line(['width', 'kind', 'mass'])}\n${body((row) => quote + nameAt(row) + quote + delimiter + line(cellsAt(row)))}`;
  };

  test.each(
    Object.entries({
      pandas: `,width,kind,mass\n${body((row) => [row, ...cellsAt(row)])}`,
      'pandas, twice': `,Unnamed: 0,width,kind,mass\n${body((row) => [row, row, ...cellsAt(row)])}`,
      'pandas, in two levels': `,,width,kind,mass\n${body((row) => ['x', row, ...cellsAt(row)])}`,
      'write.csv': `"","width","kind","mass"\n${body((row) => [`"${row + 1}"`, ...cellsAt(row)])}`,
      'write.table': byR(' ', '"'),
      'write.table with tabs': byR('\t', '"'),
      'write.table with commas': byR(',', '"'),
      'write.table with named rows': byR(' ', '"', (row) => `tree no. ${row}`),
      'write.table without quotes': byR(' ', ''),
      'write.table with commas and without quotes': byR(',', ''),
      'write.table with tabs, named rows and no quotes': byR('\t', '', (row) => `t${row}`),
      "R's print": byR('   ', '').replace('width', '    width'),
    }),
  )('of %s is an identifier, and later optional', async (_, text) => {
    const { kinds, schema, records, warnings } = await readText(text);
    expect(kinds).toEqual({ width: 'number', kind: 'category', mass: 'integer' });
    expect([schema.ids[0], warnings]).toEqual(['column1', []]);
    expect(records).toMatchObject(Array.from({ length: ROWS }, (_, row) => recordAt(row)));
    expect(await readText(text, { schema })).toMatchObject({ records, warnings: [] });
    expect((await readText(`mass,kind,width\n${cellsAt(0).reverse()}\n`, { schema })).records).toEqual([
      recordAt(0),
    ]);
  });

  test.each([(row) => row, countAt, (row) => `2024-01-${10 + row}`])(
    'shows the name 0 of a Series %#',
    async (indexAt) => {
      const { kinds, schema } = await readText(`,0\n${body((row) => [indexAt(row), fractionAt(row)])}`);
      expect([schema.ids, kinds]).toEqual([['column1'], { 0: 'number' }]);
    },
  );

  test('is trained on if its type asks for it', async () => {
    const { kinds } = await readText(`,n\n${body((row) => [row, countAt(row)])}`, {
      types: { column1: 'integer' },
    });
    expect(kinds).toEqual({ column1: 'integer', n: 'integer' });
  });

  test('passes through a model of a matrix', async () => {
    const text = `,0,1\n${body((row) => [row, countAt(row), 7])}`;
    const { table } = await readText(text, { schema: { kind: 'matrix', dtype: 'uint8', shape: [2] } });
    expect(rowsOf(table)[0]).toEqual([countAt(0), 7]);
    const { data, shape, ids } = table;
    expect(`${await writeToBuffer('csv', { data, shape, ids })}`).toMatch(
      /^column1,column2,column3\n0,31,7\n/,
    );
  });
});

describe('columns aligned with spaces', () => {
  const towns = ['Bern', 'La Paz', 'Rio de Janeiro'];
  const numbersAt = (row) => [Number(fractionAt(row)), countAt(row), 100 * row - 50];
  const padded = (cells) => cells.map((cell) => `${cell}`.padStart(16)).join('');
  const cellsIn = ({ table }) => table.records().map(Object.values);
  const all = (cellsAt) => Array.from({ length: ROWS }, (_, row) => cellsAt(row));

  test.each([
    ['no header', '', numbersAt, padded],
    ['a header', `${padded(['a', 'b', 'c'])}\n`, numbersAt, padded],
    ['a title', `Measured in May 2024\n\n a b c\n`, numbersAt, padded],
    ["NumPy's comment", '# a b c\n', numbersAt, (cells) => cells.join(' ')],
    ['Windows line ends', '', numbersAt, (cells) => `${padded(cells)} \r`],
    ['tabs among the spaces', '', numbersAt, ([a, b, c]) => `${a}   ${b}\t${c}`],
    ['spaces in names', `${padded(['mean heat', 'wet days', 'height'])}\n`, numbersAt, padded],
    ['spaces in labels', `${padded(['town', 'heat'])}\n`, (row) => [towns[row % 3], countAt(row)], padded],
    ['only labels', 'kind  town\n', (row) => [row % 2 ? 'ash' : 'oak', towns[row % 3]], padded],
    ['quoted labels', '', (row) => [countAt(row), towns[row % 3]], ([n, town]) => `  ${n}   "${town}"`],
    [
      'times',
      '',
      (row) => [`2024-03-25T${10 + row}:30:00Z`, row],
      ([at, n]) => `${at.replace('T', ' ')}   ${n}`,
    ],
    ['empty cells', 'a b c\n', (row) => [row, row % 4 === 3 ? null : row + 2, 7], (cells) => cells.join(' ')],
  ])('are read with %s', async (_, head, cellsAt, lineOf) => {
    const text = head + body((row) => lineOf(cellsAt(row)));
    const first = await readText(text, {}, 'a.txt');
    expect(cellsIn(first)).toEqual(all(cellsAt));
    expect(first.schema.origin.hasHeader).toBe(head !== '');
    expect(cellsIn(await readText(text, { schema: first.schema }))).toEqual(all(cellsAt));
    expect(cellsIn(await readText(`${lineOf(cellsAt(1))}\n`, { schema: first.schema }))).toEqual([
      cellsAt(1),
    ]);
  });

  test.each([
    ['numbers', numbersAt],
    ['labels', (row) => [towns[row % 3], row]],
  ])('of %s are read alike past the first lines, wherever a block ends', async (_, cellsAt) => {
    const rows = Array.from({ length: 3000 }, (_, row) => cellsAt(row));
    const bytes = Buffer.from(rows.map((cells) => `${padded(cells)}\n`).join(''));
    const chunks = Array.from({ length: bytes.length / 997 + 1 }, (_, i) =>
      bytes.subarray(997 * i, 997 * (i + 1)),
    );
    expect(cellsIn({ table: await readSource(sourceOf(chunks), 'csv') })).toEqual(rows);
  });

  test('name the row that is short', async () => {
    const text = body((row) => padded(numbersAt(row).slice(row === 4 ? 1 : 0)));
    await expectError(readText(text), 'BAD_SHAPE', /Line 5: expected 3 cells/);
  });

  test('are told from groups of thousands by an option', async () => {
    const text = body((row) => `${100 + row} ${500 - row}`);
    await expectError(readText(text), 'BAD_FORMAT', /one number or several.*delimiter: "spaces".*";"/);
    expect(cellsIn(await readText(text, { delimiter: 'spaces' }))[0]).toEqual([100, 500]);
    expect(cellsIn(await readText(text, { delimiter: ';' }))[0]).toEqual([100_500]);
  });

  test.each([
    ['times', (row) => `3/25/2024  ${row + 1}:10:00 AM`],
    ['amounts', (row) => `${row} €`],
    ['weights', (row) => `${fractionAt(row)} kg`],
    ['towns', (row) => towns[row % 3]],
  ])('are not seen in one column of %s', async (_, cellAt) => {
    expect(namesIn(await readText(`name\n${body(cellAt)}`, { types: { name: 'category' } }))).toEqual([
      'name',
    ]);
  });
});

describe('names', () => {
  test('that differ in letter case are two columns, in any order', async () => {
    const { schema, records, warnings } = await readText('t,T\n0,20.5\n1,21.5\n');
    expect([records[0], warnings]).toEqual([{ t: 0, T: 20.5 }, []]);
    expect((await readText('T,t\n20.5,0\n', { schema })).records).toEqual([records[0]]);
    expect((await readText('{"T":20.5,"t":0}', { schema }, 'a.jsonl')).records).toEqual([records[0]]);
    expect((await readText('t,T\n0,20.5\n', { ignore: 'T' })).kinds).toEqual({ t: 'integer' });
  });

  test('that are repeated are numbered, with a warning in training', async () => {
    const text = 'n,n.1,n,n\n1,2,3,4\n5,6,7,9\n';
    const { schema, records, warnings } = await readText(text);
    expect(records[0]).toEqual({ n: 1, 'n.1': 2, 'n.2': 3, 'n.3': 4 });
    expect(warnings).toMatchObject([
      { code: 'REPEATED_NAMES', line: 1, message: expect.stringContaining('"n.2", "n.3"') },
    ]);
    expect(await readText(text, { schema })).toMatchObject({ records, warnings: [] });
  });

  test.each([
    ['Price,Close,Open\nTicker,XYZ,XYZ\nDate,,\n', 3],
    ['day,heat,rain\n,°C,mm\n', 2],
    ['day,heat,rain\n-,-,%\n', 2],
    ['Weather,Heat,Rain\nday,2023,2024\n', 2],
  ])('in several rows get options that work: %j', async (head, last) => {
    const text = head + body((row) => [`2024-01-${10 + row}`, fractionAt(row), countAt(row)]);
    const advice = `several rows.*skipLines: ${last - 1} } and { header: true.*skipLines: ${last} } and { header: false`;
    await expectError(readText(text), 'BAD_FORMAT', new RegExp(advice));
    for (const options of [
      { skipLines: last - 1, header: true },
      { skipLines: last, header: false },
    ]) {
      const { records } = await readText(text, options);
      expect([Object.values(records[0]).sort().join(), records.length]).toEqual(['2024-01-10,31,9.13', ROWS]);
    }
  });

  test('in quotes are not taken for row names below a title in quotes', async () => {
    expect((await readText('"Trees"\n"kind","mass"\n"ash",1\n"oak",2\n')).kinds).toEqual({
      kind: 'category',
      mass: 'integer',
    });
  });

  test.each(['March 2024', '---', '#'])('are found below the title %s', async (title) => {
    expect((await readText(`${title}\na,b\n1,2\n`)).records).toEqual([{ a: 1, b: 2 }]);
  });
});

describe('with a model', async () => {
  const lineAt = (row) =>
    `${row % 4 ? 100 + row : `A/${row}`},${row % 2 ? 'ash' : 'oak'},${countAt(row)},${row}.5`;
  const { schema } = await readText(`ticket,kind,mass,width\n${body(lineAt)}`, { ignore: 'ticket' });

  test('a first row that fits its columns is a row', async () => {
    const { records, warnings } = await readText(linesOf(3, lineAt), { schema });
    expect([records.length, codesOf(warnings)]).toEqual([3, []]);
  });

  test.each([
    ['A/1,oak,heavy,1.5', 'BAD_VALUE', /Line 1, column "mass": .*"heavy"/],
    ['A/1,,heavy,', 'BAD_VALUE', /Line 1, column "mass": .*"heavy"/],
    ['A/1,oak', 'BAD_SHAPE', /Line 1: expected 4 cells/],
  ])('the first row %s gets its own message', async (first, code, message) => {
    for (const rows of [1, 3])
      await expectError(
        readText(`${first}\n${linesOf(rows, (row) => lineAt(row + 1))}`, { schema }),
        code,
        message,
      );
  });
});
