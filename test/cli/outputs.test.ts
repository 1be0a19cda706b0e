/** No command loses a file. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { drawShapes } from '#src/data/rows/drawings.js';
import { load, train, write } from '#src/index.js';
import { LIGHTGBM } from '../model/foreign-files.js';
import { commandIn } from '../support/command.js';
import { COMMAND, randomBytes, run, scratchFolder } from '../support/helpers.js';
import { until } from '../support/processes.js';

const at = scratchFolder();
const env = { ...process.env, EFOREST_WORKERS: '1' };
const shell = (line) =>
  run('sh', ['-c', `eforest() { "$NODE" "$MAIN" "$@"; }; ${line}`], {
    cwd: at(),
    env: { ...env, NODE: process.execPath, MAIN: COMMAND },
  });
const inProcess = commandIn(at());
/** Only a line that redirects needs a shell, and so a process. */
const command = (line) => (/[<>]/.test(line) ? shell(`eforest ${line}`) : inProcess(line));
const start = (line) => spawn(process.execPath, [COMMAND, ...line.split(' ')], { cwd: at(), env });

const allFiles = () =>
  readdirSync(at(), { recursive: true })
    .filter((name) => statSync(at(name)).isFile())
    .sort()
    .map((name) => [name, readFileSync(at(name), 'latin1')]);

const rows = randomBytes(20, 3);
const forest = await train(rows, { trees: 4 });
for (const name of ['m', 'model.json']) await forest.save(at(name));
mkdirSync(at('parts'));
for (const name of ['in.csv', 'rows.json', 'parts/0.parquet']) await write(at(name), rows);
await write(at('photos/'), drawShapes(2, 0));
await (await train(drawShapes(2, 0), { trees: 2, sample: 0 })).save(at('photos.eforest'));
writeFileSync(at('forest.txt'), LIGHTGBM);
symlinkSync('in.csv', at('soft.csv'));
linkSync(at('in.csv'), at('hard.csv'));
await command('encode m in.csv -o codes.csv');

test.each([
  'encode m rows.json -o rows --format csv',
  'encode model.json in.csv -o model --format csv',
  'encode m - -o in.csv --input-format csv < in.csv',
  'encode m in.csv >> in.csv',
  'encode m soft.csv -o hard.csv',
  'encode m parts -o parts/0.parquet',
  'decode m codes.csv -o codes.csv.json',
  'score m in.csv -o m --format csv',
  'evaluate photos.eforest photos --picture photos/000001.png',
  'info m >> m',
  'train - --input-format csv -o in.csv < in.csv',
  'import forest.txt --data - --input-format csv -o in.csv < in.csv',
  'bench rows.json -o rows --quick',
])('%s is refused', async (line) => {
  const before = allFiles();
  const { status, err } = await command(line);
  expect([status, err]).toEqual([2, expect.stringContaining('is also an input')]);
  expect(allFiles()).toEqual(before);
});

test('a result may be written again into a folder of images', async () => {
  writeFileSync(at('photos/codes.parquet'), 'old');
  expect((await command('encode photos.eforest photos -o photos/codes.parquet')).status).toBe(0);
});

test.each([
  ['is a folder', 'a.csv', (path) => mkdirSync(path), /a\.csv\.json: /],
  [
    'holds something else',
    'b.csv',
    (path) => writeFileSync(path, '[1]'),
    /b\.csv\.json, which holds something else/,
  ],
  ['would have too long a name', `${'c'.repeat(250)}.csv`, () => {}, /name too long/],
])('old codes stay where the fingerprint file %s', async (_, name, prepare, message) => {
  writeFileSync(at(name), 'old');
  prepare(at(`${name}.json`));
  const before = allFiles();
  const { status, err } = await command(`encode m in.csv -o ${name}`);
  expect([status > 0, err, allFiles()]).toEqual([true, expect.stringMatching(message), before]);
});

test('the old fingerprint stays where the codes fail', async () => {
  const before = allFiles();
  expect((await command('encode photos.eforest in.csv -o codes.csv')).status).toBe(1);
  expect(allFiles()).toEqual(before);
});

test('SIGHUP leaves the old files, and no scratch file', async () => {
  const before = allFiles();
  const child = start('encode m - --input-format csv -o codes.csv');
  await until(() => readdirSync(at()).some((name) => /^\.codes\.csv\.\w{8}\.tmp$/.test(name)));
  child.kill('SIGHUP');
  expect([await once(child, 'exit'), allFiles()]).toEqual([[null, 'SIGHUP'], before]);
});

test('train saves its model though nobody reads its warnings', async () => {
  writeFileSync(
    at('named.csv'),
    `name,n\n${Array.from({ length: 200 }, (_, i) => `no${i}x,${i % 5}\n`).join('')}`,
  );
  const child = start('train named.csv --trees 3 -o unheard');
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect((await load(at('unheard'))).info.trees).toBe(3);
});
