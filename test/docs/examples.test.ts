/** Runs the manual's examples as they stand, each page in a folder of its own. */
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { pythonOf } from '#bench/peers/peer.js';
import { COMMAND, ROOT, run, scratchFolder } from '../support/helpers.js';
import { NO_PYTHON, skipsPython } from '../support/python.js';
import { examplesOf, withoutFigures } from './blocks.js';
import { adult, customers, labelled, mnist, photos } from './files.js';

const root = scratchFolder();

/** The README goes on from what the first example of importing saved. */
function booster(at) {
  for (const name of skipsPython ? [] : ['booster.ubj', 'leaves.npy'])
    copyFileSync(root(`docs/importing.md/${name}`), at(name));
}

const PAGES = {
  'docs/method.md': [],
  'docs/command.md': [customers, photos],
  'docs/library.md': [customers],
  'docs/data-files.md': [],
  'docs/errors.md': [],
  'docs/features.md': [labelled],
  'docs/importing.md': [customers, adult],
  'README.md': [mnist, customers, booster],
};

const PROGRAMS = {
  sh: (code) => ['bash', ['-eo', 'pipefail', '-c', code.replace(/^npm .*$/gm, '')]],
  js: (code) => [process.execPath, ['--input-type=module', '-e', code]],
  python: (code) => [pythonOf('sklearn'), ['-c', code]],
};

/** A server takes a free port, and is stopped once it says that it is ready. */
const EFOREST = `#!/bin/sh
test "$1" = serve || exec "${process.execPath}" "${COMMAND}" "$@"
mkfifo ready
PORT=0 "${process.execPath}" "${COMMAND}" "$@" > ready &
exec < ready
read -r first rest
kill $! && wait $! && test "$first" = Serving
`;

mkdirSync(root('node_modules'));
symlinkSync(ROOT, root('node_modules/eforest'));
writeFileSync(root('eforest'), EFOREST, { mode: 0o755 });
const env = {
  ...process.env,
  PATH: `${root()}${delimiter}${process.env.PATH}`,
  EFOREST_WORKERS: '1',
  // LightGBM sets its own count of threads, which spin on a busy machine.
  OMP_THREAD_LIMIT: '1',
  OPENBLAS_NUM_THREADS: '1',
  FORCE_COLOR: undefined,
};

const needsPython = ({ language, code }) => language === 'python' || /booster\.ubj|income\.txt/.test(code);
const headingOf = (anchor) => new RegExp(`^#+ ${anchor.replaceAll('-', '[ -]')}$`, 'im');

describe.each(Object.entries(PAGES))('%s', (page, makers) => {
  const at = (name = '') => root(join(page, name));
  const examples = examplesOf(page);

  beforeAll(async () => {
    mkdirSync(at(), { recursive: true });
    for (const make of makers) await make(at);
  });

  test('has no block that is not run', () => {
    expect(examples.filter(({ language }) => !(language in PROGRAMS))).toEqual([]);
    expect(examples).not.toEqual([]);
  });

  test.for(examples)('the $language example at line $line runs', async (example, { skip }) => {
    skip(skipsPython && needsPython(example), NO_PYTHON);
    const { status, out, err } = await run(...PROGRAMS[example.language](example.code), { cwd: at(), env });
    expect(status, err).toBe(0);
    const compared = example.isMeasured ? withoutFigures : String;
    if (example.output) expect(compared(out)).toBe(compared(example.output));
    if (page === 'docs/features.md' && example.output) expect(Number(/[\d.]+/.exec(out))).toBeGreaterThan(85);
  });

  test('links to pages and headings that exist', () => {
    const links = readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g);
    for (const [link, file, anchor] of links) {
      const target = file ? join(ROOT, page, '..', file) : join(ROOT, page);
      expect(existsSync(target), link).toBe(true);
      if (anchor) expect(readFileSync(target, 'utf8'), link).toMatch(headingOf(anchor));
    }
  });
});
