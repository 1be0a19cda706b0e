/** Reads files of a table format. */
import { EforestError, type Warning } from '../../errors.js';
import { attachable } from '../../pool/attachments.js';
import type { Source } from '../../runtime/source.js';
import { type Block, isEmpty } from '../cells/block.js';
import { agreesWith, settledWith } from '../cells/notation.js';
import { warn } from '../cells/options.js';
import { type BatchSize, type Piece, pieceOf, type SplitOptions } from '../formats/format.js';
import { type FileNotes, mergeNotes, reportNotes } from '../infer/file-notes.js';
import { finishGuess } from '../infer/guess.js';
import { codesSchema, numbersSchema } from '../infer/matrix-schemas.js';
import { schemaOfBlocks, TableScan } from '../infer/table-scan.js';
import { only } from '../rows/batches.js';
import { mapInOrder } from '../rows/in-order.js';
import { type Matrix, toMatrix } from '../rows/matrix.js';
import type { TableSchema } from '../rows/schema.js';
import { Table } from '../rows/table.js';
import type { FileWork } from '../rows/work.js';
import { BatchBuilder } from './batch-builder.js';
import { type Input, named, reading, repeatable, UNLIMITED } from './inputs.js';
import { blockOf, cellsIn, type PieceJob, readPiece } from './pieces.js';

interface Files {
  inputs: readonly Input[];
  options: SplitOptions;
  size: BatchSize;
  work: FileWork;
}

/** Room beyond the guess at a file's rows. Pages that stay unused cost nothing. */
const SPARE_ROOM = 1.1;

/** One pass over the files. It counts their cells if it has a scan, and converts them if it has a schema. */
class Pass {
  builder: BatchBuilder | undefined;

  /** A schema that is not known yet comes from the first rows. */
  constructor(
    readonly files: Files,
    readonly schema: TableSchema | ((head: readonly Block[]) => TableSchema) | undefined,
    readonly scan?: TableScan,
  ) {
    if (typeof schema === 'object') this.builder = new BatchBuilder(schema, files.size, files.work);
  }

  /** A batch may hold rows of several files. */
  async *tables(): AsyncGenerator<Table> {
    for (const input of this.files.inputs) yield* reading(input, (source) => this.#readFile(input, source));
    if (this.builder) yield await this.builder.take();
  }

  async *#readFile({ format, partition, bytes }: Input, source: Source): AsyncGenerator<Table> {
    const [{ options, size, work }, { scan }] = [this.files, this];
    const scanning = scan && { missing: options.missing };
    const job: PieceJob = { format: format.name, partition, scanning, settled: new Map() };
    const rest = format.split!(source, options, work);
    // The first rows are parsed here. They give a schema where there is none, and settle the notation for the rest.
    const head: Piece[] = [];
    while (!head.at(-1)?.mostRows) {
      const { value, done } = await rest.next();
      if (done) break;
      const block = await blockOf(job, value);
      if (!isEmpty(block)) head.push(pieceOf(block, value.fileRows));
    }
    if (typeof this.schema === 'function' && head.length > 0)
      this.builder ??= new BatchBuilder(this.schema(head.map(({ block }) => block!)), size, work);
    const { builder } = this;
    job.conversion = builder && conversionOf(builder.schema, options);
    const width = builder?.schema.columns.length ?? 0;
    const mapping = {
      ...work,
      width,
      lendsRoom: true,
      roundRows: bytes === UNLIMITED ? builder?.batchRows : undefined,
    };
    let notes: FileNotes | undefined;
    let rows = 0;
    for (const pieces of [head, rest]) {
      for await (const round of mapInOrder(readPiece, job, pieces, mapping)) {
        for (const { item, room, result } of round) {
          scan?.add(result.scanned);
          if (!result.converted) continue;
          // A column keeps the first mark or order that it uses. A piece that could not know it is done again.
          const isRight = agreesWith(result.converted.choices, job.settled);
          const converted = (isRight ? result : await readPiece.use(job, item, room)).converted!;
          job.settled = settledWith(converted.choices, job.settled);
          notes = mergeNotes(notes, converted.notes);
          rows += converted.rows;
          yield* builder!.add(converted, cellsIn(room));
        }
        // Past the first rows, a batch that outgrows its room at least doubles it.
        const least = pieces === head && builder?.rows === rows ? 0 : (builder?.rows ?? 0);
        await builder?.flush(Math.max((round.at(-1)!.item.fileRows - rows) * SPARE_ROOM, least));
      }
    }
    if (builder) reportNotes(notes, builder.schema, options);
  }
}

/** It is attachable, so that workers keep the schema and the index of its labels. */
function conversionOf(schema: TableSchema, given: SplitOptions): PieceJob['conversion'] {
  const { id, ignore, types, badCells, dateOrder, decimal, missing, keepsAll } = given;
  const options = { id, ignore, types, badCells, dateOrder, decimal, missing, keepsAll };
  return attachable({ schema, options, guessed: given.schema === undefined && !given.codes });
}

/** Whether rows convert alike under both. Only their own cells tell integers from other numbers, which changes none. */
function convertAlike(a: TableSchema, b: TableSchema): boolean {
  const outline = (schema: TableSchema): string =>
    JSON.stringify(schema, (key, value) => (key === 'kind' && value === 'integer' ? 'number' : value));
  return outline(a) === outline(b);
}

/**
 * The first rows nearly always tell the kinds, so the rest are converted while they are counted. Gives no table where
 * the counts then tell otherwise, and no scan either where some cell did not fit.
 */
async function guessInOnePass(files: Files): Promise<{ scan?: TableScan; table?: Table }> {
  const [scan, warnings] = [new TableScan(files.options), [] as Warning[]];
  const options = { ...files.options, onWarning: (warning: Warning) => warnings.push(warning) };
  const pass = new Pass({ ...files, options }, (head) => schemaOfBlocks(head, options), scan);
  try {
    const table = await only(pass.tables());
    const schema = scan.schema();
    if (!convertAlike(schema, pass.builder!.schema)) return { scan };
    for (const warning of warnings) warn(files.options, warning);
    const columns = schema.columns.map((column, c) =>
      column.kind === 'category' ? table.columns[c]! : column,
    );
    return { table: new Table(columns, table.data, table.ids, table.origin) };
  } catch (error) {
    if (error instanceof EforestError) return {};
    throw error;
  }
}

async function* guessTables(files: Files): AsyncGenerator<Table> {
  const { inputs, options, size } = files;
  let { scan, table } = Math.min(size.rows, size.bytes) < UNLIMITED ? {} : await guessInOnePass(files);
  if (table) return yield finishGuess(table, options);
  if (scan === undefined) {
    scan = new TableScan(options);
    // The second pass gives the warnings.
    await only(new Pass({ ...files, options: { ...options, onWarning() {} } }, undefined, scan).tables());
  }
  let schema: TableSchema;
  try {
    schema = scan.schema();
  } catch (error) {
    throw named(inputs.at(-1)!, error);
  }
  // Each batch of a stream has the same kinds, whatever its own cells are.
  for await (table of new Pass(files, schema).tables())
    yield table.shape[0] === scan.rows ? finishGuess(table, options) : table;
}

/** Gives at least one batch. */
export async function* readTables(files: Files): AsyncGenerator<Matrix> {
  const { inputs, options } = files;
  const given = options.codes ? undefined : options.schema;
  if (given?.kind === 'table') return yield* new Pass(files, given).tables();
  if (!given && !options.codes)
    return yield* guessTables({
      ...files,
      inputs: inputs.map(repeatable),
      options: { ...options, keepsAll: false },
    });
  // Codes and the rows of a matrix model get their schema from the first rows, which show how long their lists are.
  const pass = new Pass(files, (head) =>
    given ? numbersSchema(head.at(-1)!, given.shape, options) : codesSchema(head.at(-1)!),
  );
  for await (const table of pass.tables()) yield given ? table : toMatrix(table);
  if (!pass.builder) yield toMatrix([]);
}
