import { type Command, InvalidArgumentError } from 'commander';
import type { RunOptions } from '../../../bench/run.js';
import { inputFormatOption } from '../options.js';

const MOST_MINUTES = 1440;

function minutes(text: string): number {
  if (Number(text) > 0 && Number(text) <= MOST_MINUTES) return Number(text);
  throw new InvalidArgumentError(`Expected minutes above 0 and at most ${MOST_MINUTES}, such as 0.5.`);
}

/** The flags of every suite of benchmarks. */
export const addBenchOptions = (command: Command): Command =>
  command
    .option('--minutes <n>', 'how long to aim for; more gives steadier figures', minutes)
    .option('-o, --output <report>', 'writes REPORT.html and REPORT.json (default: in reports/)')
    .option('--compare <report>', 'an earlier report to set the figures against')
    .option('--only <names>', 'cases to run, with commas between them', (text) => text.split(','))
    .option('--quick', 'tiny sizes, only to see that it runs');

async function run(data: string | undefined, flags: RunOptions): Promise<void> {
  // Imported here, so that other commands start without loading the harness and its plotting.
  const { runSuite } = await import('../../../bench/run.js');
  const { scaling } = await import('../../../bench/scaling/suite.js');
  await runSuite(scaling, { ...flags, data });
}

export function addBench(program: Command): void {
  const command = program
    .command('bench')
    .description("measure this machine's speed, and how it grows with workers")
    .argument('[data]', 'a file of rows (default: built-in drawings)');
  addBenchOptions(command).addOption(inputFormatOption()).action(run);
}
