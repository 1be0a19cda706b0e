/** Reading by path. Images are a file for each row, and everything else rows in a file. */
import { checkWhole, EforestError, errorOfData } from '../../errors.js';
import { offering, type Remedy } from '../../problems.js';
import { dtypeOf } from '../../runtime/dtype.js';
import { naming } from '../../runtime/files.js';
import { unlessAborted } from '../../runtime/signals.js';
import type { Source } from '../../runtime/source.js';
import { counted } from '../../wording.js';
import { type ColumnOptions, checkColumnOptions, refuseColumnOptions } from '../cells/options.js';
import type { BatchSize, CellOptions } from '../formats/format.js';
import { chooseFormat } from '../formats/index.js';
import { imageFormatOf, isImageName } from '../images/frame.js';
import { type ImageOptions, readImages } from '../images/read.js';
import { conformRows } from '../infer/conform.js';
import { cellsOf } from '../infer/select.js';
import { only, untilAborted } from '../rows/batches.js';
import { isFolder } from '../rows/folder.js';
import { type Matrix, rowCount, shownShape, stackRows } from '../rows/matrix.js';
import { shapesAgree } from '../rows/schema.js';
import { type Cell, Table } from '../rows/table.js';
import { callingThread, type FileOptions, workOf } from '../rows/work.js';
import { type Input, inputOf, named, reading, UNLIMITED } from './inputs.js';
import { listParts } from './parts.js';
import { readTables } from './read-table.js';

export interface ReadOptions extends ColumnOptions, CellOptions, ImageOptions {
  /** Such as `npy` or `csv.gz`. By default the file's name tells. */
  format?: string | undefined;
}

export interface ReadBatchesOptions extends ReadOptions {
  /** The most rows in a batch. By default, as many as fit in 16 MiB. */
  batchRows?: number | undefined;
  /** Called before each batch is given, with the files' bytes. Not called for standard input. */
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

type Paths = string | readonly string[];

const BATCH_BYTES = 2 ** 24;
const WHOLE = { rows: UNLIMITED, bytes: UNLIMITED };

/** None where the paths are of images. */
async function inputsOf(paths: readonly string[], options: ReadOptions): Promise<Input[]> {
  if (paths.length === 0 || !paths.every((path) => typeof path === 'string'))
    throw new EforestError('BAD_OPTION', 'Expected a path, or a list of one or more paths.');
  checkColumnOptions(options);
  const { format, resize, codes } = options;
  const inputs: Input[] = [];
  let image: string | undefined;
  for (const path of paths) {
    const parts = await listParts(path, format);
    for (const part of parts) inputs.push(await inputOf(part.path, part.format, part.partition));
    if (parts.length > 0) continue;
    if (format ? imageFormatOf(format) : isImageName(path) || (await isFolder(path))) image ??= path;
    else inputs.push(await inputOf(path, format));
  }
  if (image !== undefined && (inputs.length > 0 || codes))
    throw new EforestError(
      'BAD_SHAPE',
      'It is an image or a folder, unlike the rest of what is to be read.',
      { file: image },
    );
  if (image !== undefined) refuseColumnOptions(options);
  else if (resize) throw new EforestError('BAD_OPTION', 'Only image files can be resized.');
  return inputs;
}

function readArray(input: Input, options: ReadOptions, size: BatchSize): AsyncGenerator<Matrix> {
  const schema = options.codes ? undefined : options.schema;
  return reading(input, async function* (source) {
    if (schema === undefined) refuseColumnOptions(options);
    for await (const batch of input.format.read!(source, size))
      yield schema ? conformRows(batch, schema, options) : batch;
  });
}

const isTable = ({ format }: Input): boolean => format.split !== undefined;

/** Tables are read as one, since their kinds and labels are common to all. */
async function* readInputs(
  inputs: readonly Input[],
  options: ReadOptions,
  size: BatchSize,
): AsyncGenerator<Matrix> {
  const tables = (some: readonly Input[]) =>
    readTables({ inputs: some, options, size, work: workOf(options) });
  if (inputs.every(isTable)) yield* tables(inputs);
  else for (const input of inputs) yield* isTable(input) ? tables([input]) : readArray(input, options, size);
}

async function* batchesIn(paths: readonly string[], options: ReadBatchesOptions): AsyncGenerator<Matrix> {
  const { batchRows, onProgress } = options;
  const size =
    batchRows === undefined
      ? { rows: UNLIMITED, bytes: BATCH_BYTES }
      : { rows: checkWhole('batchRows', batchRows, 1, 2 ** 32), bytes: UNLIMITED };
  const inputs = await inputsOf(paths, options);
  if (inputs.length === 0) return yield* readImages(paths, options, size);
  const total = inputs.reduce((all, { bytes }) => all + bytes, 0);
  for await (const batch of readInputs(inputs, options, size)) {
    if (total < UNLIMITED) onProgress?.({ done: inputs.reduce((all, { done = 0 }) => all + done, 0), total });
    yield batch;
  }
}

/** Reads files one batch at a time, so that memory does not grow with their length. */
export function readBatches(paths: Paths, options: ReadBatchesOptions = {}): AsyncGenerator<Matrix | Table> {
  return untilAborted(batchesIn([paths].flat(), options), options.signal);
}

async function stackArrays(inputs: readonly Input[], options: ReadOptions): Promise<Matrix> {
  const describe = ({ data, shape }: Matrix): string => `${shownShape(shape.slice(1))} of ${dtypeOf(data)}`;
  const schema = options.codes ? undefined : options.schema;
  const parts: Matrix[] = [];
  let part!: Matrix;
  for (const input of inputs) {
    if (isTable(input))
      throw named(
        input,
        new EforestError('BAD_SHAPE', 'It is a table, and cannot be read as one with arrays.'),
      );
    // Labels are given their places once, for all files together.
    part = await only(readArray(input, schema?.kind === 'table' ? {} : options, WHOLE));
    if (rowCount(part) === 0) continue;
    const [first = part] = parts;
    if (
      dtypeOf(part.data) !== dtypeOf(first.data) ||
      !shapesAgree(part.shape.slice(1), first.shape.slice(1))
    ) {
      const reason = `Its rows are ${describe(part)}, but those of the files before it are ${describe(first)}.`;
      throw named(input, new EforestError('BAD_SHAPE', reason));
    }
    parts.push(part);
  }
  const rows = parts.length > 0 ? stackRows(parts) : part;
  return schema?.kind === 'table' ? conformRows(rows, schema, options) : rows;
}

async function readAll(paths: readonly string[], options: ReadOptions): Promise<Matrix> {
  const inputs = await inputsOf(paths, options);
  if (inputs.length === 0) return only(readImages(paths, { ...options, onProgress: undefined }, WHOLE));
  return inputs.every(isTable) ? only(readInputs(inputs, options, WHOLE)) : stackArrays(inputs, options);
}

/** Reads all rows of one or more files into shared memory. Files of a table format give a Table. */
export function read(paths: Paths, options: ReadOptions = {}): Promise<Matrix | Table> {
  return unlessAborted(readAll([paths].flat(), options), options.signal);
}

/** Reads all rows of something that is no file, such as a request's body. By default, on the calling thread. */
export async function readSource(source: Source, format: string, options: ReadOptions = {}): Promise<Matrix> {
  checkColumnOptions(options);
  const input = {
    format: chooseFormat('read', '', format).format,
    bytes: UNLIMITED,
    open: async () => source,
  };
  return only(readInputs([input], { ...options, pool: options.pool ?? callingThread }, WHOLE));
}

/** One label for each row: the cells of a table's only column, or an array as it is. */
export async function readLabelsFile(
  path: string,
  options: Pick<ReadOptions, 'encoding' | keyof FileOptions> = {},
): Promise<Cell[] | Matrix> {
  // The other options of reading are about the rows, and not about this file.
  const canApply = ({ option }: Remedy): boolean => option === 'encoding';
  const rows = await read(path, { ...options, areLabels: true }).catch((error) => {
    throw error instanceof EforestError
      ? errorOfData({ ...offering(error, canApply), code: error.code })
      : error;
  });
  if (!(rows instanceof Table)) return rows;
  if (rows.columns.length === 1) return cellsOf(rows, 0);
  const message = `Expected one column of labels, but got ${counted(rows.columns.length, 'column')}.`;
  throw naming(path, new EforestError('BAD_SHAPE', message));
}
