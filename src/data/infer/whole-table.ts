/** A table that keeps the cells which it was made from, so that filling changes nothing but its holes. */
import { deserialize, serialize } from 'node:v8';
import { EforestError } from '../../errors.js';
import { type Range, sizeOf } from '../../pool/ranges.js';
import { shown } from '../../wording.js';
import {
  type Block,
  cellAt,
  DIGITS,
  emptyVector,
  NUMBER,
  OTHER,
  setCell,
  sliceVector,
  TIME,
  type Vector,
  vectorOf,
} from '../cells/block.js';
import { hasShortYear } from '../cells/dates.js';
import { vectorsOfMatrix } from '../cells/items.js';
import type { Notation } from '../cells/notation.js';
import { plainCell } from '../cells/readers.js';
import { spellerOf } from '../cells/spelling.js';
import { missingMarkers } from '../cells/words.js';
import { type Ids, isList, type Matrix } from '../rows/matrix.js';
import { isTextType, isWholeType } from '../rows/stored.js';
import { type Cell, type Column, cellOf, type Origin, Table } from '../rows/table.js';
import { timeText } from '../rows/times.js';
import { stretchesOf } from '../rows/work.js';
import type { Match } from './match.js';

/** Some rows of a serialised `Original`. As bytes they are small, and cost the threads that pass them on nothing. */
export interface Kept extends Range {
  bytes: Uint8Array;
}

interface Original extends Omit<Match, 'extra'> {
  block: Block;
  notations: ReturnType<Notation['of']>[];
}

const KEPT_CELLS = 2 ** 18;
const MOST_SAMPLES = 200;

/** The first `rows` of a block. */
export function keep(
  { lines, first, asWritten, ...block }: Block,
  rows: number,
  match: Match,
  notation: Notation,
): Kept[] {
  const notations = match.places.map((_, c) => notation.of(c));
  return Array.from(stretchesOf(rows, KEPT_CELLS / block.vectors.length), (stretch) => {
    const vectors = block.vectors.map((vector) => sliceVector(vector, stretch));
    const own = { ...block, rows: sizeOf(stretch), vectors };
    return {
      bytes: serialize({ ...match, block: own, notations } satisfies Original),
      begin: 0,
      end: own.rows,
    };
  });
}

/** Those of a stretch of all their rows. */
export function sliceKept(kept: readonly Kept[], { begin, end }: Range): Kept[] {
  let first = 0;
  const slices = kept.map((part) => {
    const shift = part.begin - first;
    first += sizeOf(part);
    return { ...part, begin: Math.max(part.begin, begin + shift), end: Math.min(part.end, end + shift) };
  });
  return first === 0 ? slices.slice(0, 1) : slices.filter((part) => part.begin < part.end);
}

/** Undefined for a list or an object. */
export function identifierAt(
  { delimiter }: Pick<Block, 'delimiter'>,
  vector: Vector,
  row: number,
): Cell | undefined {
  const cell = cellAt(vector, row);
  return delimiter ? String(cell ?? '').trim() || null : plainCell(cell);
}

/** Gives the cell for a held number: text like the column's other text, and else a value. */
function fillerOf(
  column: Column,
  vector: Vector,
  { block, notations }: Original,
  c: number,
): (held: number) => unknown {
  const samples: string[] = [];
  let hasNumbers = false;
  for (let row = 0; row < block.rows && samples.length < MOST_SAMPLES; row++) {
    hasNumbers ||= vector.forms[row] === NUMBER;
    const cell =
      vector.forms[row] === OTHER || vector.forms[row]! >= DIGITS ? cellAt(vector, row) : undefined;
    if (typeof cell === 'string' && !missingMarkers().has(cell.trim())) samples.push(cell.trim());
  }
  const isText = vector.stored
    ? isTextType(vector.stored)
    : block.delimiter || (samples.length > 0 && !hasNumbers);
  if (isText) return spellerOf(column, samples, { ...notations[c], mark: notations[c]!.mark ?? vector.mark });
  return (held) => {
    const cell = cellOf(column, held);
    if (typeof cell === 'number') return isWholeType(vector.stored) ? Math.round(cell) : cell;
    // Labels, booleans and dates may be given as numbers.
    const number = Number(column.kind === 'date' ? String(cell).replaceAll('-', '') : cell);
    return hasNumbers && Number.isFinite(number) ? number : cell;
  };
}

/** Programs agree that the year 29 is 2029, but not on those after it. */
const UNSURE_CENTURY = Date.UTC(2030, 0);

/** The first of the `given` dates whose century is a mere guess. It must not be written as if it were known. */
function withoutCentury(given: Vector, { values, forms }: Vector): string | undefined {
  for (let row = 0; row < forms.length; row++) {
    const cell = forms[row] === TIME && values[row]! >= UNSURE_CENTURY && cellAt(given, row);
    if (typeof cell === 'string' && /\d/.test(cell) && hasShortYear(cell)) return cell;
  }
  return undefined;
}

/**
 * The rows of one `Kept` in their own columns, with each cell that differs between `before` and `table` replaced.
 * Where text goes to a format with more types than its own, the model's columns become the table's values.
 */
export function restore(
  kept: Kept,
  before: Float64Array,
  table: Table,
  family: 'delimited' | 'json' | 'typed',
) {
  const original: Original = deserialize(kept.bytes);
  const { block, places, listLengths, ids } = original;
  const [rows, width] = table.shape;
  const names = [...original.names];
  const vectors = block.vectors.slice(0, names.length).map((vector) => sliceVector(vector, kept));
  const gainsTypes = family !== 'delimited' && (block.delimiter || (family === 'typed' && !block.metadata));
  const values = gainsTypes ? vectorsOfMatrix(table) : undefined;
  for (const { place, isOther } of gainsTypes && block.delimiter ? ids : []) {
    const given = vectors[place]!;
    if (!isOther) vectors[place] = vectorOf(rows, (row) => identifierAt(block, given, row));
  }
  for (let c = 0; c < width; c += listLengths[c] || 1) {
    const [column, length] = [table.columns[c]!, listLengths[c]!];
    const place = places[c]! >= 0 ? places[c]! : names.push(column.name) - 1;
    const given = vectors[place] ?? emptyVector(rows);
    const unsure = values && column.kind === 'date' ? withoutCentury(given, values[c]!) : undefined;
    if (unsure && family === 'typed') {
      const reason = `${shown(unsure)} has no century, which this format needs. Write all four digits, or fill into CSV.`;
      throw new EforestError('BAD_VALUE', reason, { column: column.name });
    }
    if (values && length === 0 && !unsure) {
      vectors[place] = values[c]!;
      continue;
    }
    const vector = { ...given, others: [...given.others], spread: length || undefined };
    const labels = new Map(
      vector.stored?.name === 'category' ? vector.others.map((label, at) => [label, at]) : [],
    );
    let filler: ((held: number) => unknown) | undefined;
    for (let row = 0, at = c; row < rows; row++, at += width) {
      let isFilled = false;
      for (let i = 0; i < (length || 1); i++) isFilled ||= !Object.is(before[at + i], table.data[at + i]);
      if (!isFilled) continue;
      filler ??= fillerOf(column, block.vectors[place] ?? emptyVector(block.rows), original, c);
      const cell = length > 0 ? [...table.data.subarray(at, at + length)] : filler(table.data[at]!);
      setCell(vector, row, cell, labels);
    }
    vectors[place] = vector;
  }
  return { ...block, names, header: block.delimiter ? (block.names ?? null) : undefined, rows, vectors, ids };
}

export class WholeTable extends Table {
  /** The cells as they were given, and the numbers that were read from them. */
  readonly given: { kept: readonly Kept[]; data: Float64Array };

  constructor(columns: readonly Column[], data: Float64Array, given: WholeTable['given'], origin?: Origin) {
    super(columns, data, undefined, origin);
    this.given = given;
    let ids: Ids | undefined;
    // Writing needs none of them, and may be of millions of rows.
    const get = (): Ids | undefined => {
      ids ??= this.#readIds();
      return ids.length > 0 ? ids : undefined;
    };
    Object.defineProperty(this, 'ids', { get });
  }

  /** With every column that was given, in their order. */
  override records(): Record<string, Cell>[] {
    return this.#blocks().flatMap(({ names, rows, vectors }) =>
      Array.from({ length: rows }, (_, row) =>
        Object.fromEntries(names.map((name, c) => [name, recordCell(vectors[c]!, row)])),
      ),
    );
  }

  #blocks() {
    let at = 0;
    return this.given.kept.map((kept) => {
      const [begin, end] = [at, at + (kept.end - kept.begin) * this.columns.length];
      at = end;
      const table = new Table(this.columns, this.data.subarray(begin, end));
      return restore(kept, this.given.data.subarray(begin, end), table, 'json');
    });
  }

  #readIds(): Ids {
    const ids = new Map<string, Ids[number] & { values: Cell[] }>();
    let first = 0;
    for (const block of this.#blocks()) {
      for (const { name, place } of block.ids) {
        const vector = block.vectors[place]!;
        const id = ids.get(name) ?? { name, values: new Array(this.shape[0]).fill(null) };
        ids.set(name, Object.assign(id, vector.stored && { stored: vector.stored }));
        for (let row = 0; row < block.rows; row++) id.values[first + row] = recordCell(vector, row);
      }
      first += block.rows;
    }
    return [...ids.values()];
  }
}

/** A list or an object stays what it is. */
function recordCell(vector: Vector, row: number): Cell {
  const [form, value] = [vector.forms[row]!, vector.values[row]!];
  if (form >= DIGITS) return value;
  if (vector.unit && form === TIME) return timeText(value, vector.unit);
  const cell = cellAt(vector, row);
  return plainCell(cell) !== undefined
    ? plainCell(cell)!
    : ((isList(cell) ? Array.from(cell, (item) => plainCell(item) ?? item) : cell) as Cell);
}

/** The same rows, with `data` for their cells. */
export function withCells(rows: Matrix, data: Matrix['data']): Matrix | Table {
  if (rows instanceof WholeTable)
    return new WholeTable(rows.columns, data as Float64Array, rows.given, rows.origin);
  return rows instanceof Table ? new Table(rows.columns, data as Float64Array, rows.ids) : { ...rows, data };
}
