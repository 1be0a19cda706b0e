/** Applies the column options to a table whose kinds are already settled. */
import { EforestError } from '../../errors.js';
import { allocate } from '../../runtime/memory.js';
import { vectorsOfMatrix } from '../cells/items.js';
import { type ColumnOptions, checkColumnsExist, type Roles, rolesOf } from '../cells/options.js';
import {
  type Cell,
  type Column,
  type ColumnKind,
  cellOf,
  listOf,
  recordFieldsOf,
  Table,
} from '../rows/table.js';
import { guessTable, rankCategories } from './guess.js';

export function cellsOf({ columns, data, shape: [rows, width] }: Table, c: number): Cell[] {
  return Array.from({ length: rows }, (_, row) => cellOf(columns[c]!, data[row * width + c]!));
}

/** One column as a table of its own, of another kind. */
function retyped(
  { columns, data, shape: [count, width] }: Table,
  c: number,
  kind: ColumnKind,
  options: ColumnOptions,
): Table {
  const column = columns[c]!;
  const own = new Table(
    [column],
    Float64Array.from({ length: count }, (_, row) => data[row * width + c]!),
  );
  const { badCells, dateOrder, decimal, missing, onWarning } = options;
  const types = { [column.name]: kind };
  return guessTable(
    { names: [column.name], rows: count, vectors: vectorsOfMatrix(own) },
    { types, badCells, dateOrder, decimal, missing, onWarning },
  );
}

const namesIn = ({ ids = [], columns }: Table): string[] =>
  [...ids, ...recordFieldsOf(columns)].map(({ name }) => name);

/** The options may also name columns that were left out when the table was read. */
export function rolesIn(table: Table, options: ColumnOptions): Roles {
  const names = [...new Set([...(table.origin?.names ?? []), ...namesIn(table)])];
  checkColumnsExist(options, names);
  return rolesOf(options, names);
}

interface Selection {
  table: Table;
  target?: { column: Column; cells: Cell[] } | undefined;
}

/** Options that `read` has applied already change nothing. The caller's table is left as it is. */
export function selectColumns(input: Table, options: ColumnOptions): Selection {
  const [rows] = input.shape;
  const origin = input.origin ?? { names: namesIn(input), hasHeader: true };
  const roles = rolesIn(input, options);

  const ids = (input.ids ?? []).filter(({ name }) => !roles.ignored.has(name));
  const kept: { from: Table; place: number }[] = [];
  let target: Selection['target'];
  for (const [c, column] of input.columns.entries()) {
    const { name, kind } = column;
    const field = listOf(column) ?? name;
    if (roles.ids.has(field))
      ids.push({ name, values: cellsOf(input, c), ...(column.stored && { stored: column.stored }) });
    if (roles.ids.has(field) || roles.ignored.has(field)) continue;
    const asked = roles.types.get(name) ?? kind;
    const [from, place] = asked === kind ? [input, c] : [retyped(input, c, asked, options), 0];
    if (roles.target !== field) kept.push({ from, place });
    else if (field === name) target = { column: from.columns[place]!, cells: cellsOf(from, place) };
    else
      throw new EforestError('BAD_OPTION', `it names ${field}, which is a list and no label.`, {
        option: 'target',
      });
  }
  if (roles.target !== undefined && target === undefined) {
    throw new EforestError(
      'BAD_OPTION',
      `it names ${options.target}, which was left out when the table was read.`,
      { option: 'target' },
    );
  }
  if (kept.length === 0)
    throw new EforestError('BAD_SHAPE', 'No columns are left but identifiers, ignored ones and the target.');

  const columns = kept.map(({ from, place }) => from.columns[place]!);
  const isUnchanged =
    columns.length === input.columns.length && columns.every((column, c) => column === input.columns[c]);
  const data = isUnchanged ? input.data : allocate('float64', rows * columns.length);
  for (let row = 0, at = 0; row < rows && !isUnchanged; row++) {
    for (const { from, place } of kept) data[at++] = from.data[row * from.shape[1] + place]!;
  }
  return {
    table: rankCategories(new Table(columns, data, ids.length > 0 ? ids : undefined, origin), isUnchanged),
    target,
  };
}
