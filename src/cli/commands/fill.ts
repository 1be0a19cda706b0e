import type { Command } from 'commander';
import { findName } from '../../data/cells/names.js';
import { listed } from '../../data/cells/options.js';
import { isImageName } from '../../data/images/frame.js';
import { readMask } from '../../data/images/read.js';
import { read } from '../../data/io/io.js';
import { EforestError } from '../../errors.js';
import { shown } from '../../wording.js';
import { addFileArguments, type ModelFlags, type OutputFlags } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & OutputFlags & { mask?: string };

async function run(model: string, paths: string[], flags: Flags): Promise<void> {
  const job = await FileJob.open(model, paths, flags, { inputs: [flags.mask ?? []].flat() });
  const { forest, work } = job;
  const own = forest.schema.kind === 'table' ? forest.schema.columns.map(({ name }) => name) : [];
  const filled = listed(flags.ignore).find((name) => findName(name, own));
  if (filled !== undefined) {
    throw new EforestError(
      'BAD_OPTION',
      `The model fills ${shown(filled)}, so it cannot be ignored here. Give it to --ignore when you train.`,
    );
  }
  const mask =
    flags.mask === undefined
      ? undefined
      : await (isImageName(flags.mask) ? readMask(flags.mask, forest.schema) : read(flags.mask, work));
  await job.write(forest.fillBatches(job.wholeRows(), { ...work, mask }));
  job.conclude('Filled');
}

export function addFill(program: Command): void {
  const command = addFileArguments(
    program
      .command('fill')
      .description('fill in missing cells, and change no other; -o FOLDER/ writes images'),
  ).option(
    '--mask <file>',
    "also fill the cells where this array or image is not 0: one row's, or one for each row",
  );
  addRowsOptions(command).action(run);
}
