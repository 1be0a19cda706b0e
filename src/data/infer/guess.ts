/** Tables whose kinds come from their own cells. */

import { rankLabels } from '../cells/labels.js';
import { type ColumnOptions, typesByKey } from '../cells/options.js';
import type { RawRows } from '../cells/raw.js';
import { keyOf } from '../cells/words.js';
import { type Column, Table } from '../rows/table.js';
import { convertTable } from './converter.js';
import { scanRows, TableScan } from './table-scan.js';

function isWhole({ data, shape: [, width] }: Table, column: number): boolean {
  let hasValue = false;
  for (let at = column; at < data.length; at += width) {
    if (Number.isNaN(data[at])) continue;
    if (!Number.isSafeInteger(data[at])) return false;
    hasValue = true;
  }
  return hasValue;
}

/** Ranks each category's labels, in place. One without any becomes a column of numbers. */
export function rankCategories(table: Table): Table {
  const {
    data,
    shape: [, width],
  } = table;
  const columns = table.columns.map((column, c): Column => {
    if (column.kind !== 'category') return column;
    const { labels, places } = rankLabels(column.labels, data, c, width);
    for (let at = c; at < data.length; at += width)
      if (!Number.isNaN(data[at])) data[at] = places[data[at]!]!;
    return labels.length > 0 ? { ...column, labels } : { name: column.name, kind: 'number' };
  });
  return new Table(columns, data, table.ids, table.origin);
}

/** Settles what only the converted cells tell: the order of labels, and whether 1,234 was whole. */
export function finishGuess(table: Table, options: ColumnOptions): Table {
  const types = typesByKey(options);
  const columns = table.columns.map(
    (column, c): Column =>
      column.kind === 'number' && !types.has(keyOf(column.name)) && isWhole(table, c)
        ? { name: column.name, kind: 'integer' }
        : column,
  );
  return rankCategories(new Table(columns, table.data, table.ids, table.origin));
}

export function guessTable(raw: RawRows, options: ColumnOptions): Table {
  const scan = new TableScan(options);
  scan.add(scanRows(raw, options.missing));
  const table = convertTable([raw], raw.rows.length, { schema: scan.schema(), options, guessed: true });
  return finishGuess(table, options);
}
