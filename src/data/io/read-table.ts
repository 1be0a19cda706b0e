/** Reads files of a table format: in one pass with a schema, and in two without. */

import { naming } from '../../runtime/files.js';
import type { ColumnOptions } from '../cells/options.js';
import type { RawRows } from '../cells/raw.js';
import type { BatchSize, CellOptions } from '../formats/format.js';
import { Converter } from '../infer/converter.js';
import { finishGuess } from '../infer/guess.js';
import { codesSchema, numbersSchema } from '../infer/matrix-schemas.js';
import { TableScan } from '../infer/table-scan.js';
import { type Matrix, product, toMatrix } from '../rows/matrix.js';
import { checkRowShape, type TableSchema } from '../rows/schema.js';

export interface TableInput {
  /** For messages. A request's body has none. */
  path: string | undefined;
  /** Starts from the first row each time. `again` says that another pass will follow. */
  rows(again: boolean): AsyncIterable<RawRows>;
}

type Options = ColumnOptions & CellOptions;

const named = ({ path }: TableInput, error: unknown): unknown =>
  path === undefined ? error : naming(path, error);

async function scanAll(
  inputs: readonly TableInput[],
  options: Options,
): Promise<{ schema: TableSchema; rows: number }> {
  const scan = new TableScan(options);
  let current = inputs[0]!;
  try {
    for (current of inputs) for await (const raw of current.rows(true)) scan.add(raw);
    return { schema: scan.schema(), rows: scan.rows };
  } catch (error) {
    throw named(current, error);
  }
}

/** Gives at least one batch. A batch may hold rows of several files. */
export async function* readTables(
  inputs: readonly TableInput[],
  options: Options,
  size: BatchSize,
): AsyncGenerator<Matrix> {
  const given = options.codes ? undefined : options.schema;
  const scan = given || options.codes ? undefined : await scanAll(inputs, options);
  let converter: Converter | undefined;
  let batchRows = 0;
  const start = (schema: TableSchema): Converter => {
    batchRows = Math.max(1, Math.min(size.rows, Math.floor(size.bytes / (8 * schema.columns.length))));
    return new Converter(schema, options, {
      guessed: scan !== undefined,
      rows: Math.min(scan?.rows ?? 0, batchRows),
    });
  };
  const take = (): Matrix => {
    if (converter === undefined) return toMatrix([]);
    const table = converter.take();
    if (given?.kind === 'matrix') checkRowShape(table, given.shape, 'row');
    if (options.codes) return toMatrix(table);
    // Each batch of a stream has the same kinds, whatever its own cells are.
    return scan && table.shape[0] === scan.rows ? finishGuess(table, options) : table;
  };

  const known = scan?.schema ?? (given?.kind === 'table' ? given : undefined);
  if (known) converter = start(known);
  let current = inputs[0]!;
  try {
    for (current of inputs) {
      for await (const raw of current.rows(false)) {
        if (raw.width === 0 && raw.rows.length === 0) continue;
        converter ??= start(
          given?.kind === 'matrix' ? numbersSchema(raw, product(given.shape), options) : codesSchema(raw),
        );
        let begin = 0;
        do {
          // A full batch waits for another row, so that the last one follows its file's checks.
          if (converter.rows === batchRows && raw.rows.length > 0) yield take();
          const end = Math.min(raw.rows.length, begin + batchRows - converter.rows);
          converter.add(raw, begin, end);
          begin = end;
        } while (begin < raw.rows.length);
      }
      converter?.endFile();
    }
    yield take();
  } catch (error) {
    throw named(current, error);
  }
}
