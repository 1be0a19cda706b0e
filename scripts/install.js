/** npm's install step: compiles the addon, unless the package carries one that loads here. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** In another process, since a binary for another C library can crash whatever loads it. */
function hasWorkingAddon() {
  const program = "(await import('./dist/src/runtime/addon.js')).addon()";
  const env = { ...process.env, EFOREST_ADDON: '' };
  return spawnSync(process.execPath, ['--input-type=module', '-e', program], { env }).status === 0;
}

/** In the order of binding.gyp, which make follows. */
function sourceFiles() {
  const bindings = readdirSync('native/addon').filter((name) => name.endsWith('.cpp'));
  const core = readFileSync('native/sources.txt', 'utf8').trim().split('\n');
  return [...bindings.sort().map((name) => `native/addon/${name}`), ...core];
}

/** A terminal gets one line that counts, and a log gets a line for each quarter. */
async function showProgress(makeOutput) {
  const sources = sourceFiles();
  const { isTTY } = process.stderr;
  let shownQuarter = -1;
  for await (const line of createInterface(makeOutput)) {
    const place = sources.findIndex((source) => line.endsWith(source.replace(/cpp$/, 'o')));
    const quarter = Math.floor((4 * place) / sources.length);
    if (place < 0 || (!isTTY && quarter <= shownQuarter)) continue;
    shownQuarter = quarter;
    process.stderr.write(`Compiling the addon: file ${place + 1} of ${sources.length}${isTTY ? '\r' : '\n'}`);
  }
  if (isTTY) process.stderr.clearLine(0);
  return shownQuarter >= 0;
}

async function compile() {
  const args = ['configure', 'build', '--jobs', process.env.JOBS || 'max', '--loglevel', 'error'];
  const child = spawn('node-gyp', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const [hasCompiled, [status]] = await Promise.all([showProgress(child.stdout), once(child, 'close')]);
  if (status !== 0) {
    console.error("eforest's addon did not compile. That needs a C++20 compiler, make and Python.");
    process.exitCode = 1;
  } else if (hasCompiled) {
    console.error(`Compiled the addon in ${Math.round(process.uptime())} s.`);
  }
}

const isCheckout = existsSync('src');
if (isCheckout || process.env.npm_config_build_from_source === 'true' || !hasWorkingAddon()) await compile();
