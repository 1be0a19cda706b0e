/** The peers' Python environments, and a process in one of them that answers calls and times them itself. */
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { EforestError, type Matrix, read, write } from '../../src/index.js';
import { ROOT } from '../paths.js';
import { Skipped } from '../suite.js';

export const LIBRARIES = {
  sklearn: 'scikit-learn',
  catboost: 'CatBoost',
  torch: 'PyTorch',
  faiss: 'Faiss',
};
export type Library = keyof typeof LIBRARIES;

export const environmentFor = (threads: number): NodeJS.ProcessEnv => ({
  ...process.env,
  ...Object.fromEntries(['OMP', 'OPENBLAS', 'MKL'].map((name) => [`${name}_NUM_THREADS`, `${threads}`])),
});

export const pythonOf = (library: Library): string =>
  resolve(process.env.EFOREST_PEERS || join(ROOT, '.peers'), library, 'bin/python');

export function installedPython(library: Library): string {
  if (existsSync(pythonOf(library))) return pythonOf(library);
  throw new Skipped(`${LIBRARIES[library]} is not installed. Run: npm run bench:install -- ${library}`);
}

export class Python {
  readonly #script: string;
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #replies: AsyncIterator<string>;
  readonly #folder: string;
  readonly #stored = new Set<string>();

  constructor(library: Library, script: string, threads: number) {
    this.#script = script;
    this.#child = spawn(installedPython(library), [join(ROOT, 'bench', script), library], {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: environmentFor(threads),
    });
    // A process that has died is noticed by its missing reply.
    this.#child.stdin.on('error', () => {});
    this.#replies = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
    this.#folder = mkdtempSync(join(tmpdir(), 'eforest-bench-'));
    process.once('exit', this.stop);
  }

  async call<Reply>(call: string, options: object = {}): Promise<Reply> {
    this.#child.stdin.write(`${JSON.stringify({ call, ...options })}\n`);
    const { done, value } = await this.#replies.next();
    if (!done) return JSON.parse(value);
    throw new EforestError(
      'INTERNAL',
      `${this.#script} stopped in "${call}". If it gave no reason, memory ran out.`,
    );
  }

  /** Writes the rows unless their name is known, and gives the path. */
  async store(name: string, rows: Matrix): Promise<string> {
    const path = join(this.#folder, `${name}.npy`);
    if (!this.#stored.has(name)) await write(path, rows);
    this.#stored.add(name);
    return path;
  }

  /** The seconds are Python's own, without the files. */
  async convert(
    call: 'encode' | 'decode',
    given: Matrix,
    options: object,
  ): Promise<{ result: Matrix; seconds: number }> {
    const [path, output] = [join(this.#folder, 'given.npy'), join(this.#folder, 'result.npy')];
    await write(path, given);
    const { seconds } = await this.call<{ seconds: number }>(call, { ...options, path, output });
    return { result: await read(output), seconds };
  }

  readonly stop = (): void => {
    process.off('exit', this.stop);
    this.#child.kill();
    rmSync(this.#folder, { recursive: true, force: true });
  };
}
