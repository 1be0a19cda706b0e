import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/helpers.js';

/** The table in docs/architecture.md. Each place may also import from itself. */
const MAY_IMPORT = {
  'native/core': [],
  'native/addon': ['native/core'],
  'src/errors': [],
  'src/data': ['src/errors'],
  'src/model': ['src/errors', 'src/data'],
  'src/engine': ['src/errors', 'src/data', 'src/model'],
  'src/forest': ['src/errors', 'src/data', 'src/model', 'src/engine'],
  'src/cluster': ['src/errors', 'src/data', 'src/model', 'src/engine'],
  'src/server': ['src/errors', 'src/data', 'src/forest'],
  'src/index': ['src/errors', 'src/data', 'src/engine', 'src/forest'],
  'src/web': [],
};

const placeOf = (path) => /^\w+\/\w+/.exec(path)?.[0] ?? path;

function importsOf(path) {
  const text = readFileSync(join(ROOT, path), 'utf8');
  if (path.startsWith('native/'))
    return [...text.matchAll(/^#include "((?:core|addon|test)\/.*)"/gm)].map(([, name]) => `native/${name}`);
  return [...text.matchAll(/(?:from |import ?\(?)'(\.[^']*)'/g)].map(([, name]) => join(dirname(path), name));
}

test('imports run one way', () => {
  const imports = ['src', 'native/core', 'native/addon']
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((name) => join(top, name)))
    .filter((path) => /\.(ts|h|cpp)$/.test(path) && placeOf(path) !== 'src/cli')
    .flatMap((path) => importsOf(path).map((target) => ({ path, from: placeOf(path), to: placeOf(target) })))
    .filter(({ from, to }) => from !== to);
  expect(imports).toContainEqual(expect.objectContaining({ from: 'native/addon', to: 'native/core' }));
  expect(imports).toContainEqual(expect.objectContaining({ from: 'src/forest', to: 'src/engine' }));
  expect(imports.filter(({ from, to }) => !MAY_IMPORT[from]?.includes(to))).toEqual([]);
});
