/** Workbooks that are put together here. frames.slow.test.ts has those of openpyxl. */
import { crc32, deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { expectError, scratchFolder } from '../support/helpers.js';
import { codesOf, textReader } from '../support/tables.js';

const readBytes = textReader(scratchFolder());

/** Each entry is its name, its text, and the size that it claims. The reader needs no directory, only the end of one. */
function zipOf(entries) {
  const parts = entries.flatMap(([name, text, size = text.length]) => {
    const [header, packed] = [Buffer.alloc(30), deflateRawSync(text)];
    header.write('PK\x03\x04\x14\0\0\0\x08');
    for (const [i, field] of [crc32(text), packed.length, size, name.length].entries())
      header.writeUInt32LE(field, 14 + 4 * i);
    return [header, Buffer.from(name), packed];
  });
  return Buffer.concat([...parts, Buffer.from('PK\x05\x06'), Buffer.alloc(18)]);
}

const cellOf = (cell, place) =>
  typeof cell === 'number'
    ? `<c r="${place}"><v>${cell}</v></c>`
    : `<c r="${place}" t="inlineStr"><is><t>${cell}</t></is></c>`;

const rowsOf = (rows) =>
  rows
    .map(
      (cells, r) =>
        `<row r="${r + 1}">${cells.map((cell, c) => cellOf(cell, 'ABC'[c] + (r + 1))).join('')}</row>`,
    )
    .join('');

/** Takes each sheet's rows, as XML, by its name. */
function readWorkbook(sheets, options, size) {
  const each = (make) => Object.keys(sheets).map(make);
  const list = each((name) => `<sheet name="${name}" r:id="${name}"/>`).join('');
  const type = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet';
  const links = each((name) => `<Relationship Id="${name}" Type="${type}" Target="${name}.xml"/>`).join('');
  const entries = [
    ['xl/workbook.xml', `<workbook><sheets>${list}</sheets></workbook>`],
    ['xl/_rels/workbook.xml.rels', `<Relationships>${links}</Relationships>`],
    ...each((name) => [
      `xl/${name}.xml`,
      `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`,
      size,
    ]),
  ];
  return readBytes(zipOf(entries), options, 'a.xlsx');
}

const SALES = [
  ['town', 'sales'],
  ['Bern', 3],
  ['Chur', 4],
];

test('a workbook past a limit is refused before it is read', async () => {
  await expectError(
    readWorkbook({ Sales: rowsOf(SALES) }, {}, 2 ** 29 + 1),
    'LIMIT',
    /512 MiB once unpacked/,
  );
  const far = `<row r="1000000">${cellOf(1, 'XFD1000000')}</row>`;
  await expectError(readWorkbook({ Sales: far }), 'LIMIT', /33,554,432 cells in a sheet/);
});

test.each([[[]], [[['Source: tills']]]])('a row of totals is left out, with %j below it', async (notes) => {
  const { records, warnings } = await readWorkbook({ Sales: rowsOf([...SALES, ['Total', 7], ...notes]) });
  expect([records.length, codesOf(warnings)]).toEqual([2, ['TOTAL_ROW']]);
});

test('a sheet of notes is not taken for the table after it', async () => {
  const sheets = { Notes: rowsOf([['About'], ['Sales by town']]), Sales: rowsOf(SALES) };
  await expectError(readWorkbook(sheets), 'BAD_FORMAT', /sheet: "Sales".*sheet: "Notes"/);
  expect((await readWorkbook(sheets, { sheet: 'Sales' })).records[1]).toEqual({ town: 'Chur', sales: 4 });
  expect((await readWorkbook({ Notes: sheets.Notes })).records).toEqual([{ About: 'Sales by town' }]);
});
