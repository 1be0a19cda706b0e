/** Lets a user's rows settle what an imported forest's file leaves open about its labels. */
import type { TableSchema } from '../../data/rows/schema.js';
import type { Column, Table } from '../../data/rows/table.js';
import type { CellCounts, OpenLabels } from '../../model/import/library-forest.js';

/** Reads the columns in question as text, whether they hold labels or numbers. */
export function asText(schema: TableSchema, { columns, labels }: OpenLabels): TableSchema {
  const isOpen = new Set(columns);
  const columnOf = (column: Column, c: number): Column =>
    isOpen.has(c) ? { name: column.name, kind: 'category', labels } : column;
  return { ...schema, columns: schema.columns.map(columnOf) };
}

/** For a column that was read as text. */
export function cellCountsOf({ columns, data, shape: [, width] }: Table, c: number): CellCounts {
  const { labels } = columns[c] as Column & { kind: 'category' };
  const counts = new Map<string, number>();
  for (let at = c; at < data.length; at += width) {
    const text = labels[data[at]!];
    if (text !== undefined) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return counts;
}
