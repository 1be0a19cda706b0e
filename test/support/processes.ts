import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** A process whose output is gathered, and which can be killed outright. */
export function launch(program, args, options = {}) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const exited = once(child, 'close').then(([status]) => status);
  const handle = {
    pid: child.pid,
    output: '',
    exited,
    kill(signal = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      handle.output += chunk;
    });
  }
  return handle;
}

export async function until(holds) {
  for (const end = Date.now() + 60_000; !(await holds()); await new Promise((done) => setTimeout(done, 10))) {
    if (Date.now() > end) throw new Error(`It never came true: ${holds}`);
  }
}
