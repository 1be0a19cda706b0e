import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { drawShapes } from '#src/data/rows/drawings.js';
import { read, write } from '#src/index.js';
import { commandIn } from '../support/command.js';
import { COMMAND, run, scratchFolder } from '../support/helpers.js';
import { people } from '../support/people.js';

const at = scratchFolder();
const command = commandIn(at());
const linesOf = ({ out }) =>
  out
    .trimEnd()
    .split('\n')
    .map((line) => line.split(','));

const named = (rows) => rows.map((row, i) => ({ ...row, key: `p${i}`, notes: i === 0 ? '=1+1' : 'none' }));
await write(at('people.csv'), named(people(1000, 1)));
await command('train people.csv -o m.eforest --trees 1 --id key --ignore notes');

test('a --sample past its limit is refused, not capped', async () => {
  expect(await command('train people.csv -o capped.eforest --sample 99999999999')).toMatchObject({
    status: 2,
    err: expect.stringMatching(/--sample.*from 0 to/),
  });
});

describe('score', async () => {
  const rows = named(people(400, 2));
  [rows[7].age, rows[300].city] = [900, 'Olso'];
  await write(at('today.csv'), rows);
  await write(
    at('moved.csv'),
    rows.map((row) => ({ ...row, weight: 0, city: 'Lima' })),
  );

  test('--top gives the most unusual rows first, with their numbers, also across files', async () => {
    const [header, ...lines] = linesOf(await command('score m.eforest today.csv today.csv --top 4'));
    expect(header.slice(0, 5)).toEqual(['key', 'row', 'score', 'percentile', 'blame1']);
    expect(lines.map(([key, row, , , column]) => [key, row, column])).toEqual([
      ['p7', '7', 'age'],
      ['p7', '407', 'age'],
      ['p300', '300', 'city'],
      ['p300', '700', 'city'],
    ]);
  });

  test('--above gives the rows past a percentile in their order, and the summary counts them', async () => {
    const [all, some] = [
      await command('score m.eforest today.csv'),
      await command('score m.eforest today.csv --above 95'),
    ];
    const past = linesOf(all)
      .slice(1)
      .flatMap(([key, ...rest], row) => (rest[1] > 95 ? [[key, `${row}`, ...rest]] : []));
    expect(linesOf(some).slice(1)).toEqual(past);
    expect(some.err).toContain(`Past percentile 95: ${past.length} of 400 rows`);
    expect(all.err).not.toMatch(/has moved/);
    expect(linesOf(await command('score m.eforest today.csv --above 100'))).toEqual([linesOf(some)[0]]);
  });

  test('--max-share exits with 3 once the file is written, and moved columns are named', async () => {
    expect(await command('score m.eforest today.csv --max-share 0.05')).toMatchObject({ status: 0 });
    const { status, err } = await command('score m.eforest moved.csv --max-share 0.05 -o odd.csv');
    expect([status, readFileSync(at('odd.csv'), 'utf8').split('\n').length]).toEqual([3, 402]);
    expect(err.match(/Column .* has moved.*/g)).toEqual([
      expect.stringMatching(/"weight" has moved: 100% of its cells are at most 6\d\.\d+, against 10/),
      expect.stringMatching(/"city" has moved: 100% of its cells are "Lima", against 3\d/),
    ]);
  });

  test('a label that has vanished is named, though few rows had it, but passes --max-share', async () => {
    const withRare = people(1000, 1).map((row, i) => (i % 12 === 0 ? { ...row, city: 'Bonn' } : row));
    await write(at('four-cities.csv'), withRare);
    await write(at('three-cities.csv'), people(600, 2));
    await command('train four-cities.csv -o cities.eforest --trees 1');
    const { status, err } = await command('score cities.eforest three-cities.csv --max-share 0.5');
    expect(status).toBe(0);
    expect(err.match(/Column .* has moved.*/g)).toEqual([
      expect.stringMatching(/"city" has moved: 0% of its cells are "Bonn", against 8.4%/),
    ]);
  });

  test('--max-share does not pass an empty file', async () => {
    expect(await command('score m.eforest - --max-share 0.05')).toMatchObject({
      status: 1,
      err: expect.stringMatching(/no rows/),
    });
  });

  test('--max-share does not pass when its output is closed early, which is otherwise no failure', async () => {
    await write(
      at('many.csv'),
      Array.from({ length: 20_000 }, (_, i) => ({ ...rows[i % 400], age: 900 })),
    );
    const intoHead = (flags) => {
      const line = `"$0" "$1" score m.eforest many.csv ${flags} | head -1; exit \${PIPESTATUS[0]}`;
      return run('bash', ['-c', line, process.execPath, COMMAND], { cwd: at() });
    };
    expect(await intoHead('--max-share 0.05')).toMatchObject({
      status: 1,
      err: expect.stringMatching(/was closed/),
    });
    expect(await intoHead('--above 50')).toMatchObject({
      status: 0,
      err: expect.not.stringMatching(/eforest:|EPIPE/),
    });
  });

  test.each(['--top 0', '--above 101', '--max-share 5%', '--max-share 5'])(
    '%s is a wrong call',
    async (flag) => {
      expect(await command(`score m.eforest today.csv ${flag}`)).toMatchObject({ status: 2, out: '' });
    },
  );
});

describe('fill', () => {
  test('gives a table back whole, with the columns that are no part of the model in their places', async () => {
    const input =
      'height,weight,age,plan,city,key,notes,extra\n175,77.125,70,,Oslo,007,"a, b",x\n160,61,,basic,Pune,008,,y\n';
    const { out, err } = await command('fill m.eforest -', { input });
    expect(out.replace(/61,\d\d,/, '61,,')).toBe(input.replace('70,,', '70,senior,'));
    expect(err).toBe('');
  });

  test('fills a row of only commas, with a warning, and refuses to ignore a column of the model', async () => {
    const input = 'Title,,,,\n,,,,\nheight,weight,age,plan,city\n,,,,\n160,61,30,basic,Pune\n\n';
    const { out, err } = await command('fill m.eforest -', { input });
    expect(out).toMatch(/^height.*\n17\d\.\d{1,4},7\d\.\d{1,4},4\d,basic,\w+\n160,61,30,basic,Pune\n$/);
    expect(err).toMatch(/Row 0: it has no known cell/);
    expect(await command('fill m.eforest people.csv --ignore Age')).toMatchObject({ status: 2, out: '' });
  });

  test('takes a mask as an image, and writes images', async () => {
    const images = drawShapes(300, 1);
    const pixels = images.data.length / 300;
    const mask = Uint8Array.from({ length: pixels }, (_, pixel) => (pixel < pixels / 2 ? 255 : 0));
    await write(at('images.npy'), images);
    await write(at('mask.png'), { data: mask, shape: [1, ...images.shape.slice(1)] });
    await command('train images.npy -o images.eforest --trees 1');
    await write(at('few.npy'), drawShapes(3, 2));
    expect(await command('fill images.eforest few.npy --mask mask.png -o filled/')).toMatchObject({
      status: 0,
    });
    const [filled, few] = [(await read(at('filled'))).data, drawShapes(3, 2).data];
    const changed = [...few.keys()].filter((cell) => filled[cell] !== few[cell]);
    expect([changed.length > 0, changed.every((cell) => mask[cell % pixels])]).toEqual([true, true]);
    expect((await command('fill images.eforest few.npy --mask mask.png -o mask.png')).err).toMatch(
      /also an input/,
    );
  });
});

describe('similar', async () => {
  writeFileSync(at('points.csv'), 'name,x\na,0\nb,0\nc,4\nd,4\n');
  await command('train points.csv -o points.eforest --trees 1 --method random --id name --sample 0');

  test('searches the data itself, where no row is its own neighbour', async () => {
    const { out } = await command('similar points.eforest - -k 2', {
      input: 'name,x\na,0\nb,0\nc,0\nd,0\ne,3\n',
    });
    expect(out.split('\n').filter((line) => /^(row|0|3|4),/.test(line))).toEqual([
      'row,name,rank,neighbour,neighbour_name,distance',
      ...['0,a,1,1,b,0', '0,a,2,2,c,0', '3,d,1,0,a,0', '3,d,2,1,b,0', '4,e,1,0,a,1.5', '4,e,2,1,b,1.5'],
    ]);
  });

  test('--in names the rows to search among', async () => {
    const { out } = await command('similar points.eforest - --in points.csv --in points.csv -k 3', {
      input: 'x\n3\n',
    });
    expect(out).toBe('row,rank,neighbour,neighbour_name,distance\n0,1,2,c,0.5\n0,2,3,d,0.5\n0,3,6,c,0.5\n');
  });
});
