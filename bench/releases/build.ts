/** An earlier commit, built outside the checkout. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { EforestError } from '../../src/index.js';
import { say } from '../../src/terminal/output.js';
import { shown } from '../../src/wording.js';
import { commandIn, ROOT } from '../paths.js';

export interface Release {
  name: string;
  /** The folder of its built checkout. */
  root: string;
}

export const PRESENT: Release = { name: 'present', root: ROOT };

function hashOf(commit: string): string {
  const args = ['rev-parse', '--verify', '--end-of-options', `${commit}^{commit}`];
  const { status, stdout } = spawnSync('git', args, { cwd: ROOT, encoding: 'utf8' });
  if (status === 0) return stdout.trim();
  throw new EforestError(
    'BAD_OPTION',
    `Expected a commit of this repository or the folder of a built checkout, but got ${shown(commit)}.`,
  );
}

/** Builds beside `root` and then renames, so that an interrupted build is never taken for a finished one. */
function build(hash: string, root: string): void {
  say(`Building ${hash} in ${root}. Later runs use it again.`);
  const folder = mkdtempSync(`${root}-`);
  try {
    const archive = execFileSync('git', ['archive', hash], {
      cwd: ROOT,
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    execFileSync('tar', ['-x'], { cwd: folder, input: archive });
    execFileSync('npm', ['ci', '--include', 'dev'], { cwd: folder, stdio: 'pipe' });
    renameSync(folder, root);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** `name` is a commit, or the folder of a checkout that is built already. */
export function releaseOf(name: string): Release {
  if (existsSync(commandIn(name))) return { name: basename(resolve(name)), root: resolve(name) };
  const hash = hashOf(name);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'eforest/releases');
  const root = join(cache, hash);
  mkdirSync(cache, { recursive: true });
  if (!existsSync(root)) build(hash, root);
  return { name: hash.slice(0, 7), root };
}
