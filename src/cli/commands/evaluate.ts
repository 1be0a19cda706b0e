import { type Command, InvalidArgumentError } from 'commander';
import { frameOf } from '../../data/images/frame.js';
import { DIFFERENCE_GAIN, drawComparison, PICTURE_ROWS } from '../../data/images/picture.js';
import { encodeImage } from '../../data/images/write.js';
import { type Matrix, rowCount, sliceRows } from '../../data/rows/matrix.js';
import type { Schema } from '../../data/rows/schema.js';
import { EforestError } from '../../errors.js';
import type { Value } from '../../forest/codec/decode.js';
import type { Evaluation } from '../../forest/evaluate/evaluate.js';
import { writeWhole } from '../../runtime/files.js';
import { print, printJson, say, tabulate } from '../../terminal/output.js';
import { counted, grouped } from '../../wording.js';
import { DATA, jsonOption, MODEL, type ModelFlags, valueOption } from '../options.js';
import { FileJob } from '../streams.js';
import { addRowsOptions, type RowsFlags } from '../table-options.js';

type Flags = ModelFlags & RowsFlags & { value: Value; keep?: number; json?: boolean; picture?: string };

const figure = (value: number | null, scale = 1, unit = ''): string =>
  value === null ? '-' : `${Number((value * scale).toPrecision(4))}${unit}`;

function share(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError('Expected a share above 0 and at most 1, such as 0.75.');
}

function pngFile(text: string): string {
  if (/\.png$/i.test(text)) return text;
  throw new InvalidArgumentError('Expected a name that ends in .png.');
}

/** The error of a date counts days or finer units, which a bare number would not tell. */
function unitOf(schema: Schema, c: number): string {
  const column = schema.kind === 'table' ? schema.columns[c] : undefined;
  return column?.kind === 'date' ? ` ${column.unit}s` : '';
}

function inWords(result: Evaluation, schema: Schema): string {
  const summary = tabulate([
    ['rows', grouped(result.rows)],
    ['trees', grouped(result.trees)],
    ['code', `${counted(result.codeBytes, 'byte')}, for a row of ${grouped(result.rowBytes)}`],
    ['value', result.value],
    ['mean squared error', figure(result.mse)],
    ['distortion', figure(result.distortion)],
    ['worst error', figure(result.worstError)],
  ]);
  if (result.columns === undefined) return summary;
  const columns = result.columns.map(({ name, kind, fit, rmse, worstError, exact }, c) => [
    name,
    kind,
    figure(fit),
    figure(rmse, 1, unitOf(schema, c)),
    figure(exact, 100, '%'),
    figure(worstError, 1, unitOf(schema, c)),
  ]);
  return `${summary}\n\n${tabulate([['column', 'kind', 'R² or accuracy', 'RMS error', 'exact', 'worst error'], ...columns])}`;
}

async function run(model: string, paths: string[], flags: Flags): Promise<void> {
  const job = await FileJob.open(model, paths, flags, { outputs: [flags.picture ?? []].flat() });
  const { forest, work } = job;
  if (flags.picture !== undefined) {
    if (forest.schema.kind === 'table')
      throw new EforestError('BAD_OPTION', '--picture needs a model of images, not of a table.');
    frameOf(forest.schema.shape);
  }
  let picture: Matrix | undefined;
  const draw = (originals: Matrix, decoded: Matrix): void => {
    const count = Math.min(rowCount(originals), PICTURE_ROWS);
    if (count > 0) picture ??= drawComparison(sliceRows(originals, 0, count), sliceRows(decoded, 0, count));
  };
  const onBatch = flags.picture === undefined ? undefined : draw;
  const result = await forest.evaluate(job.rows(), {
    ...work,
    value: flags.value,
    keep: flags.keep,
    onBatch,
  });
  if (flags.picture !== undefined && picture !== undefined) {
    const png = await encodeImage(picture, 0, 'png');
    await writeWhole(flags.picture, (file) => file.writeFile(png));
    say(
      `${flags.picture} shows the first rows: each original, its reconstruction, and their difference times ${DIFFERENCE_GAIN}.`,
    );
  }
  if (flags.json) printJson(result);
  else print(inWords(result, forest.schema));
}

export function addEvaluate(program: Command): void {
  const command = program
    .command('evaluate')
    .description('encode and decode rows, and measure the error')
    .argument(...MODEL)
    .argument(...DATA)
    .addOption(valueOption())
    .option('--keep <share>', 'decode with only this share of the trees, such as 0.75', share)
    .option(
      '--picture <file.png>',
      'for images: draw originals, reconstructions and their difference',
      pngFile,
    )
    .addOption(jsonOption());
  addRowsOptions(command).action(run);
}
