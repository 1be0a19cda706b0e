import type { Command } from 'commander';
import { addBenchOptions, coresOption } from '../../../bench/flags.js';
import type { RunOptions } from '../../../bench/run.js';
import { STANDARD_STREAM } from '../../runtime/files.js';
import { inputFormatOption } from '../../terminal/flags.js';
import { refuseToOverwrite } from '../outputs.js';

async function run(data: string | undefined, flags: RunOptions): Promise<void> {
  // Imported here, so that other commands start without loading the harness and its plotting.
  const { runSuite } = await import('../../../bench/run.js');
  const { scaling } = await import('../../../bench/scaling/suite.js');
  const { filesOfReport } = await import('../../../bench/report/files.js');
  const filesOf = (report?: string): string[] => (report === undefined ? [] : filesOfReport(report));
  await refuseToOverwrite(
    [STANDARD_STREAM, ...filesOf(flags.output)],
    [data ?? [], filesOf(flags.compare)].flat(),
  );
  await runSuite(scaling, { ...flags, data, targets: false });
}

export function addBench(program: Command): void {
  const command = program
    .command('bench')
    .description("measure this machine's speed, and how it grows with workers")
    .argument('[data]', 'a file of rows (default: built-in drawings)');
  addBenchOptions(command).addOption(coresOption()).addOption(inputFormatOption()).action(run);
}
