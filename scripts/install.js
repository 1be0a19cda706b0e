/** npm's install step: compiles the addon, unless the package carries one that loads here. */
import { execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** In another process, since a binary for another C library can crash whatever loads it. */
function hasWorkingAddon() {
  const program = "(await import('./dist/src/runtime/addon.js')).addon()";
  const env = { ...process.env, EFOREST_ADDON: '' };
  return spawnSync(process.execPath, ['--input-type=module', '-e', program], { env }).status === 0;
}

/** What the compiler defines for a processor that runs each instruction set, fastest first. */
const MACROS = { avx512: '__AVX512BW__', knl: '__AVX512CD__', avx2: '__AVX2__', portable: '' };

/** `npm start` need not wait for kernels that it would not run. Those that were compiled before are kept. */
function unneededKernels() {
  const defined = execSync(`${process.env.CXX || 'c++'} -march=native -dM -E - </dev/null`);
  const sets = Object.keys(MACROS);
  const fastest = sets.find((set) => defined.includes(MACROS[set]));
  return sets
    .filter(
      (set) => set !== fastest && !existsSync(`build/Release/obj.target/eforest/native/core/isa/${set}.o`),
    )
    .map((set) => `native/core/isa/${set}.cpp`);
}

/** A terminal gets one line that counts, and a log gets a line for each quarter. */
async function showProgress(makeOutput, sources) {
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
  const omitted = process.env.EFOREST_FASTEST_KERNELS_ONLY ? unneededKernels() : [];
  // Make follows this order, and the slowest files come first.
  const listed = readFileSync('native/sources.txt', 'utf8').trim().split('\n');
  const sources = listed.filter((source) => !omitted.includes(source));
  const env = { ...process.env, EFOREST_OMITTED_SOURCES: omitted.join(' ') };
  const args = ['configure', 'build', '--jobs', process.env.JOBS || 'max', '--loglevel', 'error'];
  const child = spawn('node-gyp', args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [hasCompiled, [status]] = await Promise.all([
    showProgress(child.stdout, sources),
    once(child, 'close'),
  ]);
  if (status !== 0) {
    console.error("eforest's addon did not compile. That needs a C++20 compiler, make and Python.");
    process.exitCode = 1;
  } else if (hasCompiled) {
    console.error(`Compiled the addon in ${Math.round(process.uptime())} s.`);
  }
}

const isCheckout = existsSync('src');
if (isCheckout || process.env.npm_config_build_from_source === 'true' || !hasWorkingAddon()) await compile();
