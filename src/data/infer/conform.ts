/** The two ways in for a caller's rows: to train on, and to fit to a model. */
import { EforestError } from '../../errors.js';
import { dtypeOf } from '../../runtime/dtype.js';
import type { Block } from '../cells/block.js';
import { areRecords, blockOfItems, blocksOfItems, blocksOfMatrix, type RecordInput } from '../cells/items.js';
import {
  type ColumnOptions,
  checkColumnOptions,
  namedColumns,
  type Roles,
  refuseColumnOptions,
} from '../cells/options.js';
import { type Matrix, type MatrixInput, rowCount, toMatrix } from '../rows/matrix.js';
import { checkRowShape, type MatrixSchema, type Schema, type TableSchema } from '../rows/schema.js';
import { type Cell, type Column, listOf, Table } from '../rows/table.js';
import { convertTable, guessTable } from './guess.js';
import { giveHints } from './hints.js';
import { chooseIdentifiers } from './identifiers.js';
import { numbersSchema } from './matrix-schemas.js';
import { rolesIn, selectColumns } from './select.js';
import { WholeTable } from './whole-table.js';

export type { ColumnOptions, RecordInput };
export type RowsInput = MatrixInput | Table | readonly RecordInput[];

interface TrainingRows {
  matrix: Matrix;
  schema: Schema;
  /** The cells of the target column. */
  labels?: Cell[] | undefined;
}

/** Nothing tells the kind of a column without any value, and only a category takes whatever comes later. */
function withOpenColumns({ data, columns, ids, origin }: Table, { types }: Roles): Table {
  const opened = columns.map((column, c): Column => {
    if ((types.get(column.name) ?? 'category') !== 'category' || listOf(column) !== undefined) return column;
    for (let at = c; at < data.length; at += columns.length) if (!Number.isNaN(data[at])) return column;
    return { name: column.name, kind: 'category', labels: [] };
  });
  return new Table(opened, data, ids, origin);
}

export function toTrainingRows(input: unknown, options: ColumnOptions = {}): TrainingRows {
  checkColumnOptions(options);
  if (!(input instanceof Table || areRecords(input))) {
    const matrix = toMatrix(input);
    refuseColumnOptions(options);
    return { matrix, schema: { kind: 'matrix', dtype: dtypeOf(matrix.data), shape: matrix.shape.slice(1) } };
  }
  const whole = input instanceof Table ? input : guessTable(blockOfItems(input), options);
  const roles = rolesIn(whole, options);
  const taken = chooseIdentifiers(whole, roles);
  giveHints(whole, roles, taken, options);
  const { table: chosen, target } = selectColumns(whole, { ...options, id: [...roles.ids, ...taken.keys()] });
  const table = withOpenColumns(chosen, roles);
  const ids = (table.ids ?? []).map(({ name }) => name);
  const schema: TableSchema = {
    kind: 'table',
    columns: [...table.columns],
    ids,
    target: target?.column.name,
    origin: table.origin!,
  };
  return { matrix: table, schema, labels: target?.cells };
}

/** Whether cells of `given` mean the same in `own`. Labels may follow those of `own`. */
function extendsColumn(given: Column, own: Column): boolean {
  if (given.name !== own.name || given.kind !== own.kind) return false;
  if (given.kind === 'date' && own.kind === 'date') return given.unit === own.unit;
  if (given.kind !== 'category' || own.kind !== 'category') return true;
  return given.labels === own.labels || own.labels.every((label, place) => label === given.labels[place]);
}

const convert = (parts: Iterable<Block>, rows: number, schema: TableSchema, options: ColumnOptions): Table =>
  convertTable(parts, rows, { schema, options, guessed: false });

function conformToTable(input: unknown, schema: TableSchema, options: ColumnOptions): Table {
  if (Array.isArray(input)) return convert(blocksOfItems(input), input.length, schema, options);
  const { columns } = schema;
  if (input instanceof Table && input.columns.length === columns.length) {
    if (input.columns.every((column, c) => extendsColumn(column, columns[c]!))) return input;
  }
  const matrix = input instanceof Table ? input : toMatrix(input);
  return convert(blocksOfMatrix(matrix), rowCount(matrix), schema, options);
}

/** Refuses a table whose held numbers are not its cells. `use` ends the message. */
export function checkNumeric({ columns }: Table, code: 'BAD_VALUE' | 'UNKNOWN_FORMAT', use: string): void {
  const column = columns.find(
    (one) => one.kind === 'date' || (one.kind === 'category' && one.labels.length > 0),
  );
  if (column) throw new EforestError(code, `it is a ${column.kind}, but ${use}`, { column: column.name });
}

function conformToMatrix(input: unknown, schema: MatrixSchema, options: ColumnOptions): Matrix {
  let rows = input;
  if (areRecords(input)) {
    const [first] = blocksOfItems(input);
    const blocks = first!.rows === input.length ? [first!] : blocksOfItems(input);
    rows = convert(blocks, input.length, numbersSchema(first!, schema.shape, options), options);
  } else if (input instanceof Table && !(input instanceof WholeTable)) {
    const { id, ignore } = options;
    const table =
      namedColumns({ id, ignore }).length > 0 ? selectColumns(input, { id, ignore }).table : input;
    checkNumeric(table, 'BAD_VALUE', 'this model takes only numbers.');
    rows = table;
  }
  const matrix = rows instanceof WholeTable ? rows : toMatrix(rows);
  checkRowShape(matrix, schema.shape, 'row');
  return matrix;
}

/** For a table's schema, a Table of exactly its columns, with unseen labels after the schema's own. */
export function conformRows(input: unknown, schema: Schema, options: ColumnOptions = {}): Matrix {
  checkColumnOptions(options);
  return schema.kind === 'table'
    ? conformToTable(input, schema, options)
    : conformToMatrix(input, schema, options);
}
