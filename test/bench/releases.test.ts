import { expect, test } from 'vitest';
import { ROOT, scratchFolder } from '../support/helpers.js';
import { bench, reportAt, TINY, tinyImages } from './harness.js';

const path = scratchFolder();

test('each piece of work gets a ratio, and a missing data set is skipped', async () => {
  const flags = [
    '--only',
    'mixed,imported,http-cost',
    '--fashion-mnist',
    path('absent'),
    '-o',
    path('speed'),
  ];
  const result = await bench(['releases', ROOT, ...TINY, ...flags]);
  expect(result.status, result.err).toBe(0);
  const [mixed, imported, http] = reportAt(path('speed')).sections;
  expect(mixed.targets.map(({ name }) => name).join()).toMatch(/train.*encode.*decode/);
  for (const { measured } of [...mixed.targets, ...imported.targets]) expect(measured.low).toBeGreaterThan(0);
  expect(http.skipped).toContain('--fashion-mnist');
});

test('two workers are set against two processes, in both releases', async () => {
  const flags = [
    '--only',
    'two-workers',
    '--fashion-mnist',
    await tinyImages(path('images')),
    '-o',
    path('two'),
  ];
  const result = await bench(['releases', ROOT, ...TINY, ...flags]);
  expect(result.status, result.err).toBe(0);
  const [{ tables, targets }] = reportAt(path('two')).sections;
  expect(tables[0].rows.map(([, work]) => work)).toEqual(['encode', 'decode', 'encode', 'decode']);
  expect(targets.map(({ must }) => must)).toEqual([0.85, 0.85]);
});

test('a name that is no commit is refused', async () => {
  const result = await bench(['releases', 'no-such-commit', '-o', path('none')]);
  expect(result).toMatchObject({ status: 1, err: expect.stringContaining('Expected a commit') });
});
