/** Runs the command in this process, which spares each call the start of Node. */
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { runProgram } from '#src/cli/program.js';

function capture(stream) {
  const chunks = [];
  const spy = vi.spyOn(stream, 'write').mockImplementation((chunk, done) => {
    chunks.push(Buffer.from(chunk));
    done?.();
    return true;
  });
  return { spy, bytes: () => Buffer.concat(chunks) };
}

/**
 * Gives a runner of command lines in `folder`, with the same results as `eforest` in helpers.ts. It borrows
 * the process's streams and working folder, so await each call before the next.
 */
export const commandIn =
  (folder) =>
  async (line, { input = '', env = {} } = {}) => {
    const [out, err] = [capture(process.stdout), capture(process.stderr)];
    const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)]));
    for (const [name, value] of Object.entries({ EFOREST_WORKERS: '1', ...env })) vi.stubEnv(name, value);
    const before = process.cwd();
    process.chdir(folder);
    try {
      const status = await runProgram(line.split(' '));
      return { status, bytes: out.bytes(), out: `${out.bytes()}`, err: `${err.bytes()}` };
    } finally {
      process.chdir(before);
      vi.unstubAllEnvs();
      for (const spy of [out.spy, err.spy, stdin]) spy.mockRestore();
    }
  };
