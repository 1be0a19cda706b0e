/** Schemas for tables that stand for a matrix: the rows of a matrix model, and codes. */
import { EforestError } from '../../errors.js';
import { type Block, isEmptyAt, listLengthAt } from '../cells/block.js';
import { indexNames, namesOf } from '../cells/names.js';
import { type ColumnOptions, rolesOf, shownNames } from '../cells/options.js';
import { keyOf, numberedName } from '../cells/words.js';
import { checkShape, product } from '../rows/matrix.js';
import { checkRowShape, type TableSchema } from '../rows/schema.js';
import { type Column, listColumns } from '../rows/table.js';

export const treeName = (tree: number): string => `tree${tree}`;
export const isTreeName = (name: string): boolean => /^tree\d+$/.test(keyOf(name));

const numberColumn = (name: string): Column => ({ name, kind: 'number' });

function schemaOf(block: Block, columns: Column[], isId: (name: string) => boolean): TableSchema {
  if (columns.length === 0) throw new EforestError('BAD_SHAPE', 'The rows have no columns of numbers.');
  const names = namesOf(block);
  return {
    kind: 'table',
    columns,
    ids: names.filter(isId),
    origin: { names, hasHeader: block.names !== undefined },
  };
}

/** Every column in its own order, but for those that the options set aside, and an index that is to spare. */
export function numbersSchema(block: Block, shape: readonly number[], options: ColumnOptions): TableSchema {
  const [names, width] = [namesOf(block), product(shape)];
  const { ids, ignored } = rolesOf(options, names);
  let count = 0;
  let columns = names.flatMap((name, c) => {
    if (ids.has(name) || ignored.has(name)) return [];
    const length = block.delimiter ? 0 : listLengthAt(block, c);
    count += length || 1;
    checkShape([1, count]);
    return length > 0 ? listColumns(name, length, 'number') : [numberColumn(name)];
  });
  const endsInDelimiter = block.delimiter && !block.names && isEmptyAt(block, block.vectors.length - 1);
  if (endsInDelimiter && columns.length === width + 1) columns.pop();
  if (columns.length > width) {
    for (const name of indexNames(block.names)) if (!ignored.has(name)) ids.add(name);
    columns = columns.filter(({ name }) => !ids.has(name));
  }
  const schema = schemaOf(block, columns, (name) => ids.has(name));
  checkRowShape({ shape: [block.rows, columns.length] }, shape, 'row');
  return schema;
}

/** In the order of the trees. */
function treeColumns(block: Block): string[] {
  const names = namesOf(block);
  if (names.every((name, c) => name === numberedName(c))) return names;
  // pandas numbers its columns from 0, after an index that has no name.
  const numbered = names.slice(block.names?.[0] === '' ? 1 : 0);
  if (numbered.every((name, tree) => name === String(tree))) return numbered;
  const trees = names.filter(isTreeName).map((_, tree) => treeName(tree));
  if (trees.length > 0) return trees;
  // `write` names them so after their identifiers, unless it is told that they are codes.
  const last = block.names?.slice(block.names.indexOf(numberedName(0)));
  if (last?.every((name, c) => name === numberedName(c))) return last;
  throw new EforestError(
    'BAD_SHAPE',
    `Expected codes, as numbers without a header or as the columns tree0, tree1 and so on, but got the columns ${shownNames(names)}.`,
  );
}

export function codesSchema(block: Block): TableSchema {
  const trees = new Set(treeColumns(block));
  return schemaOf(block, [...trees].map(numberColumn), (name) => !trees.has(name) && !isTreeName(name));
}
