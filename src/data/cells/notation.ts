/** Settles what 1,234 and 03/04/2024 mean in one file: by an option, by the cells near them, or not at all. */
import { EforestError } from '../../errors.js';
import { shown } from '../../wording.js';
import type { Column, DateOrder, DecimalMark, Origin } from '../rows/table.js';
import { type Block, placeOf } from './block.js';
import { agreed, type CellCounts, countCells, markOf, NO_CELLS, orderOf } from './cell-counts.js';
import { type DateReading, possibleOrders } from './dates.js';
import { parseNumber } from './numbers.js';
import type { ColumnOptions } from './options.js';
import { missingMarkers } from './words.js';

/** By column, the mark or the order that it has used, and so keeps to the end of the file. */
export type Settled = ReadonlyMap<number, DecimalMark | DateOrder | undefined>;

/** Whether rows that had to make `choices` would have read the same, had `settled` been known. */
export const agreesWith = (choices: Settled, settled: Settled): boolean =>
  [...choices].every(([column, choice]) => (settled.get(column) ?? choice) === choice);

export const settledWith = (choices: Settled, settled: Settled): Settled =>
  choices.size === 0 ? settled : new Map([...[...choices].filter(([, choice]) => choice), ...settled]);

export class Notation {
  /** For each column that was not settled and had to be, what it chose. Undefined where nothing told. */
  readonly choices = new Map<number, DecimalMark | DateOrder | undefined>();
  readonly #columns: readonly Column[];
  readonly #origin: Origin;
  readonly #marks: (DecimalMark | undefined)[];
  readonly #orders: (DateOrder | undefined)[];
  #block!: Block;
  #places: readonly number[] = [];
  /** What the rows at hand say, for the columns that were looked at. */
  #counts: CellCounts[] = [];
  #ofAll: { mark: DecimalMark | undefined; order: DateOrder | undefined } | undefined;

  constructor(columns: readonly Column[], origin: Origin, options: ColumnOptions, settled?: Settled) {
    this.#columns = columns;
    this.#origin = origin;
    // A column has numbers or dates, so it uses only one of the two.
    this.#marks = columns.map((_, c) => options.decimal ?? (settled?.get(c) as DecimalMark));
    this.#orders = columns.map((_, c) => options.dateOrder ?? (settled?.get(c) as DateOrder));
  }

  /** `places` says where each column lies in these rows. */
  moveTo(block: Block, places: readonly number[]): void {
    [this.#block, this.#places, this.#counts, this.#ofAll] = [block, places, [], undefined];
  }

  /** The mark or the order that a column has used, if any. */
  of(column: number): { mark: DecimalMark | undefined; order: DateOrder | undefined } {
    return { mark: this.#marks[column], order: this.#orders[column] };
  }

  /** Whether a column's numbers that were scanned with this mark are right as they are. */
  confirms(column: number, mark: DecimalMark = '.'): boolean {
    if (this.#marks[column] === undefined) {
      this.#marks[column] = this.#chooseMark(mark, column);
      this.choices.set(column, this.#marks[column]);
    }
    return this.#marks[column] === mark;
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
    this.choices.set(column, mark);
    if (mark === undefined) {
      throw this.#ambiguous(text, row, column, 'decimal', { '.': withPoint, ',': withComma });
    }
    this.#marks[column] = mark;
    return mark === '.' ? withPoint : withComma;
  }

  time(reading: DateReading, text: string, row: number, column: number): number {
    if (typeof reading === 'number') return reading;
    const order = this.#orders[column] ?? this.#chooseOrder(column);
    if (order !== undefined) return reading[order];
    const orders = possibleOrders(reading);
    if (orders.every((other) => reading[other] === reading[orders[0]!])) return reading[orders[0]!];
    const days = orders.map((other) => [other, new Date(reading[other]).toISOString().slice(0, 10)]);
    throw this.#ambiguous(text, row, column, 'dateOrder', Object.fromEntries(days));
  }

  #chooseOrder(column: number): DateOrder | undefined {
    const order = orderOf(this.#countsOf(column)) ?? this.#origin.dateOrder ?? this.#lookAtAll().order;
    this.#orders[column] = order;
    this.choices.set(column, order);
    return order;
  }

  #chooseMark(text: string, column: number): DecimalMark | undefined {
    const own = markOf(this.#countsOf(column));
    if (own !== undefined) return own;
    const markOfAll = this.#lookAtAll().mark;
    const { delimiter } = this.#block;
    const trained = delimiter === this.#origin.delimiter ? this.#origin.decimal : undefined;
    // Semicolons are the sign of a country with decimal commas. Elsewhere 1.234 is what it seems.
    if (delimiter === ';' || text.includes(',')) return markOfAll ?? trained;
    if (markOfAll !== ',') return delimiter === '\t' ? (markOfAll ?? trained ?? '.') : '.';
    return delimiter === '\t' ? ',' : undefined;
  }

  #countsOf(column: number): CellCounts {
    const place = this.#columns[column]!.kind === 'category' ? -1 : this.#places[column]!;
    this.#counts[column] ??= place < 0 ? NO_CELLS : countCells(this.#block, place, missingMarkers());
    return this.#counts[column];
  }

  #lookAtAll() {
    this.#ofAll ??= {
      mark: agreed(this.#columns.map((_, c) => markOf(this.#countsOf(c)))),
      order: agreed(this.#columns.map((_, c) => orderOf(this.#countsOf(c)))),
    };
    return this.#ofAll;
  }

  /** `readings` has what the text means under each value of the option. */
  #ambiguous(text: string, row: number, column: number, option: string, readings: object): EforestError {
    return new EforestError('BAD_VALUE', `${shown(text)} could be ${Object.values(readings).join(' or ')}.`, {
      ...placeOf(this.#block, row),
      column: this.#columns[column]!.name,
      remedies: Object.entries(readings).map(([value, reading]) => ({
        option,
        value,
        effect: `for ${reading}`,
      })),
    });
  }
}
