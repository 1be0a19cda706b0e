/** Loads the addon. src/engine/native.ts has the types of its kernels. */
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { checkChoice, EforestError, messageOf } from '../errors.js';

export type InstructionSet = 'portable' | 'avx2' | 'knl' | 'avx512';

interface Addon {
  /** Those that the addon has and this processor runs, fastest first. */
  instructionSets(): InstructionSet[];
  /** For this thread's later calls. */
  useInstructionSet(call: { index: number }): void;
  /** This thread's kernels throw once the first number of `flag` is not 0, and so does `checkStop`. */
  watchStop(call: { flag: Int32Array }): void;
  checkStop(call: object): void;
  adviseHugePages(call: { memory: DataView }): void;
  /** From the start of `memory` to the first address that is a multiple of `alignment`, a power of two. */
  bytesToBoundary(call: { memory: DataView; alignment: number }): number;
  duplicateDescriptor(call: { descriptor: number }): number;
  discardPages(call: { memory: DataView }): void;
  trimHeap(call: object): void;
  reportMemory(call: { bytes: number; isFreed: boolean }): void;
}

let loaded: Addon | undefined;

export function addon(): Addon {
  if (loaded !== undefined) return loaded;
  const require = createRequire(import.meta.url);
  const root = dirname(require.resolve('eforest/package.json'));
  const chosen = process.env.EFOREST_ADDON;
  try {
    // node-gyp-build takes what was compiled here before a prebuilt addon.
    const found = (chosen ? require(chosen) : require('node-gyp-build')(root)) as Addon;
    if (found.instructionSets().length === 0) throw new Error('it was compiled for another processor');
    loaded = found;
    return found;
  } catch (error) {
    // Make would take a build from another system for up to date, so the folder has to go.
    const mend = chosen
      ? 'EFOREST_ADDON names it: correct that, or unset it.'
      : `Compiling it needs a C++20 compiler, make and Python. In ${root}, run: rm -rf build && npm run install`;
    const reason = messageOf(error).split('\n')[0];
    throw new EforestError('NO_ADDON', `The native addon did not load: ${reason}. ${mend}`, { cause: error });
  }
}

export const instructionSets = (): InstructionSet[] => addon().instructionSets();

export function chooseInstructionSet(wanted: string | undefined): InstructionSet {
  const sets = instructionSets();
  if (wanted !== undefined) return checkChoice('isa on this processor', wanted, sets);
  return checkChoice('EFOREST_ISA on this processor', process.env.EFOREST_ISA || sets[0], sets);
}
