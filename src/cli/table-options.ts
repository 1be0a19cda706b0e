/** Flags that tell how to read a table or an image. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { BAD_CELLS } from '../data/cells/options.js';
import type { ReadOptions } from '../data/io/io.js';
import { COLUMN_KINDS, type ColumnKind, DATE_ORDERS, DECIMAL_MARKS } from '../data/rows/table.js';
import { inputFormatOption, repeated, wholeNumber } from '../terminal/flags.js';
import { pick } from './options.js';

const TEXT = ['encoding', 'delimiter', 'header', 'skipLines', 'sheet', 'missing'] as const;
const ROWS = [...TEXT, 'id', 'ignore', 'badCells', 'dateOrder', 'decimal', 'resize'] as const;

export type TextFlags = Pick<ReadOptions, (typeof TEXT)[number]> & { inputFormat?: string };
export type RowsFlags = Pick<ReadOptions, (typeof ROWS)[number]> & TextFlags;

function size(text: string): { width: number; height: number } {
  const [, width, height = width] = /^(\d+)(?:[x×](\d+))?$/i.exec(text) ?? [];
  if (width === undefined) throw new InvalidArgumentError('Expected a width and a height, such as 64x48.');
  return { width: Number(width), height: Number(height) };
}

export function columnKind(
  text: string,
  before: Record<string, ColumnKind> = {},
): Record<string, ColumnKind> {
  const [, name, kind] = /^(.+)=([^=]+)$/s.exec(text) ?? [];
  if (name !== undefined && COLUMN_KINDS.includes(kind as ColumnKind))
    return { ...before, [name]: kind as ColumnKind };
  throw new InvalidArgumentError(`Expected COLUMN=KIND, where KIND is one of ${COLUMN_KINDS.join(', ')}.`);
}

const missingOption = (): Option =>
  new Option(
    '--missing <text>',
    'what means missing, in place of NA, ? and the like; may be repeated',
  ).argParser(repeated);

export function addTextOptions(command: Command, missing = missingOption()): Command {
  return command
    .optionsGroup('Reading:')
    .addOption(inputFormatOption())
    .option('--encoding <name>', 'the text encoding, such as windows-1252 or utf-16le (default: utf-8)')
    .option('--delimiter <char>', 'the character between cells, tab or spaces (default: guessed)')
    .option('--skip-lines <n>', 'lines above the table (default: guessed)', wholeNumber(0, 2 ** 32))
    .option('--sheet <name>', "which of a workbook's sheets to read (default: the first)")
    .addOption(missing)
    .option('--header', 'the first line names the columns (default: guessed)')
    .option('--no-header', 'the first line is a row');
}

export function addRowsOptions(command: Command, missing?: Option): Command {
  return addTextOptions(command, missing)
    .option('--id <column>', 'carry a column to every output, outside the model; may be repeated', repeated)
    .option('--ignore <column>', 'leave a column out; may be repeated', repeated)
    .addOption(
      new Option('--decimal <mark>', 'the decimal mark, where it is ambiguous').choices(DECIMAL_MARKS),
    )
    .addOption(
      new Option('--date-order <order>', 'how to read a date such as 03/04/2024').choices(DATE_ORDERS),
    )
    .addOption(
      new Option(
        '--bad-cells <what>',
        "how to treat a cell that does not fit its column's kind (default: error)",
      ).choices(BAD_CELLS),
    )
    .option(
      '--resize [WxH]',
      "stretch images to this size, such as 64x48; without one, to the model's",
      size,
    );
}

export const readOptions = (flags: RowsFlags): ReadOptions => ({
  ...pick(flags, ROWS),
  format: flags.inputFormat,
});
