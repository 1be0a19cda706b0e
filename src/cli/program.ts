import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { EforestError } from '../errors.js';
import { addBench } from './commands/bench.js';
import { addDecode } from './commands/decode.js';
import { addDemo } from './commands/demo.js';
import { addEncode } from './commands/encode.js';
import { addEvaluate } from './commands/evaluate.js';
import { addFill } from './commands/fill.js';
import { addImport } from './commands/import.js';
import { addInfo } from './commands/info.js';
import { addRules } from './commands/rules.js';
import { addScore } from './commands/score.js';
import { addServe } from './commands/serve.js';
import { addSimilar } from './commands/similar.js';
import { addTrain } from './commands/train.js';
import { addWorker } from './commands/worker.js';
import { offerFlagsOf, tell } from './messages.js';
import { addCommonOptions } from './options.js';
import { isOutputClosed } from './outputs.js';

const FAILED = 1;
const WRONG_CALL = 2;

const EXAMPLES = `
Examples:
  eforest train rows.csv -o model.eforest
  eforest encode model.eforest rows.csv -o codes.csv
  eforest decode model.eforest codes.csv -o back.csv
  eforest train --help`;

export function buildProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('eforest/package.json');
  const program = new Command('eforest')
    .description(description)
    .version(version)
    .exitOverride()
    .hook('preAction', (_, command) => offerFlagsOf(command))
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'eforest:')) })
    .addHelpText('after', EXAMPLES);
  for (const add of [
    addTrain,
    addImport,
    addEncode,
    addDecode,
    addRules,
    addEvaluate,
    addScore,
    addFill,
    addSimilar,
    addInfo,
    addServe,
    addWorker,
    addBench,
    addDemo,
  ])
    add(program);
  for (const command of program.commands) addCommonOptions(command);
  return program;
}

/** Says why a command failed, and gives the exit status for that. After 0, a server goes on running. */
export async function runProgram(args: readonly string[]): Promise<number> {
  try {
    await buildProgram().parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    // Commander's own errors all have the status 1.
    if (error instanceof CommanderError) return error.exitCode === 1 ? WRONG_CALL : error.exitCode;
    if (isOutputClosed(error)) return 0;
    if (!(error instanceof EforestError)) throw error;
    tell('eforest', error);
    return error.code === 'BAD_OPTION' ? WRONG_CALL : FAILED;
  }
}
