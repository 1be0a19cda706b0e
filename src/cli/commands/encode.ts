import type { Command } from 'commander';
import { STANDARD_STREAM } from '../../data/files.js';
import { write } from '../../data/write.js';
import { counted } from '../../errors.js';
import { load } from '../../forest/forest.js';
import {
  formatOption,
  type InputFlags,
  inputFormatOption,
  type ModelFlags,
  type OutputFlags,
  outputOption,
  salvageOption,
  workOptions,
} from '../options.js';
import { Feed, refuseToOverwrite, writeSidecar } from '../streams.js';
import { duration, say } from '../terminal.js';

async function run(
  model: string,
  paths: string[],
  flags: ModelFlags & InputFlags & OutputFlags,
): Promise<void> {
  await refuseToOverwrite(flags.output, [model, ...paths]);
  const work = workOptions(flags);
  const forest = await load(model, { ...work, salvage: flags.salvage });
  const feed = new Feed(forest.info, work.pool.workers);
  const rows = feed.read(paths, { format: flags.inputFormat, schema: forest.schema });
  await write(flags.output, forest.encodeBatches(rows, work), { format: flags.format });
  if (flags.output === STANDARD_STREAM) return;
  await writeSidecar(flags.output, forest.info);
  const size = counted(forest.info.codeBytes, 'byte');
  say(`Encoded ${counted(feed.rows, 'row')} to ${size} each in ${duration(feed.meter.seconds)}.`);
}

export function addEncode(program: Command): void {
  program
    .command('encode')
    .description("write each row's code: its leaf in every tree")
    .argument('<model>')
    .argument('<data...>', 'files of rows, or - for standard input')
    .addOption(outputOption())
    .addOption(formatOption())
    .addOption(inputFormatOption())
    .addOption(salvageOption())
    .action(run);
}
