import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { addBenchOptions, coresOption, wholeNumbers } from '../../../bench/flags.js';
import type { RunOptions } from '../../../bench/run.js';
import { EforestError } from '../../errors.js';
import { MAGIC } from '../../model/file/file.js';
import { STANDARD_STREAM } from '../../runtime/files.js';
import { wholeNumber } from '../../terminal/flags.js';
import { type CommonFlags, workOptions } from '../options.js';
import { refuseToOverwrite } from '../outputs.js';
import { addRowsOptions, type RowsFlags, readOptions } from '../table-options.js';

/** By its name or its first bytes. A pipe is not looked into, which would use those up. */
async function isModel(path: string): Promise<boolean> {
  if (path.endsWith('.eforest')) return true;
  if (!(await stat(path).catch(() => undefined))?.isFile()) return false;
  return MAGIC.equals(
    await buffer(createReadStream(path, { end: MAGIC.length - 1 })).catch(() => Buffer.of()),
  );
}

async function run(
  first: string | undefined,
  rest: string[],
  flags: RunOptions & RowsFlags & CommonFlags,
): Promise<void> {
  // Imported here, so that other commands start without loading the harness and its plotting.
  const { runSuite } = await import('../../../bench/run.js');
  const { scaling } = await import('../../../bench/scaling/suite.js');
  const { filesOfReport } = await import('../../../bench/report/files.js');
  const filesOf = (report?: string): string[] => (report === undefined ? [] : filesOfReport(report));
  const paths = [first ?? [], rest].flat();
  await refuseToOverwrite([STANDARD_STREAM, ...filesOf(flags.output)], [...paths, ...filesOf(flags.compare)]);
  const lastModel = (await Promise.all(paths.map(isModel))).lastIndexOf(true);
  if (lastModel > 0)
    throw new EforestError('BAD_OPTION', 'It is a model. Give one model, before any rows.', {
      file: paths[lastModel],
    });
  const files = lastModel === 0 ? { model: first, data: rest } : { data: paths };
  const reading = { ...readOptions(flags), onWarning: workOptions(flags).onWarning };
  await runSuite(scaling, { ...flags, ...files, reading, targets: false });
}

export function addBench(program: Command): void {
  const command = program
    .command('bench')
    .description("measure a model's speed on this machine, and how many cores its server needs")
    .argument('[model]', 'a file that train or import wrote (default: a new model of the data)')
    .argument('[data...]', 'files of rows (default: rows drawn from the model, or else built-in drawings)')
    .option('--rate <n>', 'the rows a second to size a server for (default: 100,000)', wholeNumber(1, 1e12))
    .option(
      '--batch <n>',
      'the rows in a request; may be repeated (default: 1, 64 and up to 1,000)',
      wholeNumbers(1, 2 ** 32),
    );
  addRowsOptions(addBenchOptions(command).addOption(coresOption())).action(run);
}
