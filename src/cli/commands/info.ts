import type { Command } from 'commander';
import { load } from '../../forest/forest.js';
import { STANDARD_STREAM } from '../../runtime/files.js';
import { print, printJson } from '../../terminal/output.js';
import { describeModel } from '../describe.js';
import { jsonOption, MODEL, type ModelFlags, workOptions } from '../options.js';
import { modelPath, refuseToOverwrite } from '../outputs.js';

async function run(model: string, flags: ModelFlags & { json?: boolean }): Promise<void> {
  await refuseToOverwrite([STANDARD_STREAM], [modelPath(model)]);
  const { info } = await load(model, { ...workOptions(flags), salvage: flags.salvage });
  if (flags.json) printJson(info);
  else print(describeModel(info));
}

export function addInfo(program: Command): void {
  program
    .command('info')
    .description('check a model, and describe it')
    .argument(...MODEL)
    .addOption(jsonOption())
    .action(run);
}
