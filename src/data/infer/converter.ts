/** Turns blocks into the numbers that a table of some schema holds, a column at a time. */
import { EforestError } from '../../errors.js';
import { counted, shown } from '../../wording.js';
import { symbolsOf } from '../cells/amounts.js';
import {
  ABSENT,
  type Block,
  cellAt,
  isEmpty,
  NUMBER,
  OTHER,
  placeOf,
  TIME,
  type Vector,
} from '../cells/block.js';
import { markedNumbers, markedTimes } from '../cells/cell-counts.js';
import { Notation, type Settled } from '../cells/notation.js';
import { type ColumnOptions, listed, rolesOf } from '../cells/options.js';
import { type CellReader, explainBadCell, labelReader, plainCell, valueReader } from '../cells/readers.js';
import { isPlaceholder, isTwoCapitals, missingMarkers } from '../cells/words.js';
import { isList } from '../rows/matrix.js';
import type { TableSchema } from '../rows/schema.js';
import { isClock, isTextType } from '../rows/stored.js';
import { type Column, type ColumnKind, listOf } from '../rows/table.js';
import { DATE_UNITS } from '../rows/times.js';
import { type Doubt, type FileNotes, mergeNotes } from './file-notes.js';
import { isNumeric } from './kinds.js';
import { lackOf, type Match, matchColumns } from './match.js';
import { TableTexts } from './table-texts.js';
import { identifierAt, type Kept, keep } from './whole-table.js';

export interface Conversion {
  schema: TableSchema;
  options: ColumnOptions;
  /** Whether the schema was guessed from these very rows, so that options can still change it. */
  guessed: boolean;
}

/** No cell is held as this. */
const UNREAD = Number.POSITIVE_INFINITY;

interface Target {
  data: Float64Array;
  /** Where the column's first cell goes, and how far apart its cells lie. */
  start: number;
  width: number;
  rows: number;
  /** That of a column of dates, else 0. */
  unit: number;
  /** Whether numbers are right as they are. */
  isQuick: boolean;
}

/** Copies cells until one has to be read, and gives its row. `known` has what the others were read as. */
function copyKnown(
  { values, forms }: Vector,
  known: Float64Array,
  { data, start, width, rows, unit, isQuick }: Target,
  first: number,
): number {
  for (let row = first; row < rows; row++) {
    const form = forms[row]!;
    let held = values[row]!;
    if (form >= NUMBER) held = isQuick ? held : UNREAD;
    else if (form === OTHER) held = known[held]!;
    else held = form === ABSENT ? Number.NaN : unit > 0 ? held / unit : UNREAD;
    if (Math.abs(held) === UNREAD) return row;
    data[start + row * width] = held;
  }
  return rows;
}

/** Converts blocks of one file into `data`, which must have room for them. */
export class Converter {
  /** Those that are done. After an error, the ones before it. */
  rows = 0;
  notes: FileNotes | undefined;
  readonly texts: TableTexts;
  readonly notation: Notation;
  /** With `keepsAll`, the cells as they were given. */
  readonly kept: Kept[] = [];
  readonly #conversion: Conversion;
  readonly #data: Float64Array;
  readonly #missing: readonly string[] | undefined;
  readonly #marked: number[];
  readonly #markedTimes: number[];
  readonly #types: Map<string, ColumnKind> | undefined;
  readonly #symbols: Map<string, string>;
  /** The block at hand, and the row that is being read. */
  #block!: Block;
  #row = 0;
  #doubts = 0;

  /** `settled` is what the file's earlier rows have settled. */
  constructor(conversion: Conversion, data: Float64Array, settled?: Settled) {
    const { schema, options, guessed } = conversion;
    this.#conversion = conversion;
    this.#data = data;
    this.#missing = options.missing === undefined ? schema.origin.missing : listed(options.missing);
    const markers = this.#missing ? missingMarkers(this.#missing) : new Set<string>();
    [this.#marked, this.#markedTimes] = [markedNumbers(markers), markedTimes(markers)];
    this.#types = guessed ? rolesOf(options, schema.origin.names).types : undefined;
    this.#symbols = symbolsOf(schema.origin);
    this.texts = new TableTexts(schema);
    this.notation = new Notation(schema.columns, schema.origin, options, settled);
  }

  add(block: Block): void {
    if (isEmpty(block)) return;
    this.#block = block;
    const match = this.#match(block);
    const { places, listLengths, ids } = match;
    let { rows } = block;
    let failure: unknown;
    // After a bad cell the other columns stop at its row, so that the error is that of the first bad row.
    const attempt = (read: () => void): void => {
      try {
        read();
      } catch (error) {
        [failure, rows] = [error, this.#row];
      }
    };
    for (let c = 0; c < places.length; c += listLengths[c] || 1) {
      attempt(() =>
        listLengths[c]
          ? this.#addLists(c, places[c]!, listLengths[c]!, rows)
          : this.#addColumn(c, places[c]!, rows),
      );
    }
    if (this.#conversion.options.keepsAll) this.kept.push(...keep(block, rows, match, this.notation));
    else for (const id of ids) attempt(() => this.#addIdentifiers(id, rows));
    this.rows += rows;
    if (failure) throw failure;
  }

  #vectorAt(place: number, needsText: boolean): Vector {
    const { vectors, asWritten } = this.#block;
    const { forms } = vectors[place]!;
    return needsText && asWritten && (forms.includes(NUMBER) || forms.includes(TIME))
      ? asWritten(place)
      : vectors[place]!;
  }

  #addIdentifiers({ name, place }: Match['ids'][number], rows: number): void {
    const vector = this.#vectorAt(place, true);
    const values = this.texts.idValues(name, this.rows, vector.stored);
    for (this.#row = 0; this.#row < rows; this.#row++) {
      const value = identifierAt(this.#block, vector, this.#row);
      if (value === undefined) {
        const reason = `expected an identifier, but got ${shown(cellAt(vector, this.#row))}.`;
        throw new EforestError('BAD_VALUE', reason, { ...placeOf(this.#block, this.#row), column: name });
      }
      values.push(value);
    }
  }

  /** Numbers and times go straight into their place, and each other cell is read once, however often it comes. */
  #addColumn(c: number, place: number, rows: number): void {
    const { columns } = this.#conversion.schema;
    const [column, width, data] = [columns[c]!, columns.length, this.#data];
    const start = this.rows * width + c;
    if (place < 0) {
      for (let row = 0; row < rows; row++) data[start + row * width] = Number.NaN;
      return;
    }
    const { hasMarks, mark } = this.#block.vectors[place]!;
    const takesNumbers = isNumeric(column.kind) && (!hasMarks || this.notation.confirms(c, mark));
    const isQuick =
      takesNumbers && this.#marked.length === 0 && !('sentinel' in column) && !this.#isWholeOnly(column);
    const unit = column.kind === 'date' ? DATE_UNITS[column.unit] : 0;
    const vector = this.#vectorAt(place, !takesNumbers && unit === 0);
    const { values, forms, others } = vector;
    const known = new Float64Array(others.length).fill(UNREAD);
    const target = { data, start, width, rows, unit, isQuick };
    let reader: CellReader | undefined;
    const nextToRead = (first: number): number => copyKnown(vector, known, target, first);
    for (let row = nextToRead(0); row < rows; row = nextToRead(row + 1)) {
      const [form, value, doubts] = [forms[row]!, values[row]!, this.#doubts];
      reader ??= this.#readerOf(c, vector);
      const isMarked = form >= NUMBER && this.#marked.includes(value);
      const cell = isMarked ? null : form >= NUMBER && takesNumbers ? value : cellAt(vector, row);
      data[start + row * width] = this.#read(reader, cell, row, c);
      // A cell that raises a doubt is counted each time.
      if (form === OTHER && this.#doubts === doubts) known[value] = data[start + row * width]!;
    }
    for (const time of unit > 0 ? this.#markedTimes : [])
      for (let at = start; at < start + rows * width; at += width)
        if (data[at] === time / unit) data[at] = Number.NaN;
  }

  #addLists(c: number, place: number, length: number, rows: number): void {
    const [vector, width] = [this.#block.vectors[place]!, this.#conversion.schema.columns.length];
    const reader = this.#readerOf(c, vector);
    const isQuick = !this.#isWholeOnly(this.#conversion.schema.columns[c]!);
    for (let row = 0, at = this.rows * width + c; row < rows; row++, at += width) {
      const cell = cellAt(vector, row);
      this.#row = row;
      if (isList(cell) && cell.length === length) {
        for (let i = 0; i < length; i++)
          this.#data[at + i] =
            isQuick && Number.isFinite(cell[i])
              ? (cell[i] as number)
              : this.#read(reader, cell[i], row, c + i);
        continue;
      }
      if (plainCell(cell) !== null) this.#misfit(cell, c, `a list of ${counted(length, 'number')}`);
      this.#data.fill(Number.NaN, at, at + length);
    }
  }

  #read(reader: CellReader, cell: unknown, row: number, c: number): number {
    this.#row = row;
    const held = reader(cell, row) ?? this.#misfit(cell, c);
    if (held !== (this.#conversion.schema.columns[c] as { sentinel?: number }).sentinel) return held;
    if (this.#conversion.guessed) this.#doubt('SENTINEL', String(held), c);
    return Number.NaN;
  }

  #isWholeOnly(column: Column): boolean {
    return this.#types?.get(listOf(column) ?? column.name) === 'integer';
  }

  #readerOf(c: number, { stored }: Vector): CellReader {
    const { columns, origin } = this.#conversion.schema;
    const column = columns[c]!;
    if (column.kind === 'category') {
      // A format that has null needs no marker, so there "NA" is a label.
      const markers = new Set(missingMarkers(this.#block.delimiter ? this.#missing : (this.#missing ?? [])));
      if (isTextType(stored)) markers.delete('');
      if (!this.#missing && column.labels.length > 0 && column.labels.every(isTwoCapitals))
        markers.delete('NA');
      return labelReader(this.texts.labels[c]!, markers);
    }
    return valueReader(column, {
      place: c,
      notation: this.notation,
      markers: missingMarkers(this.#missing),
      wholeOnly: this.#isWholeOnly(column),
      truthIsNumber: origin.truthIsNumber,
      takesClock: isClock(column.stored) || isClock(stored),
      symbol: this.#symbols.get(column.name),
      onGuessedCentury: (text) => this.#doubt('GUESSED_CENTURY', text, c),
    });
  }

  #match(block: Block): Match {
    const { schema, options } = this.#conversion;
    const { names, sparse } = block;
    const match = matchColumns(block, schema, options);
    const absent = [...match.places.keys()].filter((c) => match.places[c]! < 0);
    if (absent.length > 0 && !sparse) throw lackOf(schema, absent, block);
    const lacking = absent.length > 0 ? names : undefined;
    this.notes = mergeNotes(this.notes, { absent, names: lacking, extra: match.extra, doubts: new Map() });
    this.notation.moveTo(block, match.places);
    return match;
  }

  #doubt(code: Doubt['code'], cell: unknown, c: number): void {
    const { doubts } = this.notes!;
    this.#doubts++;
    // A list gets one warning, and not one for each item.
    const own = this.#conversion.schema.columns[c]!;
    const column = listOf(own) ?? own.name;
    const key = `${code} ${column}`;
    const doubt = doubts.get(key);
    if (doubt !== undefined) return void doubt.count++;
    const text = typeof cell === 'string' ? cell.trim() : '';
    const place = { ...placeOf(this.#block, this.#row), column };
    doubts.set(key, { code, count: 1, text, example: shownCell(cell), place });
  }

  /** A cell that does not fit its column is missing, or an error. */
  #misfit(cell: unknown, c: number, expectedList?: string): number {
    const { schema, options, guessed } = this.#conversion;
    const standsIn = typeof cell === 'string' && isPlaceholder(cell.trim());
    if (standsIn || options.badCells === 'missing') {
      this.#doubt(standsIn ? 'PLACEHOLDERS' : 'BAD_CELLS', cell, c);
      return Number.NaN;
    }
    const column = schema.columns[c]!;
    const { expected, remedies } = explainBadCell(column, cell, guessed);
    throw new EforestError('BAD_VALUE', `expected ${expectedList ?? expected}, but got ${shownCell(cell)}.`, {
      ...placeOf(this.#block, this.#row),
      column: expectedList ? listOf(column) : column.name,
      remedies,
    });
  }
}

function shownCell(cell: unknown): string {
  if (isList(cell)) return `an array of ${counted(cell.length, 'value')}`;
  return shown(typeof cell === 'string' ? cell.trim() : (plainCell(cell) ?? cell));
}
