import { Labels } from '../cells/labels.js';
import type { TableSchema } from '../rows/schema.js';
import { type StoredType, sameType } from '../rows/stored.js';
import { type Cell, Table } from '../rows/table.js';
import { type Kept, WholeTable } from './whole-table.js';

/** The parts of a table that are no numbers: each category's labels, and the identifiers. */
export class TableTexts {
  readonly labels: (Labels | undefined)[];
  /** `stored` is the type that all their rows so far agree on. */
  readonly ids = new Map<string, { values: Cell[]; stored: StoredType | undefined }>();
  readonly #schema: TableSchema;

  constructor(schema: TableSchema) {
    this.#schema = schema;
    this.labels = schema.columns.map((column) =>
      column.kind === 'category' ? new Labels(column.name, column.labels) : undefined,
    );
  }

  /** The identifier's values, with null for those of the first `rows` that had none. */
  idValues(name: string, rows: number, stored: StoredType | undefined): Cell[] {
    const id = this.ids.get(name) ?? { values: [], stored };
    this.ids.set(name, id);
    if (!sameType(id.stored, stored)) id.stored = undefined;
    while (id.values.length < rows) id.values.push(null);
    return id.values;
  }

  /** Ends a batch. The next one has the same identifiers, and only the schema's labels. */
  take(data: Float64Array, kept: Kept[]): Table {
    const { origin } = this.#schema;
    const columns = this.#schema.columns.map((column, c) =>
      column.kind === 'category' ? { ...column, labels: this.labels[c]!.take() } : column,
    );
    if (kept.length > 0) return new WholeTable(columns, data, { kept, data }, origin);
    const ids = [...this.ids].map(([name, id]) => {
      const values = this.idValues(name, data.length / columns.length, id.stored);
      const isPlain = id.stored === undefined || sameType(id.stored, { name: 'text' });
      id.values = [];
      return isPlain ? { name, values } : { name, values, stored: id.stored };
    });
    return new Table(columns, data, ids.length > 0 ? ids : undefined, origin);
  }
}
