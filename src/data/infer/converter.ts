/** Turns raw rows into the numbers that a table of some schema holds. */
import { EforestError } from '../../errors.js';
import { allocate } from '../../runtime/memory.js';
import { shown } from '../../wording.js';
import { symbolsOf } from '../cells/amounts.js';
import { Notation, type Settled } from '../cells/notation.js';
import { type ColumnOptions, listed, typesByKey } from '../cells/options.js';
import { asWritten, isEmpty, placeOf, type RawRows, wholeOf } from '../cells/raw.js';
import { type CellReader, explainBadCell, labelReader, plainCell, valueReader } from '../cells/readers.js';
import { keyOf, missingMarkers } from '../cells/words.js';
import type { TableSchema } from '../rows/schema.js';
import type { Cell, Table } from '../rows/table.js';
import { type FileNotes, mergeNotes, reportNotes } from './file-notes.js';
import { lackOf, type Match, matchColumns } from './match.js';
import { TableTexts } from './table-texts.js';

export interface Conversion {
  schema: TableSchema;
  options: ColumnOptions;
  /** Whether the schema was guessed from these very rows, so that options can still change it. */
  guessed: boolean;
}

function totalRowOf(raw: RawRows): string | undefined {
  const last = raw.rows.length - 1;
  const opening = raw.rows[last]![0];
  return raw.delimiter && typeof opening === 'string' && /^(?:grand )?totals?:?$/i.test(opening.trim())
    ? `${placeOf(raw, last)} starts with ${shown(opening)}, and is read as a row. Remove it if it sums the others.`
    : undefined;
}

/** Converts rows of one file into `data`, which must have room for them. */
export class Converter {
  /** Those that are done. After an error, the ones before it. */
  rows = 0;
  notes: FileNotes | undefined;
  readonly texts: TableTexts;
  readonly notation: Notation;
  readonly #conversion: Conversion;
  readonly #data: Float64Array;
  readonly #missing: readonly string[] | undefined;
  #readers: CellReader[] | undefined;

  /** `settled` is what the file's earlier rows have settled. */
  constructor(conversion: Conversion, data: Float64Array, settled?: Settled) {
    const { schema, options } = conversion;
    this.#conversion = conversion;
    this.#data = data;
    this.#missing = options.missing === undefined ? schema.origin.missing : listed(options.missing);
    this.texts = new TableTexts(schema);
    this.notation = new Notation(schema.columns, schema.origin, options, settled);
  }

  add(raw: RawRows, begin = 0, end = raw.rows.length): void {
    if (isEmpty(raw)) return;
    const { places, ids } = this.#match(raw);
    this.#readers ??= this.#readersFor(raw);
    const [readers, data] = [this.#readers, this.#data];
    // Plain digits can skip their column's reader.
    const quick = this.#conversion.schema.columns.map(
      ({ kind }) => this.#missing === undefined && (kind === 'number' || kind === 'integer'),
    );
    const isDelimited = raw.delimiter !== undefined;
    const read = (cell: unknown, row: number, c: number): number =>
      readers[c]!(cell, row) ?? this.#badCell(raw, row, c, cell);
    const idValues = ids.map(({ name }) => this.texts.idValues(name, this.rows));
    for (let row = begin, at = this.rows * places.length; row < end; row++, this.rows++) {
      const cells = raw.rows[row]!;
      for (let c = 0; c < places.length; c++) {
        const cell = cells[places[c]!];
        const whole = quick[c] ? wholeOf(cell, isDelimited) : -1;
        data[at++] = whole >= 0 ? whole : read(asWritten(cell, isDelimited), row, c);
      }
      for (let i = 0; i < ids.length; i++) idValues[i]!.push(identifierAt(raw, row, ids[i]!));
    }
  }

  #readersFor({ delimiter }: RawRows): CellReader[] {
    const { schema, options, guessed } = this.#conversion;
    const markers = missingMarkers(this.#missing);
    // A format that has null needs no marker, so there "NA" is a label.
    const labelMarkers = guessed && !delimiter ? missingMarkers(this.#missing ?? []) : markers;
    const types = guessed ? typesByKey(options) : undefined;
    const symbols = symbolsOf(schema.origin);
    return schema.columns.map((column, place) => {
      const labels = this.texts.labels[place];
      if (labels) return labelReader(labels, labelMarkers);
      return valueReader(column, {
        place,
        notation: this.notation,
        markers,
        wholeOnly: types?.get(keyOf(column.name)) === 'integer',
        truthIsNumber: schema.origin.truthIsNumber,
        symbol: symbols.get(column.name),
      });
    });
  }

  #match(raw: RawRows): Match {
    const { schema, options } = this.#conversion;
    const { names, sparse, delimiter } = raw;
    const match = matchColumns(raw, schema, options);
    const absent = [...match.places.keys()].filter((c) => match.places[c]! < 0);
    if (absent.length > 0 && !sparse)
      throw lackOf(
        absent.map((c) => schema.columns[c]!.name),
        raw,
      );
    const latest =
      raw.rows.length > 0
        ? { names: absent.length > 0 ? names : undefined, sparse, delimiter, totalRow: totalRowOf(raw) }
        : undefined;
    this.notes = mergeNotes(this.notes, { absent, extra: match.extra, bad: new Map(), latest });
    this.notation.moveTo(raw, match.places);
    return match;
  }

  #badCell(raw: RawRows, row: number, c: number, cell: unknown): number {
    const { schema, options, guessed } = this.#conversion;
    const { bad } = this.notes!;
    const column = schema.columns[c]!;
    const got = shown(typeof cell === 'string' ? cell.trim() : (plainCell(cell) ?? cell));
    if (options.badCells === 'missing') {
      const entry = bad.get(c) ?? { count: 0, example: `${got} (${placeOf(raw, row).toLowerCase()})` };
      entry.count++;
      bad.set(c, entry);
      return Number.NaN;
    }
    const { expected, remedies } = explainBadCell(column, cell, guessed);
    throw new EforestError(
      'BAD_VALUE',
      `${placeOf(raw, row)}, column ${shown(column.name)}: expected ${expected}, but got ${got}. Mend it, or give ${remedies.join(', or ')}.`,
    );
  }
}

function identifierAt(raw: RawRows, row: number, { name, place }: Match['ids'][number]): Cell {
  const cell = raw.rows[row]![place];
  const value = raw.delimiter ? String(cell).trim() || null : plainCell(cell);
  if (value !== undefined) return value;
  throw new EforestError(
    'BAD_VALUE',
    `${placeOf(raw, row)}, column ${shown(name)}: expected an identifier, but got ${shown(cell)}.`,
  );
}

/** For rows that the caller already holds. */
export function convertTable(parts: Iterable<RawRows>, rows: number, conversion: Conversion): Table {
  const { schema, options } = conversion;
  const data = allocate('float64', rows * schema.columns.length);
  const converter = new Converter(conversion, data);
  for (const raw of parts) converter.add(raw);
  reportNotes(converter.notes, schema, options);
  return converter.texts.take(data);
}
