import type { Command } from 'commander';
import { PendingRows } from '../../data/rows/pending.js';
import { EforestError } from '../../errors.js';
import { Forest } from '../../forest/forest.js';
import { Drift, type Shift } from '../../forest/score/drift.js';
import { scoreRows } from '../../forest/score/score-table.js';
import { type NamedBatch, selectRows } from '../../forest/score/selection.js';
import { numberFrom, wholeNumber } from '../../terminal/flags.js';
import { say } from '../../terminal/output.js';
import { counted, grouped, shown } from '../../wording.js';
import { addFileArguments, type ModelFlags, type OutputFlags } from '../options.js';
import { isOutputClosed } from '../outputs.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & OutputFlags & { top?: number; above?: number; maxShare?: number };

/** What one row's score and blame take in memory. */
const SCORE_BYTES = 2000;
const USUAL_PERCENTILE = 99;
const CHECK_FAILED = 3;
const SHOWN_SHIFTS = 10;

const percent = (share: number): string => `${Number((100 * share).toPrecision(3))}%`;

function sayShifts(shifts: Shift[]): void {
  for (const { column, values, before, now } of shifts.slice(0, SHOWN_SHIFTS))
    say(
      `Column ${shown(column)} has moved: ${percent(now)} of its cells are ${values}, against ${percent(before)} in training.`,
    );
  if (shifts.length > SHOWN_SHIFTS) say(`So have ${counted(shifts.length - SHOWN_SHIFTS, 'more column')}.`);
}

async function* everyRow(batches: AsyncIterable<NamedBatch>): AsyncGenerator<PendingRows> {
  for await (const { ids, ...batch } of batches)
    yield new PendingRows(scoreRows, batch, batch.scores.length, ids);
}

async function run(model: string, paths: string[], flags: Flags, command: Command): Promise<void> {
  const job = await FileJob.open(model, paths, flags);
  const { forest, work } = job;
  const { top, maxShare, above: percentile = USUAL_PERCENTILE } = flags;
  const drift = new Drift(Forest.preparedOf(forest));
  let [rows, past] = [0, 0];
  async function* summarised(): AsyncGenerator<NamedBatch> {
    for await (const batch of forest.scoreArrays(job.rows(SCORE_BYTES), work)) {
      drift.add({ data: batch.values, shape: [batch.scores.length, batch.columns.length] });
      rows += batch.scores.length;
      for (const own of batch.percentiles) past += Number(own > percentile);
      yield batch;
    }
    if (rows === 0 && maxShare !== undefined)
      throw new EforestError('BAD_SHAPE', 'There are no rows for --max-share to check.');
  }
  const above = top === undefined && maxShare !== undefined ? percentile : flags.above;
  const results =
    top === undefined && above === undefined
      ? everyRow(summarised())
      : selectRows(summarised(), { top, above });
  await job.write(results).catch((error) => {
    if (maxShare === undefined || !isOutputClosed(error)) throw error;
    throw new EforestError('FILE', 'it was closed before the check could pass.', { file: 'standard output' });
  });
  job.conclude('Scored');
  if (rows === 0) return;
  say(
    `Past percentile ${percentile}: ${grouped(past)} of ${counted(rows, 'row')}, or ${percent(past / rows)}. ` +
      `About ${percent(1 - percentile / 100)} is usual.`,
  );
  sayShifts(drift.shifts);
  if (maxShare !== undefined && past / rows > maxShare)
    command.error(`eforest: That is more than the ${percent(maxShare)} that --max-share allows.`, {
      exitCode: CHECK_FAILED,
    });
}

export function addScore(program: Command): void {
  const command = addFileArguments(
    program.command('score').description('tell how unusual each row is, and which columns make it so'),
  )
    .option('--top <n>', 'give only the n most unusual rows, the most unusual first', wholeNumber(1, 2 ** 32))
    .option('--above <percentile>', 'give only the rows past this percentile, such as 99', numberFrom(0, 100))
    .option(
      '--max-share <fraction>',
      'exit with 3 if more than this share of the rows, such as 0.05, is past --above, or else past 99',
      numberFrom(0, 1),
    );
  addRowsOptions(command).action(run);
}
