import { type Command, InvalidArgumentError } from 'commander';
import { counted, grouped } from '../../errors.js';
import type { Value } from '../../forest/decode.js';
import { load } from '../../forest/forest.js';
import {
  type InputFlags,
  inputFormatOption,
  jsonOption,
  type ModelFlags,
  salvageOption,
  valueOption,
  workOptions,
} from '../options.js';
import { Feed } from '../streams.js';
import { print, printJson, tabulate } from '../terminal.js';

type Flags = ModelFlags & InputFlags & { value: Value; keep?: number; json?: boolean };

const figure = (value: number | null): string =>
  value === null ? 'not defined' : `${Number(value.toPrecision(4))}`;

function share(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('Expected a share above 0 and at most 1, such as 0.75.');
}

async function run(model: string, paths: string[], flags: Flags): Promise<void> {
  const work = workOptions(flags);
  const forest = await load(model, { ...work, salvage: flags.salvage });
  const rows = new Feed(forest.info, work.pool.workers).read(paths, {
    format: flags.inputFormat,
    schema: forest.schema,
  });
  const result = await forest.evaluate(rows, { ...work, value: flags.value, keep: flags.keep });
  if (flags.json) return printJson(result);
  print(
    tabulate([
      ['rows', grouped(result.rows)],
      ['trees', grouped(result.trees)],
      ['code', `${counted(result.codeBytes, 'byte')}, for a row of ${grouped(result.rowBytes)}`],
      ['value', result.value],
      ['mean squared error', figure(result.mse)],
      ['distortion', figure(result.distortion)],
    ]),
  );
}

export function addEvaluate(program: Command): void {
  program
    .command('evaluate')
    .description('encode and decode rows, and measure the error')
    .argument('<model>')
    .argument('<data...>', 'files of rows, or - for standard input')
    .addOption(valueOption())
    .option('--keep <share>', 'decode with only this share of the trees', share)
    .addOption(jsonOption())
    .addOption(inputFormatOption())
    .addOption(salvageOption())
    .action(run);
}
