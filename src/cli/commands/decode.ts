import type { Command } from 'commander';
import { write } from '../../data/io.js';
import type { Value } from '../../forest/decode.js';
import {
  formatOption,
  type ModelFlags,
  type OutputFlags,
  outputOption,
  salvageOption,
  valueOption,
} from '../options.js';
import { Feed, fingerprintBeside } from '../streams.js';
import { addTextOptions, type TextFlags } from '../table-options.js';

async function run(
  model: string,
  path: string,
  flags: ModelFlags & TextFlags & OutputFlags & { value: Value },
): Promise<void> {
  const feed = await Feed.open(model, [path], flags);
  const options = { ...feed.work, value: flags.value, fingerprint: await fingerprintBeside(path) };
  await write(flags.output, feed.forest.decodeBatches(feed.codes(), options), { format: flags.format });
  feed.conclude('Decoded');
}

export function addDecode(program: Command): void {
  const command = program
    .command('decode')
    .description('turn codes back into rows; -o FOLDER/ writes images')
    .argument('<model>')
    .argument('<codes>', 'a file that encode wrote, or - for standard input')
    .addOption(outputOption())
    .addOption(formatOption())
    .addOption(valueOption())
    .addOption(salvageOption());
  addTextOptions(command).action(run);
}
