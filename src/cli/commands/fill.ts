import type { Command } from 'commander';
import { read, write } from '../../data/io/io.js';
import { addFileArguments, type ModelFlags, type OutputFlags, salvageOption } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & OutputFlags & { mask?: string };

async function run(model: string, paths: string[], flags: Flags): Promise<void> {
  const inputs = [...paths, flags.mask ?? []].flat();
  const job = await FileJob.open(model, { paths, inputs, outputs: [flags.output] }, flags);
  const { forest, work } = job;
  const mask = flags.mask === undefined ? undefined : await read(flags.mask, work);
  await write(flags.output, forest.fillBatches(job.wholeRows(), { ...work, mask }), {
    format: flags.format,
    pool: work.pool,
    order: forest.schema.kind === 'table' ? forest.schema.origin.names : undefined,
  });
  job.conclude('Filled');
}

export function addFill(program: Command): void {
  const command = addFileArguments(
    program
      .command('fill')
      .description('fill in missing cells, and change no other; -o FOLDER/ writes images'),
  )
    .option(
      '--mask <file>',
      "also fill the cells where this array or image is not 0: one row's, or one for each row",
    )
    .addOption(salvageOption());
  addRowsOptions(command).action(run);
}
