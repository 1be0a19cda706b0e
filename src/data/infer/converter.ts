/** Turns the raw rows of one or more files into tables of a schema. */
import { EforestError } from '../../errors.js';
import { allocate, copyBytes } from '../../runtime/memory.js';
import { counted, shown } from '../../wording.js';
import { symbolsOf } from '../cells/amounts.js';
import { Labels } from '../cells/labels.js';
import { Notation } from '../cells/notation.js';
import { plainWhole } from '../cells/numbers.js';
import { type ColumnOptions, listed, shownNames, typesByKey, warn } from '../cells/options.js';
import { placeOf, type RawRows } from '../cells/raw.js';
import { type CellReader, explainBadCell, labelReader, plainCell, valueReader } from '../cells/readers.js';
import { keyOf, missingMarkers } from '../cells/words.js';
import type { TableSchema } from '../rows/schema.js';
import { type Cell, Table } from '../rows/table.js';
import { lackOf, type Match, matchColumns } from './match.js';

/** What is kept from the start of a file to its end. */
interface FileState {
  notation: Notation;
  readers: CellReader[];
  /** For each column, whether plain digits can skip its reader. */
  quick: boolean[];
  absent: Set<number>;
  extra: Set<string>;
  bad: Map<number, { count: number; example: string }>;
  latest: RawRows;
}

export interface Conversion {
  /** Whether the schema was guessed from these very rows, so that options can still change it. */
  guessed?: boolean;
  /** The rows to make room for at first. */
  rows?: number;
}

/** Rows of a stream can differ in their extra fields without end. */
const MOST_EXTRA_NAMES = 1000;

export class Converter {
  /** Those since the last `take`. */
  rows = 0;
  readonly #schema: TableSchema;
  readonly #options: ColumnOptions;
  readonly #guessed: boolean;
  readonly #labels: (Labels | undefined)[];
  readonly #ids = new Map<string, Cell[]>();
  #room: number;
  #data: Float64Array = new Float64Array(0);
  #file: FileState | undefined;

  constructor(schema: TableSchema, options: ColumnOptions, { guessed = false, rows = 0 }: Conversion = {}) {
    this.#schema = schema;
    this.#options = options;
    this.#guessed = guessed;
    this.#room = rows;
    this.#labels = schema.columns.map((column) =>
      column.kind === 'category' ? new Labels(column.name, column.labels) : undefined,
    );
  }

  add(raw: RawRows, begin = 0, end = raw.rows.length): void {
    if (raw.rows.length === 0 && !raw.names?.length) return;
    this.#file ??= this.#startFile(raw);
    const file = this.#file;
    const match = this.#match(raw, file);
    const { places } = match;
    const { readers, quick } = file;
    const data = this.#reserve(this.rows + end - begin);
    for (let row = begin, at = this.rows * places.length; row < end; row++) {
      const cells = raw.rows[row]!;
      for (let c = 0; c < places.length; c++) {
        const cell = cells[places[c]!];
        const whole = quick[c] && typeof cell === 'string' ? plainWhole(cell) : -1;
        data[at++] = whole >= 0 ? whole : (readers[c]!(cell, row) ?? this.#badCell(cell, row, c));
      }
    }
    this.#addIds(raw, match, begin, end);
    this.rows += end - begin;
  }

  /** Gives the warnings that are due once for each file. */
  endFile(): void {
    if (this.#file === undefined) return;
    const { absent, extra, bad, latest } = this.#file;
    this.#file = undefined;
    if (absent.size > 0) throw this.#lack([...absent], latest);
    if (extra.size > 0) {
      const message = `Left out ${counted(extra.size, 'column')} that the model does not have: ${shownNames([...extra])}.`;
      warn(this.#options, { code: 'EXTRA_COLUMNS', message });
    }
    for (const [c, { count, example }] of bad) {
      const message = `Column ${shown(this.#schema.columns[c]!.name)}: read ${counted(count, 'bad cell')} as missing, such as ${example}.`;
      warn(this.#options, { code: 'BAD_CELLS', message });
    }
    const last = latest.rows.length - 1;
    const opening = latest.rows[last]?.[0];
    if (latest.delimiter && typeof opening === 'string' && /^(?:grand )?totals?:?$/i.test(opening.trim())) {
      const message = `${placeOf(latest, last)} starts with ${shown(opening)}, and is read as a row. Remove it if it sums the others.`;
      warn(this.#options, { code: 'TOTAL_ROW', message });
    }
  }

  take(): Table {
    const { rows } = this;
    const columns = this.#schema.columns.map((column, c) =>
      column.kind === 'category' ? { ...column, labels: this.#labels[c]!.take() } : column,
    );
    const ids = [...this.#ids].map(([name, values]) => {
      while (values.length < rows) values.push(null);
      this.#ids.set(name, []);
      return { name, values };
    });
    const data = this.#data.subarray(0, rows * columns.length);
    [this.rows, this.#room, this.#data] = [0, rows, new Float64Array(0)];
    return new Table(columns, data, ids.length > 0 ? ids : undefined, this.#schema.origin);
  }

  #startFile(raw: RawRows): FileState {
    const { columns, origin } = this.#schema;
    const missing = this.#options.missing === undefined ? origin.missing : listed(this.#options.missing);
    const markers = missingMarkers(missing);
    // A format that has null needs no marker, so there "NA" is a label.
    const labelMarkers = this.#guessed && !raw.delimiter ? missingMarkers(missing ?? []) : markers;
    const notation = new Notation(columns, origin, this.#options);
    const types = this.#guessed ? typesByKey(this.#options) : undefined;
    const symbols = symbolsOf(origin);
    const readers = columns.map((column, place) => {
      const labels = this.#labels[place];
      const wholeOnly = types?.get(keyOf(column.name)) === 'integer';
      return labels
        ? labelReader(labels, labelMarkers)
        : valueReader(column, {
            place,
            notation,
            markers,
            wholeOnly,
            truthIsNumber: origin.truthIsNumber,
            symbol: symbols.get(column.name),
          });
    });
    const quick = columns.map(
      ({ kind }) => missing === undefined && (kind === 'number' || kind === 'integer'),
    );
    return {
      notation,
      readers,
      quick,
      absent: new Set(columns.keys()),
      extra: new Set(),
      bad: new Map(),
      latest: raw,
    };
  }

  #match(raw: RawRows, file: FileState): Match {
    const match = matchColumns(raw, this.#schema, this.#options);
    for (const c of file.absent) if (match.places[c]! >= 0) file.absent.delete(c);
    const absent = [...match.places.keys()].filter((c) => match.places[c]! < 0);
    if (absent.length > 0 && !raw.sparse) throw this.#lack(absent, raw);
    for (const name of match.extra) if (file.extra.size < MOST_EXTRA_NAMES) file.extra.add(name);
    file.notation.moveTo(raw, match.places);
    if (raw.rows.length > 0) file.latest = raw;
    return match;
  }

  #lack(absent: readonly number[], raw: RawRows): EforestError {
    return lackOf(
      absent.map((c) => this.#schema.columns[c]!.name),
      raw,
    );
  }

  #reserve(rows: number): Float64Array {
    const width = this.#schema.columns.length;
    if (rows * width <= this.#data.length) return this.#data;
    const larger = allocate('float64', Math.max(rows, this.#room, 2 * this.rows) * width);
    copyBytes(this.#data.subarray(0, this.rows * width), larger);
    this.#data = larger;
    return larger;
  }

  #addIds(raw: RawRows, { ids }: Match, begin: number, end: number): void {
    for (const { name, place } of ids) {
      const values = this.#ids.get(name) ?? [];
      this.#ids.set(name, values);
      while (values.length < this.rows) values.push(null);
      for (let row = begin; row < end; row++) {
        const cell = raw.rows[row]![place];
        const value = raw.delimiter ? (cell as string).trim() || null : plainCell(cell);
        if (value === undefined) {
          throw new EforestError(
            'BAD_VALUE',
            `${placeOf(raw, row)}, column ${shown(name)}: expected an identifier, but got ${shown(cell)}.`,
          );
        }
        values.push(value);
      }
    }
  }

  #badCell(cell: unknown, row: number, c: number): number {
    const { latest, bad } = this.#file!;
    const column = this.#schema.columns[c]!;
    const got = shown(typeof cell === 'string' ? cell.trim() : (plainCell(cell) ?? cell));
    if (this.#options.badCells === 'missing') {
      const entry = bad.get(c) ?? { count: 0, example: `${got} (${placeOf(latest, row).toLowerCase()})` };
      entry.count++;
      bad.set(c, entry);
      return Number.NaN;
    }
    const { expected, remedies } = explainBadCell(column, cell, this.#guessed);
    throw new EforestError(
      'BAD_VALUE',
      `${placeOf(latest, row)}, column ${shown(column.name)}: expected ${expected}, but got ${got}. Mend it, or give ${remedies.join(', or ')}.`,
    );
  }
}
