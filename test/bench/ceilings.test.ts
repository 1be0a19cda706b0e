import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { overBusiestThread } from '#bench/ceilings/commands.js';
import { ceilingsSection } from '#bench/ceilings/sections.js';
import { cautionsFor } from '#bench/report/cautions.js';
import { bytesMoved } from '#bench/scaling/bandwidth.js';
import { bestOf, whatBinds as whatBindsHere } from '#bench/scaling/summary.js';
import { ceilingOf, whatBinds } from '#bench/usage/ceiling.js';
import { runCommand } from '#bench/usage/command.js';
import { HAS_THREAD_TIMES } from '#bench/usage/threads.js';
import { write } from '#src/index.js';
import { expectError, randomBytes, scratchFolder } from '../support/helpers.js';
import { bench, reportAt, TINY, tinyImages } from './harness.js';

const path = scratchFolder();

const predicted = (main, all, cores = 68) => ({ name: 'job', cores, alone: 68, runs: [{ main, all }] });

test("a ceiling is one worker's time over the main thread's and an even share of the rest", () => {
  expect(ceilingOf(predicted(0, 68)).value).toBe(68);
  expect(ceilingOf(predicted(1, 69)).value).toBe(34);
  expect(ceilingOf(predicted(68, 68)).value).toBe(1);
  expect([predicted(0.1, 68), predicted(1, 69), predicted(0.1, 200)].map(whatBinds)).toEqual([
    'the cores',
    'the main thread',
    'work that each worker adds',
  ]);
});

test('the busiest thread may be the main one or another', () => {
  const over = (main, busiestOther) => overBusiestThread({ alone: 12, runs: [{ main, busiestOther }] }).value;
  expect([over(4, 1), over(1, 3)]).toEqual([3, 4]);
});

test('only 68 cores are judged', () => {
  const { targets } = ceilingsSection('', [predicted(1, 69), predicted(1, 69, 256)]);
  expect(targets).toMatchObject([{ measured: { value: 34 }, must: 48, aim: 62 }]);
});

test('the best count of workers is the least that comes near the fastest', () => {
  const points = [8, 4, 2.05, 2, 3].map((cost, place) => ({ workers: 2 ** place, cost: [cost] }));
  expect(bestOf(points).workers).toBe(4);
});

test.each([
  [{ seconds: 1, main: 0.1, all: 3.9 }, 'the cores'],
  [{ seconds: 2, main: 0.1, all: 7.9 }, 'memory, or threads that share a core'],
  [{ seconds: 2, main: 1.9, all: 4 }, 'the main thread'],
  [{ seconds: 2, main: 0.1, all: 4 }, 'serial steps, or other programs'],
])('four workers that spend %j are bound by %s', (spent, bound) => {
  const one = { workers: 1, spent: { seconds: 4, main: 0.1, all: 4, units: 1 } };
  expect(whatBindsHere([one, { workers: 4, spent: { ...spent, units: 1 } }])).toBe(bound);
});

test('many rows share a pass over the trees, and one row reads only its paths', () => {
  const info = { rowBytes: 100, codeBytes: 20, treeBytes: 1e6, trees: 10, leaves: [512] };
  expect([1, 10_000].map((rows) => bytesMoved(info, rows))).toEqual([120 + 10 * 3 * 64, 120 + 100]);
});

test('a report says when the machine was busy, or the spread too wide', () => {
  const section = (high) => ({ tables: [{ rows: [['row', { value: 10, low: 9, high, runs: 3 }]] }] });
  expect(cautionsFor(section(11), 0.02)).toEqual([]);
  expect(cautionsFor(section(11), 0.5)).toEqual([expect.stringContaining('other programs took 50%')]);
  expect(cautionsFor(section(15), 0)).toEqual([expect.stringContaining('spread is too wide')]);
});

test.runIf(HAS_THREAD_TIMES)('the command tells what its threads used, or why it failed', async () => {
  await write(path('rows.npy'), randomBytes(5000, 20));
  const used = await runCommand(['train', path('rows.npy'), '-o', path('model.eforest')], 2);
  expect(existsSync(path('model.eforest'))).toBe(true);
  expect(Math.min(used.main, used.busiestOther, used.peakBytes)).toBeGreaterThan(0);
  expect(used.all).toBeGreaterThan(Math.max(used.main, used.busiestOther));
  await expectError(runCommand(['info', path('absent')], 1), 'INTERNAL', /eforest info failed.*absent/);
});

test.runIf(HAS_THREAD_TIMES)(
  'the suite predicts for each count of cores, and gives the bytes that a row moves',
  async () => {
    const data = ['--fashion-mnist', await tinyImages(path('images'))];
    const flags = ['--cores', '3', '--cores', '5', '--only', 'train,decode,server', '-o', path('report')];
    const result = await bench(['ceilings', ...TINY, ...data, ...flags]);
    expect(result.status, result.err).toBe(0);
    const [training, decoding, server] = reportAt(path('report')).sections;
    expect(training.tables[0].rows.map(([, cores]) => cores)).toEqual(['3', '5']);
    expect(decoding.tables[0].rows.map(([, cores]) => cores)).toEqual(['3', '5', '3', '5']);
    expect(server.tables[0].rows.at(-1)[0]).toBe('score 200 rows');
    expect(decoding.notes[0]).toMatch(/a row moves \d+ bytes/);
  },
);
