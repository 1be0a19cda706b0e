/** What is written is no more readable than what was read. */
import { chmodSync, chownSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { drawShapes } from '#src/data/rows/drawings.js';
import { train, write } from '#src/index.js';
import { LIGHTGBM } from './model/foreign-files.js';
import { ROOT, randomBytes, run, scratchFolder } from './support/helpers.js';

const at = scratchFolder();
const modeOf = (name) => statSync(at(name)).mode & 0o777;

// Each in a process of its own, since what was read holds for the rest of the process.
test.for([
  ['a forest', 'forest.txt', "(await eforest.importForest('forest.txt')).save('a forest')"],
  [
    'an image',
    'images/000001.png',
    "eforest.write('an image', await eforest.read('images'), { format: 'npy' })",
  ],
  [
    'a subfolder',
    'nested/inner',
    "eforest.write('a subfolder', eforest.readBatches('nested'), { format: 'npy' })",
  ],
])('%s that is private makes the result so', async ([name, secret, call]) => {
  writeFileSync(at('forest.txt'), LIGHTGBM);
  mkdirSync(at('nested'), { recursive: true });
  if (secret !== 'forest.txt')
    await write(at(name === 'an image' ? 'images/' : 'nested/inner/'), drawShapes(2, 0));
  chmodSync(at(secret), 0o700);
  const script = `import * as eforest from '${ROOT}/dist/src/index.js'; await ${call};`;
  const { status } = await run(process.execPath, ['--input-type=module', '-e', script], { cwd: at() });
  expect([status, modeOf(name)]).toEqual([0, 0o600]);
});

test('a file is private until it is whole, and then has the usual mode', async () => {
  const modes = [];
  async function* batches() {
    yield randomBytes(2, 2);
    modes.push(
      ...readdirSync(at())
        .filter((name) => name.startsWith('.late.csv.'))
        .map(modeOf),
    );
  }
  await write(at('late.csv'), batches());
  await write(at('usual/'), drawShapes(1, 0));
  const usual = (mode) => mode & ~process.umask();
  expect([modes, modeOf('late.csv'), modeOf('usual')]).toEqual([[0o600], usual(0o666), usual(0o777)]);
});

test('a file that is replaced keeps its mode, its group, and for root its owner', async () => {
  const [uid, gid] = process.getuid() === 0 ? [1234, 5678] : [process.getuid(), process.getgroups().at(-1)];
  writeFileSync(at('owned'), 'old');
  chownSync(at('owned'), uid, gid);
  chmodSync(at('owned'), 0o660);
  await (await train([1, 2], { trees: 1 })).save(at('owned'));
  expect([statSync(at('owned')), modeOf('owned')]).toMatchObject([{ uid, gid }, 0o660]);
});
