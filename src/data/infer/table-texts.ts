import { Labels } from '../cells/labels.js';
import type { StoredType } from '../rows/matrix.js';
import type { TableSchema } from '../rows/schema.js';
import { type Cell, Table } from '../rows/table.js';

/** The parts of a table that are no numbers: each category's labels, and the identifiers. */
export class TableTexts {
  readonly labels: (Labels | undefined)[];
  readonly ids = new Map<string, Cell[]>();
  readonly #schema: TableSchema;

  constructor(schema: TableSchema) {
    this.#schema = schema;
    this.labels = schema.columns.map((column) =>
      column.kind === 'category' ? new Labels(column.name, column.labels) : undefined,
    );
  }

  /** The identifier's values, with null for those of the first `rows` that had none. */
  idValues(name: string, rows: number): Cell[] {
    const values = this.ids.get(name) ?? [];
    this.ids.set(name, values);
    while (values.length < rows) values.push(null);
    return values;
  }

  /** Ends a batch. The next one has the same identifiers, and only the schema's labels. */
  take(data: Float64Array, storedTypes?: ReadonlyMap<string, StoredType | undefined>): Table {
    const columns = this.#schema.columns.map((column, c) =>
      column.kind === 'category' ? { ...column, labels: this.labels[c]!.take() } : column,
    );
    const ids = [...this.ids.keys()].map((name) => {
      const values = this.idValues(name, data.length / columns.length);
      this.ids.set(name, []);
      const stored = storedTypes?.get(name);
      return { name, values, ...(stored && stored !== 'text' && { stored }) };
    });
    return new Table(columns, data, ids.length > 0 ? ids : undefined, this.#schema.origin);
  }
}
