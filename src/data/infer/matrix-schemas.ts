/** Schemas for tables that stand for a matrix: the rows of a matrix model, and codes. */
import { EforestError } from '../../errors.js';
import { type ColumnOptions, keysOf, shownNames } from '../cells/options.js';
import { isBlank, type RawRows } from '../cells/raw.js';
import { keyOf, numberedName } from '../cells/words.js';
import type { TableSchema } from '../rows/schema.js';

export const treeName = (tree: number): string => `tree${tree}`;
export const isTreeName = (name: string): boolean => /^tree\d+$/.test(keyOf(name));

const namesOf = (raw: RawRows): string[] =>
  Array.from({ length: raw.width }, (_, c) => raw.names?.[c] || numberedName(c));

function schemaOf(raw: RawRows, names: string[], numbers: readonly string[], ids: string[]): TableSchema {
  if (numbers.length === 0) throw new EforestError('BAD_SHAPE', 'The rows have no columns of numbers.');
  const columns = numbers.map((name) => ({ name, kind: 'number' as const }));
  return { kind: 'table', columns, ids, origin: { names, hasHeader: raw.names !== undefined } };
}

/** Every column in its own order, but for those that the options set aside. */
export function numbersSchema(raw: RawRows, width: number, options: ColumnOptions): TableSchema {
  const [ids, ignored] = [keysOf(options.id), keysOf(options.ignore)];
  const names = namesOf(raw);
  const numbers = names.filter((name) => !ids.has(keyOf(name)) && !ignored.has(keyOf(name)));
  const endsInDelimiter =
    raw.delimiter && !raw.names && raw.rows.every((cells) => isBlank(cells[raw.width - 1]));
  if (endsInDelimiter && numbers.length === width + 1) numbers.pop();
  return schemaOf(
    raw,
    names,
    numbers,
    names.filter((name) => ids.has(keyOf(name))),
  );
}

export function codesSchema(raw: RawRows): TableSchema {
  const names = namesOf(raw);
  if (names.every((name, c) => name === numberedName(c))) return schemaOf(raw, names, names, []);
  // pandas numbers its columns from 0, after an index that has no name.
  const index = raw.names?.[0] === '' ? names.slice(0, 1) : [];
  const rest = names.slice(index.length);
  if (rest.every((name, tree) => name === String(tree))) return schemaOf(raw, names, rest, index);
  const trees = names.filter(isTreeName).map((_, tree) => treeName(tree));
  if (trees.length > 0)
    return schemaOf(
      raw,
      names,
      trees,
      names.filter((name) => !isTreeName(name)),
    );
  throw new EforestError(
    'BAD_SHAPE',
    `Expected codes, as numbers without a header or as the columns tree0, tree1 and so on, but got the columns ${shownNames(names)}.`,
  );
}
