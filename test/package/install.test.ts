/** Which addon is installed and loaded. A stand-in for node-gyp spares these tests the compiler. */
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run, scratchFolder } from '../support/helpers.js';

const root = scratchFolder();
const PREBUILT = `prebuilds/${process.platform}-${process.arch}/eforest.node`;
const COMPILED = 'build/Release/eforest.node';
const NODE_GYP = `#!/bin/sh
test -z "$COMPILER_ERROR" || { echo "$COMPILER_ERROR" >&2; exit 1; }
echo "make: Entering directory"
for source in $(cat native/sources.txt); do
  echo "  CXX(target) Release/obj.target/eforest/\${source%cpp}o"
done
`;
writeFileSync(root('node-gyp'), NODE_GYP, { mode: 0o755 });

/** `addons` says of each path whether the addon there works. */
function packageWith(name, addons, { isCheckout = false } = {}) {
  const at = (path = '') => join(root(name), path);
  for (const path of [
    'package.json',
    'dist/src/runtime/addon.js',
    'dist/src/errors.js',
    'dist/src/problems.js',
    'dist/src/wording.js',
  ])
    cpSync(join(ROOT, path), at(path));
  for (const path of ['native', 'node_modules', 'scripts', ...(isCheckout ? ['src'] : [])])
    symlinkSync(join(ROOT, path), at(path));
  for (const [path, works] of Object.entries(addons)) {
    mkdirSync(dirname(at(path)), { recursive: true });
    if (works) cpSync(join(ROOT, COMPILED), at(path));
    else writeFileSync(at(path), 'built for another system');
  }
  const PATH = `${root()}${delimiter}${process.env.PATH}`;
  const node = (args, variables) => run(process.execPath, args, { cwd: at(), env: { PATH, ...variables } });
  return {
    install: (variables) => node(['scripts/install.js'], variables),
    load: () => node(['--input-type=module', '-e', "(await import('./dist/src/runtime/addon.js')).addon()"]),
  };
}

const SILENT = { status: 0, out: '', err: '' };
const PROGRESS = {
  status: 0,
  out: '',
  err: expect.stringMatching(/^(Compiling the addon: file \d+ of \d+\n){4}Compiled the addon in \d+ s\.\n$/),
};

test('a prebuilt addon that loads is used, unless a build from source is asked for', async () => {
  const { install, load } = packageWith('prebuilt', { [PREBUILT]: true });
  // Before any script has run, since npm may block it.
  expect(await load()).toMatchObject(SILENT);
  expect(await install()).toMatchObject(SILENT);
  expect(await install({ npm_config_build_from_source: 'true' })).toMatchObject(PROGRESS);
});

test.for([
  ['is missing', {}],
  ['does not load', { [PREBUILT]: false }],
])(
  'where it %s the addon is compiled, with progress in place of the lines of make',
  async ([name, addons]) => {
    expect(await packageWith(name, addons).install()).toMatchObject(PROGRESS);
  },
);

test('what was compiled comes before a prebuilt addon', async () => {
  expect(await packageWith('both', { [PREBUILT]: false, [COMPILED]: true }).load()).toMatchObject(SILENT);
});

test('a checkout always compiles', async () => {
  const built = packageWith('built', { [PREBUILT]: true, [COMPILED]: true }, { isCheckout: true });
  expect(await built.install()).toMatchObject(PROGRESS);
});

test("a failure shows the compiler's errors, and what a build needs", async () => {
  expect(await packageWith('failing', {}).install({ COMPILER_ERROR: 'g++: not found' })).toMatchObject({
    status: 1,
    err: expect.stringMatching(/^g\+\+: not found\n.*C\+\+20 compiler, make and Python/),
  });
});
