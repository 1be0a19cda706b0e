/** The first of two passes over a table: finds its columns, and guesses their kinds. */
import { EforestError } from '../../errors.js';
import { counted, grouped } from '../../wording.js';
import { agreed, CellCounts, leading, type PackedCounts } from '../cells/cell-counts.js';
import { type ColumnOptions, checkColumnsExist, keysOf, listed, typesByKey } from '../cells/options.js';
import { asWritten, isEmpty, placeOf, type RawRows, wholeOf } from '../cells/raw.js';
import { keyOf, missingMarkers, numberedName } from '../cells/words.js';
import { checkShape } from '../rows/matrix.js';
import type { TableSchema } from '../rows/schema.js';
import type { Column, ColumnKind } from '../rows/table.js';

interface Field {
  name: string;
  counts: CellCounts;
  /** Such a column, if empty, is only a delimiter at the end of each line. */
  mayBeSpare: boolean;
}

export function columnOf(name: string, kind: ColumnKind, { unit }: CellCounts): Column {
  if (kind === 'category') return { name, kind, labels: [] };
  return kind === 'date' ? { name, kind, unit } : { name, kind };
}

/** What the cells of some rows look like. */
export interface Scanned extends Pick<RawRows, 'names' | 'width' | 'delimiter' | 'first' | 'lines'> {
  rows: number;
  counts: PackedCounts;
}

export function scanRows(raw: RawRows, missing: ColumnOptions['missing']): Scanned | undefined {
  if (isEmpty(raw)) return undefined;
  const { names, width, delimiter, first, lines, rows } = raw;
  const [isQuick, isDelimited] = [missing === undefined, delimiter !== undefined];
  const markers = missingMarkers(isQuick ? undefined : listed(missing));
  const columns = Array.from({ length: width }, () => new CellCounts(markers));
  for (const cells of rows) {
    for (let c = 0; c < width; c++) {
      const cell = cells[c];
      if (isQuick && wholeOf(cell, isDelimited) >= 0) columns[c]!.numbers++;
      else columns[c]!.add(asWritten(cell, isDelimited));
    }
  }
  const counts = CellCounts.pack(columns);
  return { names, width, delimiter, first, lines: lines?.slice(0, 1), rows: rows.length, counts };
}

export class TableScan {
  rows = 0;
  readonly #options: ColumnOptions;
  readonly #missing: string[] | undefined;
  readonly #fields = new Map<string, Field>();
  /** Every piece of a wide file has all its names again. */
  readonly #keys = new Map<string, string>();
  #first: Pick<RawRows, 'names' | 'delimiter'> | undefined;

  constructor(options: ColumnOptions) {
    this.#options = options;
    this.#missing = options.missing === undefined ? undefined : [...listed(options.missing)];
  }

  /** In the order of the rows. */
  add(scanned: Scanned | undefined): void {
    if (scanned === undefined) return;
    CellCounts.merge(
      this.#fieldsOf(scanned).map(({ counts }) => counts),
      scanned.counts,
    );
    this.rows += scanned.rows;
  }

  /** Its categories have no labels yet, and the target is still one of its columns. */
  schema(): TableSchema {
    const options = this.#options;
    const fields = [...this.#fields.values()].filter(
      ({ mayBeSpare, counts }) => !mayBeSpare || counts.present > 0,
    );
    if (fields.length === 0)
      throw new EforestError('BAD_SHAPE', 'The table is empty: it has no rows and no columns.');
    const names = fields.map(({ name }) => name);
    checkColumnsExist(options, names);
    const [ids, ignored, types] = [keysOf(options.id), keysOf(options.ignore), typesByKey(options)];
    const kept = fields.filter(({ name }) => !ids.has(keyOf(name)) && !ignored.has(keyOf(name)));
    if (kept.length === 0) throw new EforestError('BAD_SHAPE', '--id and --ignore leave no columns.');
    const columns = kept.map(({ name, counts }) =>
      columnOf(name, types.get(keyOf(name)) ?? counts.kind(), counts),
    );
    const countsOf = (...kinds: ColumnKind[]): CellCounts[] =>
      kept.filter((_, c) => kinds.includes(columns[c]!.kind)).map(({ counts }) => counts);
    const numeric = new Set(countsOf('number', 'integer'));
    const symbols = fields.map(({ counts }) => (numeric.has(counts) && counts.symbol) || '');
    return {
      kind: 'table',
      columns,
      ids: names.filter((name) => ids.has(keyOf(name))),
      origin: {
        names,
        hasHeader: this.#first?.names !== undefined,
        delimiter: this.#first?.delimiter,
        decimal: options.decimal ?? agreed([...numeric].map(({ marks }) => leading(marks))),
        dateOrder: options.dateOrder ?? agreed(countsOf('date').map(({ orders }) => leading(orders))),
        missing: this.#missing,
        ...(symbols.some(Boolean) && { symbols }),
      },
    };
  }

  #fieldsOf(scanned: Scanned): Field[] {
    const { names, width, delimiter } = scanned;
    if (names === undefined && this.#first !== undefined) {
      if (width === this.#fields.size) return [...this.#fields.values()];
      throw new EforestError(
        'BAD_SHAPE',
        `${placeOf(scanned, 0)}: expected ${counted(this.#fields.size, 'cell')} as in the rows before it, but got ${grouped(width)}.`,
      );
    }
    this.#first ??= { names, delimiter };
    return Array.from({ length: width }, (_, c) => {
      const name = names?.[c] || numberedName(c);
      const key = this.#keys.get(name) ?? keyOf(name);
      this.#keys.set(name, key);
      if (!this.#fields.has(key)) {
        checkShape([1, this.#fields.size + 1]);
        const mayBeSpare = names ? names[c] === '' : delimiter !== undefined && c > 0 && c === width - 1;
        this.#fields.set(key, { name, mayBeSpare, counts: new CellCounts(missingMarkers(this.#missing)) });
      }
      return this.#fields.get(key)!;
    });
  }
}
