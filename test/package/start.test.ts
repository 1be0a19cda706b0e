import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { COMMAND, eforest, ROOT, run, scratchFolder } from '../support/helpers.js';

const at = scratchFolder();
const env = { ...process.env, EFOREST_ADDON: undefined };
const node = (...args) => run(process.execPath, args, { cwd: at(), env });

describe('without its addon', () => {
  const MEND = /The native addon did not load: .*C\+\+20.*run: rm -rf build && npm run install/;
  const copy = (line) => node(at('dist/src/cli/main.js'), ...line.split(' '));

  beforeAll(() => {
    for (const name of ['package.json', 'dist']) cpSync(join(ROOT, name), at(name), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), at('node_modules'));
    writeFileSync(at('rows.csv'), 'a,b\n1,2\n3,4\n');
  });

  test('help works', async () => {
    expect(await copy('--help')).toMatchObject({ status: 0, out: expect.stringContaining('train') });
  });

  test('the library loads, and its work fails with the mend', async () => {
    const program = `import { train } from 'eforest';
      await train([[1], [2]]).catch(({ code, message }) => console.log(code, message));`;
    const { out } = await node('--input-type=module', '-e', program);
    expect(out).toMatch(/^NO_ADDON .*No native build was found/);
    expect(out).toMatch(MEND);
  });

  test('the command gives the mend for one that is there but does not load', async () => {
    mkdirSync(at('build/Release'), { recursive: true });
    writeFileSync(at('build/Release/eforest.node'), 'built for another system');
    const { status, err } = await copy('train rows.csv -o rows.eforest');
    expect({ status, lines: err.trim().split('\n') }).toEqual({
      status: 1,
      lines: [expect.stringMatching(MEND)],
    });
  });

  test('a wrong EFOREST_ADDON is blamed', async () => {
    const { err } = await eforest(['info', at('rows.eforest')], {
      env: { ...env, EFOREST_ADDON: at('no.node') },
    });
    expect(err).toMatch(/no\.node.*EFOREST_ADDON names it/);
  });
});

test('the command starts without the libraries that only some of its work needs', async () => {
  const hooks = `import { writeSync } from 'node:fs';
    export const resolve = (name, context, next) => (writeSync(2, name + '\\n'), next(name, context));`;
  writeFileSync(at('hooks.mjs'), hooks);
  writeFileSync(
    at('register.mjs'),
    `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`,
  );
  const { status, err } = await node(
    '--import',
    pathToFileURL(at('register.mjs')).href,
    COMMAND,
    '--version',
  );
  expect(status).toBe(0);
  expect(new Set(err.match(/^[@\w][\w./-]*$/gm))).toEqual(new Set(['commander', 'leven', 'piscina']));
});
