import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder } from '../support/helpers.js';
import { bench, reportAt, TINY } from './harness.js';

const path = scratchFolder();

/** A built checkout that is this one, but for the seeds of its random trees on tables. */
function otherRelease() {
  const own = (file) => JSON.stringify(join(ROOT, 'dist/src', file));
  mkdirSync(path('other/dist/src/cli'), { recursive: true });
  writeFileSync(path('other/package.json'), '{"type": "module"}');
  writeFileSync(path('other/dist/src/cli/main.js'), `import ${own('cli/main.js')};`);
  writeFileSync(
    path('other/dist/src/index.js'),
    `import * as own from ${own('index.js')};
     export * from ${own('index.js')};
     export const train = (rows, options) =>
       own.train(rows, rows instanceof own.Table ? { ...options, seed: 1 } : options);`,
  );
  return path('other');
}

test('identity names the results that differ from another release, and no others', async () => {
  const result = await bench([
    'releases',
    otherRelease(),
    ...TINY,
    '--only',
    'identity',
    '-o',
    path('identity'),
  ]);
  expect(result.status, result.err).toBe(0);
  const { rows } = reportAt(path('identity')).sections[0].tables[0];
  const verdicts = Object.fromEntries(rows.map(([forest, made]) => [forest, made]));
  expect(verdicts['random, mixed table']).toMatch(/^different: fingerprint, codes.*rules, scores$/);
  expect(Object.keys(verdicts).filter((forest) => verdicts[forest] !== 'same')).toEqual(
    Object.keys(verdicts).filter((forest) => forest.endsWith('mixed table')),
  );
  expect(new Set(rows.map(([, , opened]) => opened))).toEqual(new Set(['same']));
});

test('each piece of work gets a ratio, and a missing data set is skipped', async () => {
  const flags = ['--only', 'mixed,http', '--fashion-mnist', path('absent'), '-o', path('speed')];
  const result = await bench(['releases', otherRelease(), ...TINY, ...flags]);
  expect(result.status, result.err).toBe(0);
  const [mixed, http] = reportAt(path('speed')).sections;
  expect(mixed.targets.map(({ name }) => name).join()).toMatch(/train.*encode.*decode.*score.*rules/);
  for (const { measured } of mixed.targets) expect(measured.low).toBeGreaterThan(0);
  expect(http.skipped).toContain('--fashion-mnist');
});

test('a name that is no commit is refused', async () => {
  const result = await bench(['releases', 'no-such-commit', '-o', path('none')]);
  expect(result).toMatchObject({ status: 1, err: expect.stringContaining('Expected a commit') });
});
