/** Files that would swell past any heap, each given to a process that has a small one. */
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { join, sized, sklearn } from './model/foreign-files.js';
import { eforest, scratchFolder } from './support/helpers.js';

const at = scratchFolder();

/** Gzip files may be joined, so 256 MB take no time to make. */
const bomb = (head, unit) =>
  Buffer.concat([gzipSync(head), ...new Array(256).fill(gzipSync(unit.repeat(2 ** 20 / unit.length)))]);
const SHALLOW = `${'['.repeat(60)}${']'.repeat(60)},`;
const [DEEP, TINY] = [/nested too deeply/, /so many tiny arrays/];

test.each([
  ['train', 'deep.json.gz', bomb('', '['), DEEP],
  ['train', 'deep.jsonl', `${'['.repeat(2 ** 22)}\n`, DEEP],
  ['train', 'tiny.json.gz', bomb('[[', SHALLOW), TINY],
  ['train', 'tiny.jsonl', `[${SHALLOW.repeat(2 ** 17)}0]\n`, TINY],
  ['import', 'deep.gz', bomb('{"learner":', '['), DEEP],
  ['import', 'tiny.gz', bomb('{"learner":[', '{},'), TINY],
  ['import', 'export.gz', bomb(sklearn(), '['), DEEP],
  ['import', 'tiny.ubj', join('{', sized('learner'), '[', '[]'.repeat(2 ** 22)), TINY],
  ['import', 'long.gz', bomb('{"learner":[', '0,'), /more memory than Node's heap/],
])('%s refuses %s within a heap of 256 MB', async (command, name, content, message) => {
  writeFileSync(at(name), content);
  const env = { ...process.env, EFOREST_WORKERS: '1', NODE_OPTIONS: '--max-old-space-size=256' };
  const { status, err } = await eforest([command, at(name), '-o', at('never')], { env });
  expect([status, err]).toEqual([1, expect.stringMatching(message)]);
});
