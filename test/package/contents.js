/** `node contents.js FOLDER [ADDON...]`: an installed package holds what it uses and those addons, and nothing else. */
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const [folder, ...addons] = process.argv.slice(2);
process.chdir(folder);
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const files = readdirSync('.', { recursive: true }).filter(
  (path) => !/^(build|node_modules)\//.test(path) && statSync(path).isFile(),
);
assert.equal(existsSync('build'), addons.length === 0, 'It is compiled if it has no addon, and only then.');

const scripts = new Set(['dist/src/index.js', 'dist/src/web/main.js', manifest.bin.eforest]);
// The first is compiled against, and the second only holds Fastify's own copy at a version.
const libraries = new Set(['node-addon-api', 'light-my-request']);
for (const script of scripts) {
  // The bundle quotes other packages' files. That it stands alone shows when a report is drawn.
  if (script.endsWith('plot-libraries.js')) continue;
  const text = readFileSync(script, 'utf8');
  // Any quoted script counts, since workers are started by name and not imported.
  for (const [, path] of text.matchAll(/'((?:\.[\w./-]*\/)?[\w.-]+\.c?js)'/g))
    scripts.add(join(dirname(script), path));
  for (const [, name] of text.matchAll(/(?:from |import\(|require\()'((?:@[\w-]+\/)?[\w-]+)[/']/g))
    libraries.add(name);
}
assert.deepEqual(Object.keys(manifest.dependencies).sort(), [...libraries].sort());

const isSource = (path) =>
  /^native\/(addon|core)\/.*\.(cpp|cc|h)$|^python\/eforest\/(\w+\.py|py\.typed)$/.test(path);
const isDeclaration = (path) => /^dist\/src\/.*\.d\.c?ts$/.test(path);
/** A module of types alone compiles to an empty script. */
const isEmpty = (path) => readFileSync(path, 'utf8').trim() === 'export {};';
assert.deepEqual(
  files
    .filter((path) => !scripts.has(path) && !isSource(path) && !isDeclaration(path) && !isEmpty(path))
    .sort(),
  [
    'LICENSE',
    'README.md',
    'binding.gyp',
    'dist/bench/report/plot-libraries.licenses.md',
    'dist/src/web/index.html',
    'dist/src/web/style.css',
    'native/sources.txt',
    'package.json',
    'python/eforest_export.py',
    'python/pyproject.toml',
    'scripts/install.js',
    ...addons,
  ].sort(),
);
