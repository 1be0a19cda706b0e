/** Files that once gave a wrong result, a loss or a leak under the default settings. */
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { writeToBuffer } from '#src/data/io/write.js';
import { read, train, write } from '#src/index.js';
import { expectError, randomBytes, scratchFolder, warningsOf } from '../support/helpers.js';
import { codesOf, countAt, linesOf, textReader } from '../support/tables.js';

const at = scratchFolder();
const readText = textReader(at);

describe('a last row that starts with Total', () => {
  const salesOf = (rows, last) => {
    const sum = Array.from({ length: rows }, (_, row) => countAt(row)).reduce((a, b) => a + b);
    return `day,sales\n${linesOf(rows, (row) => `2024-01-${10 + (row % 9)},$${countAt(row)}`)}${last(sum)}`;
  };

  test.each([
    [5, (sum) => `Total,$${sum}\n`],
    [5, (sum) => `"Grand total:",${sum}\r\n${',\r\n'.repeat(5000)}`],
    [5, (sum) => `Sum,${sum}\n`],
    [50_000, (sum) => `TOTAL,$${sum}`],
    [5, (sum) => `,$${sum}\n`],
    [50_000, (sum) => `,${sum}\n`],
    [5, (sum) => `Total,${sum}\n,\nAll shops but Zürich,\n`],
    [5, (sum) => `Total,${sum}\nAverage,3.5\nMax,7\n\n"Made by Ann, in May"\n`],
    [50_000, (sum) => `,${sum}\r\nMean,3.5\r\n${',\r\n'.repeat(50)}Source: tills,`],
  ])('is left out where it sums the %i others, and is not filled', async (rows, last) => {
    const { table, schema, warnings } = await readText(salesOf(rows, last));
    expect([table.shape[0], warnings]).toMatchObject([rows, [{ code: 'TOTAL_ROW', line: rows + 2 }]]);
    expect((await readText(salesOf(rows, last), { schema })).table.shape[0]).toBe(rows);
    await expectError(read(at('a.csv'), { schema, keepsAll: true }), 'BAD_FORMAT', /sums the other rows/);
  });

  test.each(['Total,80\n', 'Total,900\n', 'Total,150\nEni,7\n'])('is a row in %j', async (last) => {
    const { records } = await readText(`firm,sales\nBP,100\nShell,50\n${last}`);
    expect(records[2].firm).toBe('Total');
  });

  test.each([
    ['few terms', 'a,1,5\nb,2,5\n,3,10\n'],
    ['terms that cancel', 'a,9,1\nb,-7,1\nc,4,1\nd,-1,1\n,5,4\n'],
    ['a cell that is no sum', 'a,1,5\nb,2,5\nc,3,5\nd,4,5\n,10,5\n'],
    ['other rows with no name', 'a,1,5\n,2,5\nc,3,5\nd,4,5\n,10,20\n'],
  ])('with no name is a row, beside %s', async (_, lines) => {
    const { records, warnings } = await readText(`firm,x,y\n${lines}`);
    expect(records).toHaveLength(lines.split('\n').length - 1);
    expect(warnings.map(({ code }) => code)).not.toContain('TOTAL_ROW');
  });
});

describe('a note below the table', () => {
  const rowsOf = (rows) =>
    `town,sales\n${linesOf(rows, (row) => `${['Bern', 'Chur'][row % 2]},${countAt(row)}`)}`;

  test.each([
    [6, 'Source: tills,\n'],
    [6, '\n* without tax\nand before returns'],
    [50_000, ',\n"Note: all shops, but one",\n'],
    [6, '© 2024 Shops\n'],
  ])('of %i rows is left out, and is not filled: %j', async (rows, note) => {
    const { table, schema, warnings } = await readText(rowsOf(rows) + note);
    expect([table.shape[0], codesOf(warnings)]).toEqual([rows, ['FOOTNOTE']]);
    await expectError(read(at('a.csv'), { schema, keepsAll: true }), 'BAD_FORMAT', /note below the table/);
  });

  test.each([
    ['lone labels', `${rowsOf(6)}Papua New Guinea,\n${'Bern,\n'.repeat(40)}`],
    ['a summary with no total above it', `${rowsOf(6)}Average,4\n`],
    ['a note between rows', `${rowsOf(6)}Note: shut,\nBern,4\n`],
    ['a start that rows have too', 'tag,n\n# a,1\n# b,2\n# c,\n'],
  ])('is not seen in %s', async (_, text) => {
    expect((await readText(text)).records).toHaveLength(text.split('\n').length - 2);
  });

  test('does not hide an open quote', async () => {
    await expectError(readText(`${rowsOf(6)}Source: tills,\n"Bern,4\n`), 'BAD_FORMAT', /quote/);
  });
});

test('a first row that is cut short is not taken for a title', async () => {
  const rows = linesOf(8, (row) => `${['Bern', 'Chur'][row % 2]},${row},${countAt(row)}`);
  expect(await readText(`Bern\n${rows}`).catch((error) => error)).toMatchObject({
    code: 'BAD_SHAPE',
    line: 1,
  });
  expect((await readText(`Towns\n${rows}`)).records).toHaveLength(8);
});

test('percentages among plain numbers are pointed out, however few the labels', async () => {
  const { warnings } = await readText(
    `rate,n\n${linesOf(12, (row) => `${['15%', '0.2'][row % 2]},${row % 5}`)}`,
  );
  expect(warnings).toMatchObject([{ code: 'NUMBERS_AS_TEXT', column: 'rate' }]);
});

describe('far-off nines', () => {
  const withCells = (shift, cells) =>
    `n,x\n${linesOf(12, (row) => `${row % 3},${cells[row - 3] ?? row + shift}`)}`;

  test('are missing where they are negative and come again', async () => {
    expect((await readText(withCells(-5, [-999, -999]))).records[3].x).toBe(null);
  });

  test('are refused where there are two kinds, and both are named', async () => {
    await expectError(readText(withCells(5, [-999, -999, -9999])), 'BAD_VALUE', /-999 or -9999/);
  });

  test.each([
    [-5, [-999]],
    [5, [999, 999]],
    [1, [99, 99]],
  ])('could be true beside numbers from %i, so each remedy gives one reading', async (shift, cells) => {
    const text = withCells(shift, cells);
    const { code, column, remedies } = await readText(text).catch((error) => error);
    expect([code, column]).toEqual(['BAD_VALUE', 'x']);
    const readings = [];
    for (const { option, value } of remedies)
      readings.push((await readText(text, { [option]: value })).records[3].x);
    expect(readings).toEqual([null, cells[0]]);
  });
});

test('99 is a number beside larger ones', async () => {
  expect((await readText('n,x\n1,90\n2,91\n3,99\n4,99\n')).records[3].x).toBe(99);
});

describe.each([
  ['2024-03-25', '9999-12-31'],
  ['2024-03-25 10:00:00', '9999-12-31 23:59:59'],
  ['25.03.2024', '31.12.9999'],
])('beside %s, the open end %s', (usual, open) => {
  const text = `n,end\n1,${usual}\n2,${open}\n3,${usual}\n`;

  test('is refused, and each remedy gives one reading', async () => {
    const { code, column, remedies } = await readText(text).catch((error) => error);
    expect([code, column]).toEqual(['BAD_VALUE', 'end']);
    const readings = [];
    for (const { option, value } of remedies)
      readings.push((await readText(text, { [option]: value })).records[1].end);
    expect(readings).toEqual([null, undefined, expect.stringMatching(/^9999-12-31/)]);
  });

  test('is missing where it is named as it is written, in later files too', async () => {
    const { schema, records } = await readText(text, { missing: open });
    expect([records[1].end, (await readText(text, { schema })).records[1].end]).toEqual([null, null]);
  });
});

test('a few prices that lie far apart come back to within a cent', async () => {
  const rows = [19.99, 250, 1204.5].map((price) => ({ price }));
  const forest = await train(rows, { sample: 0 });
  const given = [...rows, { price: 777.77 }];
  const back = (await forest.decode(await forest.encode(given))).records();
  for (const [row, { price }] of back.entries())
    expect(Math.abs(price - given[row].price)).toBeLessThan(0.02);
});

describe('the model', () => {
  const schemaOf = async (name, rows, cellAt) =>
    (await readText(`${name},n\n${linesOf(rows, (row) => `${cellAt(row)},${row % 2}`)}`)).schema;
  const personAt = (row) => `Ann ${'abcdefghijklmnopqrstuvwxyz'[row % 26]}${'xyz'[Math.floor(row / 26)]}`;

  test.each([
    ['who', 12, personAt],
    ['who', 60, (row) => personAt(row % 45)],
    ['Last Name', 4, personAt],
    ['firstName', 40, (row) => personAt(row % 5)],
    ['home_address', 40, (row) => `${row % 5} High St`],
    ['SSN', 4, (row) => `123-45-670${row}`],
    ['phone', 3, (row) => `+472202943${row}`],
    ['Mobile No', 200, (row) => 5550100000 + 7 * row],
    ['customer', 300, (row) => personAt(row % 30)],
    ['contact', 40, (row) => `ann${row % 4}@club.test`],
    ['pay', 30, (row) => `${row}.5 kCHF`],
  ])('holds no cell of %s in %i rows', async (name, rows, cellAt) => {
    const { ids, columns } = await schemaOf(name, rows, cellAt);
    expect([ids, columns.length]).toEqual([[name], 1]);
  });

  test.each([
    ['customer', 10, (row) => (row % 3 ? 'new' : 'known')],
    ['address', 40, (row) => (row % 3 ? 'urban' : 'rural')],
    ['smartphone', 300, (row) => `Model X${row % 25}`],
    ['mobile', 300, (row) => 199 + row],
    ['product_name', 300, (row) => personAt(row % 30)],
  ])('keeps the labels of %s in %i rows', async (name, rows, cellAt) => {
    expect((await schemaOf(name, rows, cellAt)).ids).toEqual([]);
  });
});

test('a percentage keeps its symbol in CSV', async () => {
  const text = 'n,rate\n1,15%\n2,\n3,-2.5%\n';
  const { table, records } = await readText(text);
  expect([records[0].rate, `${await writeToBuffer('csv', table)}`]).toEqual([15, text]);
});

test('a guessed century is never written as a known one', async () => {
  const { schema } = await readText('n,born\n1,25.03.65\n2,26.03.95\n');
  const whole = () => read(at('a.csv'), { schema, keepsAll: true, onWarning() {} });
  expect((await whole()).records().map(({ born }) => born)).toEqual(['25.03.65', '26.03.95']);
  await expectError(writeToBuffer('parquet', await whole()), 'BAD_VALUE', /"25.03.65" has no century/);
  writeFileSync(at('a.csv'), 'n,born\n1,25.03.2065\n2,26.03.95\n');
  await write(at('a.parquet'), await whole());
  expect((await read(at('a.parquet'))).records().map(({ born }) => born)).toEqual([
    '2065-03-25',
    '1995-03-26',
  ]);
});

test('an array says that it leaves identifiers out', async () => {
  const rows = { ...randomBytes(2, 3), ids: [{ name: 'key', values: ['a', 'b'] }] };
  expect(codesOf(await warningsOf((given) => write(at('a.npy'), rows, given)))).toEqual(['IDS_LEFT_OUT']);
  expect(readFileSync(at('a.npy')).subarray(-6)).toEqual(Buffer.from(rows.data));
});

describe('codes', async () => {
  const rows = randomBytes(20, 3);
  const [own, other] = await Promise.all(
    [1, 2].map((seed) => train(rows, { trees: 1, seed, sample: 0, method: 'random' })),
  );
  const codes = await own.encode(rows);

  test('with identifiers are read back, though they were not written as codes', async () => {
    const ids = [{ name: 'key', values: Array.from({ length: 20 }, (_, row) => `k${row}`) }];
    await write(at('named.parquet'), { ...codes, ids });
    expect((await read(at('named.parquet'), { codes: true })).shape).toEqual(codes.shape);
  });

  test('in a list are written as batches, and only their own model decodes the file', async () => {
    await write(at('codes.parquet'), [codes, codes], { codes: true });
    const stored = await read(at('codes.parquet'));
    expect((await own.decode(stored)).shape).toEqual([40, 3]);
    await expectError(other.decode(stored), 'WRONG_MODEL', /fingerprint/);
  });

  test('of two models are not written to one file', async () => {
    const mixed = [codes, await other.encode(rows)];
    await expectError(write(at('mixed.parquet'), mixed, { codes: true }), 'WRONG_MODEL', /more than one/);
  });
});
