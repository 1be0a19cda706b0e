import type { Command } from 'commander';
import { writeBatches } from '../../data/io/io.js';
import { formatOption, type ModelFlags, type OutputFlags, outputOption, salvageOption } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

/** What one row's score and blame take in memory. */
const SCORE_BYTES = 2000;

async function run(
  model: string,
  paths: string[],
  flags: ModelFlags & RowsFlags & OutputFlags,
): Promise<void> {
  const job = await FileJob.open(model, { paths, outputs: [flags.output] }, flags);
  const { forest, work } = job;
  await writeBatches(flags.output, forest.pendingScores(job.rows(SCORE_BYTES), work), {
    format: flags.format,
    pool: work.pool,
  });
  job.conclude('Scored');
}

export function addScore(program: Command): void {
  const command = program
    .command('score')
    .description('tell how unusual each row is, and which columns make it so')
    .argument('<model>', 'a file that train or import wrote')
    .argument('<data...>', 'files of rows, folders of images, or - for standard input')
    .addOption(outputOption())
    .addOption(formatOption())
    .addOption(salvageOption());
  addRowsOptions(command).action(run);
}
