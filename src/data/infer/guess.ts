/** Tables whose kinds come from their own cells. */

import { allocate, concatenate } from '../../runtime/memory.js';
import type { Block } from '../cells/block.js';
import { countLabels, rankLabels } from '../cells/labels.js';
import { type ColumnOptions, rolesOf } from '../cells/options.js';
import { type Column, storedAs, Table } from '../rows/table.js';
import { type Conversion, Converter } from './converter.js';
import { reportNotes } from './file-notes.js';
import { schemaOfBlocks } from './table-scan.js';

function isWhole({ data, shape: [, width] }: Table, column: number): boolean {
  let hasValue = false;
  for (let at = column; at < data.length; at += width) {
    if (Number.isNaN(data[at])) continue;
    if (!Number.isSafeInteger(data[at])) return false;
    hasValue = true;
  }
  return hasValue;
}

/** Ranks each category's labels. The cells change in place, or if the table `isBorrowed` in a copy. */
export function rankCategories(table: Table, isBorrowed = false): Table {
  const columns = [...table.columns];
  const changes = countLabels(table).flatMap(({ column, c, counts }) => {
    const { labels, places } = rankLabels(column.labels, counts);
    columns[c] = { ...column, labels };
    return places.some((place, old) => place !== old) ? [{ c, places }] : [];
  });
  const data = isBorrowed && changes.length > 0 ? concatenate('float64', [table.data]) : table.data;
  for (let at = 0; at < data.length && changes.length > 0; at += columns.length)
    for (const { c, places } of changes)
      if (!Number.isNaN(data[at + c])) data[at + c] = places[data[at + c]!]!;
  return new Table(columns, data, table.ids, table.origin);
}

/** Settles what only the converted cells tell: the order of labels, and whether 1,234 was whole. */
export function finishGuess(table: Table, options: ColumnOptions): Table {
  const { types } = rolesOf(options, table.origin!.names);
  const columns = table.columns.map(
    (column, c): Column =>
      column.kind === 'number' && column.list === undefined && !types.has(column.name) && isWhole(table, c)
        ? storedAs({ ...column, kind: 'integer' }, column.stored)
        : column,
  );
  return rankCategories(new Table(columns, table.data, table.ids, table.origin));
}

/** For rows that the caller already holds. */
export function convertTable(blocks: Iterable<Block>, rows: number, conversion: Conversion): Table {
  const { schema, options } = conversion;
  const data = allocate('float64', rows * schema.columns.length);
  const converter = new Converter(conversion, data);
  for (const block of blocks) converter.add(block);
  // Rows that are fitted to a model have no option for what means missing.
  reportNotes(converter.notes, schema, options, conversion.guessed);
  return converter.texts.take(data, converter.kept);
}

export function guessTable(block: Block, options: ColumnOptions): Table {
  const schema = schemaOfBlocks([block], options);
  return finishGuess(convertTable([block], block.rows, { schema, options, guessed: true }), options);
}
