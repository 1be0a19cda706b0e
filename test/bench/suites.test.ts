import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { drawRows } from '#bench/drawn-rows.js';
import { runClients } from '#bench/http/client.js';
import { encodeJob, roundTripOf } from '#bench/jobs.js';
import { timed } from '#bench/measure.js';
import { coresFor } from '#bench/scaling/sizing.js';
import { train, write } from '#src/index.js';
import { eforest, expectError, ROOT, randomBytes, scratchFolder } from '../support/helpers.js';
import { lacksPython } from '../support/needs.js';
import { bench, reportAt, TINY, tinyImages } from './harness.js';

const path = scratchFolder();

const targetsOf = (stem) => reportAt(path(stem)).sections.flatMap(({ targets = [] }) => targets);

const sectionOf = (stem, title) => reportAt(path(stem)).sections.find((section) => section.title === title);
const worksOf = (stem) =>
  sectionOf(stem, 'What this machine gives')
    .tables[0].rows.map(([work]) => work)
    .join();
const coresTableOf = (stem) => sectionOf(stem, 'How many cores a server needs').tables[0];

const PEOPLE = Array.from({ length: 200 }, (_, row) => ({
  age: row % 7 === 0 ? null : 20 + (row % 50),
  city: row % 10 === 0 ? 'Oslo' : 'Lima, Peru',
  joined: `2024-03-${10 + (row % 20)}`,
}));

async function smallFile(name) {
  await write(path(name), randomBytes(100, 8));
  return path(name);
}

test('eforest bench writes a report that a later run is compared with', async () => {
  const data = await smallFile('<b>.npy');
  const first = await eforest(['bench', data, ...TINY, '--cores', '5', '-o', path('new/first.html')]);
  expect(first).toMatchObject({ status: 0, out: expect.stringContaining('on 5 cores') });
  expect(first.out).not.toMatch(/Targets|-\d[\d.,]* ms|NaN|∞/);
  expect(targetsOf('new/first')).toEqual([]);
  expect(worksOf('new/first')).toMatch(/train.*score,fill.*CSV.*HTTP/);
  expect(readFileSync(path('new/first.html'), 'utf8')).toContain('&#60;b&#62;.npy');
  expect(reportAt(path('new/first')).sections.filter((section) => section.skipped)).toEqual([]);

  const again = [...TINY, '--only', 'workers', '-o', path('second'), '--compare', path('new/first.json')];
  expect((await eforest(['bench', data, ...again])).status).toBe(0);
  const [, ...sweeps] = reportAt(path('second')).sections.at(-1).tables;
  expect(sweeps.map(({ rows }) => rows.map(([name]) => name))).toEqual(
    new Array(7).fill(['workers 1', 'workers 2']),
  );
  expect(await eforest(['bench', ...again])).toMatchObject({
    status: 2,
    err: expect.stringContaining(
      'this run measures scaling on a new model of 32 trees, on built-in drawings',
    ),
  });
});

test("eforest bench sizes a server for a table's model, on rows that it draws", async () => {
  await (await train(PEOPLE, { trees: 8 })).save(path('my people#'));
  const flags = [
    '--only',
    'serving',
    '--rate',
    '5000',
    '--batch',
    '20',
    '--batch',
    '1',
    '-o',
    path('people'),
  ];
  const result = await eforest(['bench', path('my people#'), ...TINY, ...flags]);
  expect(result).toMatchObject({ status: 0, out: expect.stringContaining('with 8 trees, on made-up rows') });
  const { title, columns, rows } = coresTableOf('people');
  expect(title).toContain('5,000 rows a second');
  expect(columns.slice(2).map((column) => column.title)).toEqual(['JSON', 'CSV', 'msgpack', 'Arrow']);
  expect(rows.map(([route, count]) => `${route} ${count}`).join()).toBe(
    'encode 1,encode 20,decode 1,decode 20,score 1,score 20,fill 1,fill 20',
  );
  for (const cores of rows.flatMap((row) => row.slice(2))) expect(cores).toMatch(/^[1-9]/);
});

test('a model without predictors is measured on the given rows, in what it can do', async () => {
  const data = await smallFile('bytes.npy');
  await (await train(randomBytes(100, 8), { bytes: 4, rotate: true, sample: 0 })).save(
    path('rotated.eforest'),
  );
  const flags = ['--only', 'serving,workers', '-o', path('rotated')];
  const result = await eforest(['bench', path('rotated.eforest'), data, data, ...TINY, ...flags]);
  expect(result).toMatchObject({ status: 0, out: expect.stringContaining('bytes.npy and more') });
  expect(result.out).toMatch(/JSON +CSV +msgpack +npy +Arrow/);
  expect(worksOf('rotated')).toBe('encode,decode,encode a CSV file,encode over HTTP');
});

test("drawn rows have each column's values, about as often as training had them", async () => {
  const rows = drawRows(await train(PEOPLE, { trees: 8 }), 2000).records();
  const shareOf = (holds) => rows.filter(holds).length / rows.length;
  expect(shareOf(({ city }) => city === 'Oslo')).toBeCloseTo(0.1, 1);
  expect(shareOf(({ age }) => age === null)).toBeCloseTo(1 / 7, 1);
  expect(shareOf(({ age }) => age === null || (Number.isInteger(age) && age >= 20 && age < 70))).toBe(1);
  for (const name of ['city', 'joined'])
    expect(new Set(rows.map((row) => row[name]))).toEqual(new Set(PEOPLE.map((row) => row[name])));
});

test('cores are counted at 70% of their time, and one main thread serves only so much', () => {
  const costs = (main) => ({ coreCost: [1e-4, 1e-4, 9e-4], spent: { main, units: 1e6 } });
  expect([coresFor(10, costs(1)), coresFor(1e5, costs(1)), coresFor(1e5, costs(20))]).toEqual([
    '1',
    '15',
    '15 in 3 servers',
  ]);
});

test.each([
  [['absent.eforest'], 1, /absent.eforest: no such file/],
  [['rows.npy', 'model.eforest'], 2, /model.eforest: It is a model/],
  [['model.eforest', 'rows.npy'], 1, /rows.npy: Expected 3 values in each row/],
  [['model.eforest', 'none.npy'], 1, /none.npy: There are no rows/],
  [['model.eforest', '--only', 'isa'], 2, /one of serving.*latency for --only/],
  [['model.eforest', '--batch', '3000000'], 2, /--batch may be at most 2,500,000/],
])('eforest bench refuses the files %j', async (args, status, message) => {
  await (await train(randomBytes(20, 3), { trees: 4 })).save(path('model.eforest'));
  await write(path('none.npy'), randomBytes(0, 3));
  await smallFile('rows.npy');
  const result = await eforest(['bench', ...args, '--quick'], { cwd: path() });
  expect(result).toMatchObject({ status, err: expect.stringMatching(message) });
});

test.each([
  [['--only', 'speed'], 2, /one of serving, workers, cores/],
  [['--cores', '1'], 2, /from 2 to/],
  [['--minutes', '0'], 2, /minutes above 0/],
  [['--compare', 'absent.json'], 1, /absent.json: no such file/],
  [['--compare', 'other.json'], 1, /not a report/],
])('eforest bench refuses %j', async (flags, status, message) => {
  writeFileSync(path('other.json'), '{"format": 1}');
  const result = await eforest(['bench', '--quick', ...flags], { cwd: path() });
  expect(result).toMatchObject({ status, out: '', err: expect.stringMatching(message) });
});

test('a wrong result stops a measurement', async () => {
  const rows = randomBytes(20, 4);
  const trip = await roundTripOf(await train(rows, { trees: 4 }), rows);
  trip.codes.data[0] ^= 1;
  await expectError(timed(encodeJob(trip)).run(), 'INTERNAL', /same codes/);
});

test.for(['wrong', 'righ', 'right!'])('a load stops at the reply %j', async (reply, { onTestFinished }) => {
  const server = createServer((_, response) => response.end(reply)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const exchanges = [{ url, headers: {}, body: Buffer.of(), right: Buffer.from('right') }];
  await expect(runClients({ exchanges, clients: 1, seconds: 0 })).rejects.toThrow('two replies');
});

test('the http suite sets a server against the library', async () => {
  const result = await bench(['http', await smallFile('rows.npy'), ...TINY, '-o', path('http')]);
  expect(result).toMatchObject({ status: 0 });
  expect(targetsOf('http')).toHaveLength(2);
});

test('a missing peer is skipped, with the mend', async () => {
  const env = { ...process.env, EFOREST_PEERS: path('none') };
  expect((await bench(['peers', ...TINY, '--only', 'grow', '-o', path('none')], { env })).status).toBe(0);
  expect(reportAt(path('none')).sections[0].skipped).toContain('npm run bench:install');
});

test('the peers suite times scikit-learn', async ({ skip }) => {
  skip(lacksPython());
  const flags = [
    '--only',
    'encode',
    '--fashion-mnist',
    await tinyImages(path('images')),
    '-o',
    path('peers'),
  ];
  expect(await bench(['peers', ...TINY, ...flags])).toMatchObject({ status: 0 });
  expect(targetsOf('peers').map(({ must }) => must)).toEqual([18]);
});

test('the tables suite reads and writes in two releases', async () => {
  const flags = ['--only', 'release', '--against', ROOT, '-o', path('tables')];
  expect(await bench(['tables', ...TINY, ...flags])).toMatchObject({ status: 0 });
  const { rows } = reportAt(path('tables')).sections[0].tables[0];
  expect(rows.map(([work]) => work).join()).toMatch(/read codes.csv.*write mixed.parquet/);
  for (const [, ours, theirs] of rows) expect(Math.min(ours.value, theirs.value)).toBeGreaterThan(0);
});
