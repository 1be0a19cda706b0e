import { readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { conformRows, toTrainingRows } from '#src/data/infer/conform.js';
import { read, readBatches, readLabelsFile, readSource } from '#src/data/io/read.js';
import { write, writeToBuffer } from '#src/data/io/write.js';
import { isTableSchema } from '#src/data/rows/schema.js';
import { sourceOf } from '#src/runtime/source.js';
import { expectError, quiet, rowsOf, scratchFolder, warningsOf } from '../support/helpers.js';

const at = scratchFolder();
const FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'parquet', 'csv.gz', 'parquet.gz'];

function saved(bytes, name = 'a.csv') {
  writeFileSync(at(name), name.endsWith('.gz') ? gzipSync(bytes) : bytes);
  return at(name);
}

const kindsOf = ({ columns }) => columns.map(({ kind }) => kind);
const recordsIn = async (text, options = {}, name = undefined) =>
  (await read(saved(text, name), options)).records();
const schemaOf = async (path, options = {}) =>
  toTrainingRows(await read(path, options), { ...quiet, ...options }).schema;
const valuesOf = (records) => records.map(Object.values);

const CLEAN = `town,size,count,open,day
"Bern, BE",1.5,1200,true,2024-03-25
Zürich,-2.25,,false,2024-04-03
Zürich,,7,true,
Chur,10,8,false,2023-12-01
`;
const RECORDS = [
  { town: 'Bern, BE', size: 1.5, count: 1200, open: true, day: '2024-03-25' },
  { town: 'Zürich', size: -2.25, count: null, open: false, day: '2024-04-03' },
  { town: 'Zürich', size: null, count: 7, open: true, day: null },
  { town: 'Chur', size: 10, count: 8, open: false, day: '2023-12-01' },
];
const delimitedBy = (delimiter) => CLEAN.replace(/,(?! )/g, delimiter);
const datedAs = (spelling) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, spelling);

describe.each(
  Object.entries({
    'nothing odd': CLEAN,
    'semicolons and decimal commas': delimitedBy(';').replaceAll('.', ',').replace('1200', '1.200'),
    tabs: delimitedBy('\t'),
    'a line that names the delimiter': `sep=|\n${delimitedBy('|')}`,
    'a byte-order mark': `\uFEFF${CLEAN}`,
    CRLF: CLEAN.replaceAll('\n', '\r\n'),
    CR: CLEAN.replaceAll('\n', '\r'),
    'mixed line ends, and none at the end': CLEAN.replace('\n', '\r\n').trim(),
    'spaces around cells': delimitedBy(' , ').replaceAll('\n', ' \n '),
    'a title': `Towns of 2024\n\n${CLEAN}`,
    'padded titles': `Towns,,,,\nExported,2024-05-01,,,\n,,,,\n${CLEAN}`,
    'empty rows': CLEAN.replaceAll('\n', '\n\n,,,,\n  \n'),
    'a delimiter after each row': CLEAN.replaceAll('\n', ',\n'),
    'NA, ? and N/A': CLEAN.replace(',,', ',NA,').replace(',,', ',?,').replace(',\n', ',N/A\n'),
    'booleans in capitals': CLEAN.replace('true', 'TRUE').replace('false', 'False'),
    'separated thousands': CLEAN.replace('1200', '"1,200"'),
    'the day first': datedAs('$3.$2.$1'),
    'the month first': datedAs('$2/$3/$1'),
    'names of months': CLEAN.replace('2024-03-25', '25 Mar 2024').replace('2024-04-03', '"April 3, 2024"'),
    'times with a zone': datedAs('$1-$2-$3T05:30:00+05:30'),
  }),
)('a file with %s', (_, text) => {
  test('reads as the clean one, with a schema or without', async () => {
    const schema = await schemaOf(saved(CLEAN));
    const table = await read(saved(text));
    expect(table.records()).toEqual(RECORDS);
    expect(table.columns).toEqual(schema.columns);
    expect(
      await warningsOf(async (options) =>
        expect(await recordsIn(text, { schema, ...options })).toEqual(RECORDS),
      ),
    ).toEqual([]);
  });
});

test('kinds are guessed, and labels ranked', async () => {
  const table = await read(saved(CLEAN, 'a.csv.gz'));
  expect(kindsOf(table)).toEqual(['category', 'number', 'integer', 'boolean', 'date']);
  expect(table.columns[0].labels).toEqual(['Zürich', 'Bern, BE', 'Chur']);
  expect(toTrainingRows(RECORDS).schema.columns).toEqual(table.columns);
  const odd = await read(
    saved(
      'zip,huge,edge,none,doors,ok\n007,9007199254740993,9007199254740992,,2,Yes\n12,1,1,NA,5more,YES\n13,1,1,,4,Yes\n',
    ),
  );
  expect(kindsOf(odd)).toEqual(['category', 'category', 'integer', 'number', 'category', 'category']);
  expect(valuesOf(odd.records())[0]).toEqual(['007', '9007199254740993', 2 ** 53, null, '2', 'Yes']);
  expect(odd.columns[5].labels).toEqual(['Yes']);
  for (const name of ['a.json', 'a.jsonl']) {
    const text = '{"n": 1234567890123456789}';
    expect(await recordsIn(name === 'a.json' ? `[${text}]` : text, {}, name)).toEqual([
      { n: '1234567890123456789' },
    ]);
  }
});

const STRAY = `n,m\n${'1,2\n'.repeat(30)}oops,2\n`;

test.each([
  [
    STRAY,
    /Line 32, column "n": .* "oops".*badCells: "missing".*types: {"n":"category"}/,
    { types: { n: 'category' } },
    'oops',
  ],
  [STRAY, /oops/, { badCells: 'missing', ...quiet }, null],
  [
    'd,m\n03/04/2024,1\n',
    /Line 2, column "d": .*dateOrder: "dmy" } for 2024-04-03/,
    { dateOrder: 'mdy' },
    '2024-03-04',
  ],
  ['n;m\n1,234;1\n', /Line 2, column "n": .* 1234 or 1.234.*decimal: ","/, { decimal: ',' }, 1.234],
  ['n\n1,5\n2,5\n', /Line 2: .*one number or two.*delimiter: ";"/, { delimiter: ';' }, 2.5],
  ['n,0.5\n1,7\n2,9\n', /Line 1: it could be a header or a row.*header: true/, { header: true }, 2],
  [
    Buffer.from('n,m\nx,1\né€,2\n'.replace('€', '\x80'), 'latin1'),
    /Line 3: .*option encoding/,
    { encoding: 'windows-1252' },
    'é€',
  ],
  [Buffer.from('\uFEFFn,m\n1,2\n', 'utf16le'), /Line 1: .*option encoding/, { encoding: 'utf-16le' }, 1],
  [
    Buffer.from('n,m\n1,2\n', 'utf16le').swap16(),
    /Line 1: .*zero bytes.*option encoding/,
    { encoding: 'utf-16be' },
    1,
  ],
])('an option settles ambiguity %#', async (text, message, options, last) => {
  await expect(read(saved(text))).rejects.toThrow(message);
  expect(valuesOf(await recordsIn(text, options)).at(-1)[0]).toBe(last);
});

test.each([
  ['a.csv', 'a,b,c\n"x\ny",2,3\n1,2\n1,2,3\n', 'BAD_SHAPE', /Line 4: expected 3 cells/],
  ['a.csv', 'a,b\n1,2\n"x,2\n1,2\n', 'BAD_FORMAT', /Line 3: a quoted cell/],
  ['a.csv', 'a,b\n1,2\ninf,2\n', 'BAD_VALUE', /Line 3/],
  ['a.csv', 'a,b\n25/01/2024,1\n26/01/2024,1\n01/27/2024,1\n', 'BAD_VALUE', /Line 4.*dateOrder: "mdy"/],
  ['a.csv', `${'1,'.repeat(262_144)}1\n`, 'LIMIT', /262,144 columns/],
  ['a.csv', '', 'BAD_SHAPE', /empty/],
  ['a.json', '[{"a": 1},', 'BAD_FORMAT', /cut off/],
  ['a.json', '{"a": 1}', 'BAD_FORMAT', /jsonl/],
  ['a.jsonl', '{"a": 1}\n\n{"a": [1]}', 'BAD_VALUE', /Line 3.*an array/],
  ['a.parquet', 'PAR1 and no more', 'BAD_FORMAT', /not a Parquet file/],
])('reading refuses malformed file %#', (name, text, code, message) =>
  expectError(read(saved(text, name)), code, message),
);

test('columns are matched by name, or by position without a header', async () => {
  const schema = await schemaOf(saved(CLEAN), { id: 'town', ignore: 'open', target: 'count' });
  expect(isTableSchema(JSON.parse(JSON.stringify(schema)))).toBe(true);
  expect(isTableSchema({ ...schema, columns: [{ name: 'a', kind: 'date' }] })).toBe(false);
  const expected = RECORDS.map(({ town, size, day }) => ({ town, size, day }));
  expect(await recordsIn(CLEAN.replace(/.*\n/, ''), { schema })).toEqual(expected);
  expect(conformRows([[1.5, '2024-03-25']], schema).records()).toEqual([{ size: 1.5, day: '2024-03-25' }]);
  expect(conformRows(await read(saved(CLEAN)), schema).records()).toEqual(expected);
  const path = saved(' DAY ,more,Size\n2024-03-25,1,x\n2024-03-25,1,y\n');
  const warnings = await warningsOf((options) => read(path, { schema, badCells: 'missing', ...options }));
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining('"more"'),
    expect.stringMatching(/^Line 2, .*2 bad cells.*"x"/),
  ]);
  await expectError(read(saved('size,other\n1,2\n'), { schema }), 'BAD_SHAPE', /lacks 1 column: "day"/);
  expect(() => conformRows([{ size: 1 }], schema)).toThrow(/lacks 1 column/);
});

test('a header that lacks a few names is not said to be a row', async () => {
  const schema = await schemaOf(saved('a,b,c\n1,2,3\n4,5,6\n'));
  const remediesOf = (text) =>
    read(saved(text), { schema, onWarning() {} }).catch(({ remedies }) => remedies ?? []);
  expect(await remediesOf('a,b,d\n1,2,3\n')).toEqual([]);
  expect(await remediesOf('x,y\n1,2\n')).toEqual([]);
  expect(await remediesOf('a,NA,NA\n1,2,3\n')).toMatchObject([{ option: 'header', value: false }]);
});

test('options give the same whether they come at reading, at training or at both', async () => {
  const path = saved('key,n,y,z\n007,1,a,0\n1234567890123456789,2,b,0\n');
  const options = { id: 'KEY', types: { n: 'category' }, target: 'y', ignore: ['z'] };
  for (const early of [{}, options]) {
    const { matrix, labels } = toTrainingRows(await read(path, early), options);
    expect(matrix.records()).toEqual([
      { key: '007', n: '1' },
      { key: '1234567890123456789', n: '2' },
    ]);
    expect(labels).toEqual(['a', 'b']);
  }
  await expectError(read(path, { id: 'kye' }), 'BAD_OPTION', /option id: it names "kye"/);
  expect(() => toTrainingRows([[1]], { id: 'a' })).toThrow(/matrix/);
  const serial = Array.from({ length: 30 }, (_, i) => ({ row: i + 1, square: i * i }));
  expect(await warningsOf((given) => toTrainingRows(serial, given))).toMatchObject([
    { code: 'LOOKS_LIKE_ID', column: 'row', message: expect.stringContaining('{ id: "row" }') },
  ]);
});

test('each batch has only its own unseen labels, and needs no more work', async () => {
  const { schema } = toTrainingRows([{ c: 'a' }]);
  const labels = [];
  for await (const batch of readBatches([saved('c\na\nb\nd\n'), saved('{"C":"e"}', 'a.jsonl')], {
    schema,
    batchRows: 2,
  })) {
    expect(conformRows(batch, schema)).toBe(batch);
    labels.push(batch.columns[0].labels.join(''));
  }
  expect(labels).toEqual(['ab', 'ade']);
});

describe.each(FORMATS)('%s', (format) => {
  test('gives back a table, however awkward its labels', async () => {
    const labels = ['=1+1', "'=x", '-', '@a', '-5', 'NA', '?', '1.50', 'TRUE', 'a "b"\n;c', "'tis"];
    const records = labels.map((label, i) => ({
      ...RECORDS[i % 4],
      '=label': label,
      at: '2024-01-02T03:04:05Z',
    }));
    records.push(Object.fromEntries(Object.keys(records[0]).map((name) => [name, null])));
    const { matrix, schema } = toTrainingRows(records, quiet);
    for (const rows of [matrix, records]) {
      await write(at(`t.${format}`), rows);
      expect((await read(at(`t.${format}`), { schema })).records()).toEqual(records);
    }
    if (format === 'csv') expect(readFileSync(at('t.csv'), 'utf8')).not.toMatch(/(^|,)"?[=@]/m);
  });

  test('gives back codes, with identifiers or without, and exact floats', async () => {
    const data = Float32Array.of(0.1, Number.NaN, Number.NaN, Number.NaN, 3, 4);
    for (const ids of [undefined, [{ name: 'key', values: ['007', 'b', null] }]]) {
      await write(at(`c.${format}`), { data, shape: [3, 2], ids }, { codes: true });
      expect(await read(at(`c.${format}`), { codes: true })).toEqual({
        data: Float64Array.from(data),
        shape: [3, 2],
        ids,
      });
    }
  });
});

test('bodies, labels and arrays', async () => {
  const table = await readSource(sourceOf(await writeToBuffer('csv', RECORDS)), 'csv');
  expect(table.records()).toEqual(RECORDS);
  await expectError(writeToBuffer('npy', table), 'UNKNOWN_FORMAT', /"town": it is a category/);
  expect(rowsOf(await readSource(sourceOf(await writeToBuffer('npy', [{ a: 1, b: 2 }])), 'npy'))).toEqual([
    [1, 2],
  ]);
  expect(await readLabelsFile(saved('cat\ndog\ncat\n'))).toEqual(['cat', 'dog', 'cat']);
  const schema = { kind: 'matrix', dtype: 'uint8', shape: [2] };
  expect(rowsOf(await read(saved('a,b\n1,2\n'), { schema }))).toEqual([[1, 2]]);
  await expectError(read(saved('1,2,3\n'), { schema }), 'BAD_SHAPE', /Expected 2 values/);
});
