/** Rows on their way between threads, which all have the model. A table leaves the model's own labels behind. */
import { type Kept, WholeTable } from '../../data/infer/whole-table.js';
import type { Matrix } from '../../data/rows/matrix.js';
import type { Schema } from '../../data/rows/schema.js';
import { type Column, type Origin, Table } from '../../data/rows/table.js';

export interface PortableRows extends Matrix {
  /** Set for a table model's rows. By column, the labels that follow the model's own. */
  added?: Map<number, string[]> | undefined;
  /** Set for a table to fill: its cells as they were given, and its columns where the model has none. */
  whole?:
    | { kept: readonly Kept[]; origin: Origin | undefined; columns: readonly Column[] | undefined }
    | undefined;
}

export const labelsOf = (column: Column): string[] => (column.kind === 'category' ? column.labels : []);

export function toPortable(rows: Matrix, schema: Schema): PortableRows {
  const portable: PortableRows = { data: rows.data, shape: rows.shape, ids: rows.ids };
  if (rows instanceof WholeTable) {
    const columns = schema.kind === 'table' ? undefined : rows.columns;
    Object.assign(portable, {
      ids: undefined,
      whole: { kept: rows.given.kept, origin: rows.origin, columns },
    });
  }
  if (!(rows instanceof Table) || schema.kind !== 'table') return portable;
  const added = new Map<number, string[]>();
  for (const [c, column] of rows.columns.entries()) {
    const more = labelsOf(column).slice(labelsOf(schema.columns[c]!).length);
    if (more.length > 0) added.set(c, more);
  }
  return { ...portable, added };
}

function withAdded(columns: Column[], added: Map<number, string[]>): Column[] {
  if (added.size === 0) return columns;
  return columns.map((column, c) =>
    added.has(c) ? { ...column, labels: labelsOf(column).concat(added.get(c)!) } : column,
  );
}

export function fromPortable({ data, shape, ids, added, whole }: PortableRows, schema: Schema): Matrix {
  const columns = added && schema.kind === 'table' ? withAdded(schema.columns, added) : whole?.columns;
  if (columns === undefined) return { data, shape, ids };
  const cells = data as Float64Array;
  return whole
    ? new WholeTable(columns, cells, { kept: whole.kept, data: cells }, whole.origin)
    : new Table(columns, cells, ids);
}
