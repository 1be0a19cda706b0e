import { type Command, InvalidArgumentError, Option } from 'commander';
import { MAX_WORKERS } from '../src/pool/pool.js';
import { wholeNumber } from '../src/terminal/flags.js';

const MOST_MINUTES = 1440;

function minutes(text: string): number {
  if (Number(text) > 0 && Number(text) <= MOST_MINUTES) return Number(text);
  throw new InvalidArgumentError(`Expected minutes above 0 and at most ${MOST_MINUTES}, such as 0.5.`);
}

/** For a flag that may be given more than once. */
export const wholeNumbers =
  (least: number, most: number) =>
  (text: string, earlier: number[] = []): number[] =>
    [...new Set([...earlier, wholeNumber(least, most)(text)])].sort((a, b) => a - b);

/** For the suites that predict. */
export const coresOption = (): Option =>
  new Option(
    '--cores <n>',
    'predict for so many cores, from a run with that many workers (default: 68 and 256)',
  ).argParser(wholeNumbers(2, MAX_WORKERS));

/** The flags of every suite of benchmarks. */
export const addBenchOptions = (command: Command): Command =>
  command
    .option('--minutes <n>', 'how long to aim for; more gives steadier figures', minutes)
    .option('-o, --output <report>', 'writes REPORT.html and REPORT.json (default: in reports/)')
    .option('--compare <report>', 'an earlier report to set the figures against')
    .option('--only <names>', 'cases to run, with commas between them', (text) => text.split(','))
    .option('--quick', 'a short run on few rows, for rough figures');
