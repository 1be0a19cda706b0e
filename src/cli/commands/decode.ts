import type { Command } from 'commander';
import { STANDARD_STREAM } from '../../data/files.js';
import { write } from '../../data/write.js';
import { counted } from '../../errors.js';
import type { Value } from '../../forest/decode.js';
import { load } from '../../forest/forest.js';
import {
  formatOption,
  type InputFlags,
  inputFormatOption,
  type ModelFlags,
  type OutputFlags,
  outputOption,
  salvageOption,
  valueOption,
  workOptions,
} from '../options.js';
import { Feed, fingerprintBeside, refuseToOverwrite } from '../streams.js';
import { duration, say } from '../terminal.js';

type Flags = ModelFlags & InputFlags & OutputFlags & { value: Value };

async function run(model: string, path: string, flags: Flags): Promise<void> {
  await refuseToOverwrite(flags.output, [model, path]);
  const work = workOptions(flags);
  const forest = await load(model, { ...work, salvage: flags.salvage });
  const feed = new Feed(forest.info, work.pool.workers);
  const codes = feed.read([path], { format: flags.inputFormat });
  const rows = forest.decodeBatches(codes, {
    ...work,
    value: flags.value,
    fingerprint: await fingerprintBeside(path),
  });
  await write(flags.output, rows, { format: flags.format });
  if (flags.output !== STANDARD_STREAM)
    say(`Decoded ${counted(feed.rows, 'row')} in ${duration(feed.meter.seconds)}.`);
}

export function addDecode(program: Command): void {
  program
    .command('decode')
    .description('turn codes back into rows')
    .argument('<model>')
    .argument('<codes>', 'a file that encode wrote, or - for standard input')
    .addOption(outputOption())
    .addOption(valueOption())
    .addOption(formatOption())
    .addOption(inputFormatOption())
    .addOption(salvageOption())
    .action(run);
}
