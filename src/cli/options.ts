/** Flags that several commands share. */
import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { EforestError } from '../errors.js';
import { VALUES } from '../forest/codec/decode.js';
import type { Context } from '../forest/context.js';
import { createPool, MAX_WORKERS } from '../pool/pool.js';
import { wholeNumber } from '../terminal/flags.js';
import { messageFor, tell } from './messages.js';

export interface CommonFlags {
  workers?: number;
  strict?: boolean;
}

export interface ModelFlags extends CommonFlags {
  salvage?: boolean;
}

export interface OutputFlags {
  output: string;
  format?: string;
}

/** For flags that are the library's options under the same names. */
export const pick = <Flags, Name extends keyof Flags>(
  flags: Flags,
  names: readonly Name[],
): Pick<Flags, Name> => Object.fromEntries(names.map((name) => [name, flags[name]])) as Pick<Flags, Name>;

export function addCommonOptions(command: Command): void {
  command.optionsGroup('Options:');
  const [first] = command.registeredArguments;
  if (first?.required && first.name() === 'model')
    command.option('--salvage', 'open a damaged model without its damaged trees');
  command
    .option(
      '--workers <n>',
      'threads to work on (default: EFOREST_WORKERS, else every core)',
      wholeNumber(1, MAX_WORKERS),
    )
    .option('--strict', 'turn warnings into errors');
}

export const MODEL = ['<model>', 'a file that train or import wrote'] as const;
export const DATA = ['<data...>', 'files of rows, folders of images, or - for standard input'] as const;
export const CODES = ['<codes>', 'a file that encode wrote, or - for standard input'] as const;

/** For a command that takes a model and a file, and writes a result for each of its rows. */
export const addFileArguments = (command: Command, file: readonly [string, string] = DATA): Command =>
  command
    .argument(...MODEL)
    .argument(...file)
    .addOption(new Option('-o, --output <file>', 'where to write').default('-', 'standard output'))
    .option(
      '--format <format>',
      'what to write, such as npy or csv.gz (default: by the extension, else csv)',
    );

export const valueOption = (): Option =>
  new Option('--value <value>', 'how to pick a point of each box').choices(VALUES).default('auto');

export const jsonOption = (): Option => new Option('--json', 'print JSON');

const MOST_WORKERS_WITH_HELPERS = 16;

/**
 * All threads of a process share V8's four helper threads, which many would keep waiting. So there each
 * compiles its own code and marks its own garbage. Only the command may set these, and never the library.
 */
function spareHelperThreads(workers: number): void {
  if (workers <= MOST_WORKERS_WITH_HELPERS) return;
  setFlagsFromString('--no-concurrent-recompilation --no-concurrent-marking --no-concurrent-sweeping');
}

export function workOptions({ workers, strict }: CommonFlags, lowPriority = false): Context {
  const pool = createPool({ workers, lowPriority });
  spareHelperThreads(pool.workers);
  return {
    pool,
    onWarning(warning) {
      if (strict)
        throw new EforestError('STRICT', `${messageFor(warning)} (--strict makes this warning an error.)`);
      tell('warning', warning);
    },
  };
}
