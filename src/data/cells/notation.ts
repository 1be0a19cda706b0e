/** Settles what 1,234 and 03/04/2024 mean in one file: by an option, by the cells near them, or not at all. */
import { EforestError } from '../../errors.js';
import { shown } from '../../wording.js';
import type { Column, DateOrder, DecimalMark, Origin } from '../rows/table.js';
import { agreed, CellCounts, leading } from './cell-counts.js';
import { type DateReading, possibleOrders } from './dates.js';
import { parseNumber } from './numbers.js';
import type { ColumnOptions } from './options.js';
import { placeOf, type RawRows } from './raw.js';
import { missingMarkers } from './words.js';

/** What the rows at hand say, for each column. */
interface Evidence {
  marks: (DecimalMark | undefined)[];
  orders: (DateOrder | undefined)[];
  markOfAll: DecimalMark | undefined;
  orderOfAll: DateOrder | undefined;
}

export class Notation {
  readonly #columns: readonly Column[];
  readonly #origin: Origin;
  // Once a column has used a mark or an order, it keeps it to the end of the file.
  readonly #marks: (DecimalMark | undefined)[];
  readonly #orders: (DateOrder | undefined)[];
  #raw!: RawRows;
  #places: readonly number[] = [];
  #evidence: Evidence | undefined;

  constructor(columns: readonly Column[], origin: Origin, { decimal, dateOrder }: ColumnOptions) {
    this.#columns = columns;
    this.#origin = origin;
    this.#marks = columns.map(() => decimal);
    this.#orders = columns.map(() => dateOrder);
  }

  /** `places` says where each column lies in these rows. */
  moveTo(raw: RawRows, places: readonly number[]): void {
    if (raw === this.#raw) return;
    [this.#raw, this.#places, this.#evidence] = [raw, places, undefined];
  }

  /** NaN if the text is no number in its column's notation. */
  number(text: string, row: number, column: number): number {
    const settled = this.#marks[column];
    if (settled !== undefined) return parseNumber(text, settled);
    const [withPoint, withComma] = [parseNumber(text, '.'), parseNumber(text, ',')];
    if (Object.is(withPoint, withComma)) return withPoint;
    const mark =
      this.#chooseMark(text, column) ??
      (Number.isNaN(withComma) ? '.' : Number.isNaN(withPoint) ? ',' : undefined);
    if (mark === undefined) {
      throw this.#ambiguous(
        text,
        row,
        column,
        `${withPoint} or ${withComma}. Name the decimal mark with --decimal . or --decimal ,`,
      );
    }
    this.#marks[column] = mark;
    return mark === '.' ? withPoint : withComma;
  }

  time(reading: DateReading, text: string, row: number, column: number): number {
    if (typeof reading === 'number') return reading;
    this.#orders[column] ??= this.#look().orders[column] ?? this.#origin.dateOrder ?? this.#look().orderOfAll;
    const order = this.#orders[column];
    if (order !== undefined) return reading[order];
    const orders = possibleOrders(reading);
    if (orders.every((other) => reading[other] === reading[orders[0]!])) return reading[orders[0]!];
    const days = orders.map(
      (other) => `${new Date(reading[other]).toISOString().slice(0, 10)} (--date-order ${other})`,
    );
    throw this.#ambiguous(text, row, column, `${days.join(' or ')}. Give one of these options.`);
  }

  #chooseMark(text: string, column: number): DecimalMark | undefined {
    const { marks, markOfAll } = this.#look();
    if (marks[column] !== undefined) return marks[column];
    const { delimiter } = this.#raw;
    const trained = delimiter === this.#origin.delimiter ? this.#origin.decimal : undefined;
    // Semicolons are the sign of a country with decimal commas. Elsewhere 1.234 is what it seems.
    if (delimiter === ';' || text.includes(',')) return markOfAll ?? trained;
    if (markOfAll !== ',') return delimiter === '\t' ? (markOfAll ?? trained ?? '.') : '.';
    return delimiter === '\t' ? ',' : undefined;
  }

  #look(): Evidence {
    if (this.#evidence) return this.#evidence;
    const allCounts = this.#columns.map(({ kind }, c) => {
      const counts = new CellCounts(missingMarkers());
      if (kind !== 'category') for (const cells of this.#raw.rows) counts.add(cells[this.#places[c]!]);
      return counts;
    });
    const marks = allCounts.map((counts) => leading(counts.marks));
    const orders = allCounts.map((counts) => leading(counts.orders));
    this.#evidence = { marks, orders, markOfAll: agreed(marks), orderOfAll: agreed(orders) };
    return this.#evidence;
  }

  #ambiguous(text: string, row: number, column: number, readings: string): EforestError {
    const { name } = this.#columns[column]!;
    return new EforestError(
      'BAD_VALUE',
      `${placeOf(this.#raw, row)}, column ${shown(name)}: ${shown(text)} could be ${readings}`,
    );
  }
}
