/** Counts what one column's cells look like, in constant memory. */
import { isDate } from 'node:util/types';
import { isList } from '../rows/matrix.js';
import {
  type ColumnKind,
  DATE_ORDERS,
  DATE_UNITS,
  type DateOrder,
  DECIMAL_MARKS,
  type DecimalMark,
} from '../rows/table.js';
import { groupsByComma, splitAmount } from './amounts.js';
import { isYearSpan, parseDate, possibleOrders } from './dates.js';
import { isHugeInteger, isZeroPadded, parseNumber, plainWhole } from './numbers.js';
import { isFailedNumber, isPlaceholder, isTrueOrFalse } from './words.js';

/** Up to this share, cells of another kind are mistakes. Past it, the column is a category. */
const STRAY_SHARE = 0.05;

/** A short table has too few rows for a share, so one stray in 5 cells or two in 10 count too. */
const mostStrays = (cells: number): number =>
  Math.max(STRAY_SHARE * cells, Math.min(2, Math.floor(cells / 5)));

/** From coarse to fine. */
const UNITS = Object.keys(DATE_UNITS) as (keyof typeof DATE_UNITS)[];

/** The counts of many columns, in a form that is cheap to send to another thread. */
export interface PackedCounts {
  /** As many for each column. */
  figures: Float64Array;
  symbols: [column: number, symbol: string, count: number][];
}

export class CellCounts {
  numbers = 0;
  dates = 0;
  booleans = 0;
  words = 0;
  placeholders = 0;
  #yearSpans = 0;
  #lists = 0;
  /** That of the first list. */
  #listLength = 0;
  /** The numbers that can be read with one decimal mark only. */
  readonly marks: Record<DecimalMark, number> = { '.': 0, ',': 0 };
  /** Of the dates that depend on an order, those that each order can read. */
  readonly orders: Record<DateOrder, number> = { dmy: 0, mdy: 0, ymd: 0 };
  unit: keyof typeof DATE_UNITS = 'day';
  #hasFractions = false;
  #hasPadded = false;
  #hasHuge = false;
  /** Of the texts in a format that also has numbers: a bit for each count of decimals, and whether one ends in 0. */
  #decimalCounts = 0;
  #hasSpareZero = false;
  /** Of the numbers, those with each currency or percent symbol. */
  readonly #symbols = new Map<string, number>();
  readonly #markers: ReadonlySet<string>;

  constructor(markers: ReadonlySet<string>) {
    this.#markers = markers;
  }

  static pack(columns: readonly CellCounts[]): PackedCounts {
    const figuresOf = (counts: CellCounts): number[] => [
      ...[counts.numbers, counts.dates, counts.booleans, counts.words],
      ...[counts.placeholders, counts.#yearSpans, counts.#lists, counts.#listLength],
      ...DECIMAL_MARKS.map((mark) => counts.marks[mark]),
      ...DATE_ORDERS.map((order) => counts.orders[order]),
      UNITS.indexOf(counts.unit),
      counts.#decimalCounts,
      ...[counts.#hasFractions, counts.#hasPadded, counts.#hasHuge, counts.#hasSpareZero].map(Number),
    ];
    return {
      figures: new Float64Array(columns.flatMap(figuresOf)),
      symbols: columns.flatMap((counts, c) =>
        [...counts.#symbols].map((entry): PackedCounts['symbols'][number] => [c, ...entry]),
      ),
    };
  }

  /** Adds the counts of later rows. */
  static merge(columns: readonly CellCounts[], { figures, symbols }: PackedCounts): void {
    let at = 0;
    const next = (): number => figures[at++]!;
    for (const counts of columns) {
      counts.numbers += next();
      counts.dates += next();
      counts.booleans += next();
      counts.words += next();
      counts.placeholders += next();
      counts.#yearSpans += next();
      counts.#lists += next();
      const listLength = next();
      counts.#listLength ||= listLength;
      for (const mark of DECIMAL_MARKS) counts.marks[mark] += next();
      for (const order of DATE_ORDERS) counts.orders[order] += next();
      counts.unit = UNITS[Math.max(next(), UNITS.indexOf(counts.unit))]!;
      counts.#decimalCounts |= next();
      if (next()) counts.#hasFractions = true;
      if (next()) counts.#hasPadded = true;
      if (next()) counts.#hasHuge = true;
      if (next()) counts.#hasSpareZero = true;
    }
    for (const [c, symbol, count] of symbols) columns[c]!.#addSymbol(symbol, count);
  }

  get present(): number {
    return this.numbers + this.dates + this.booleans + this.words + this.#yearSpans;
  }

  /** Above 0 where most cells are lists. */
  get listLength(): number {
    return this.#lists > this.present ? this.#listLength : 0;
  }

  /** The most frequent one. Beside plain numbers, 5% could mean 5 or 0.05, so there it does not count. */
  get symbol(): string | undefined {
    const [symbol, count] = [...this.#symbols].sort(([, a], [, b]) => b - a)[0] ?? [];
    return symbol === '%' && count !== this.numbers ? undefined : symbol;
  }

  add(cell: unknown): void {
    if (typeof cell === 'string') this.#addText(cell.trim());
    else if (typeof cell === 'bigint') this.#addText(String(cell));
    else if (typeof cell === 'boolean') this.booleans++;
    else if (typeof cell === 'number') this.#addNumber(cell);
    else if (isDate(cell)) this.#addTime(cell.getTime());
    else if (isList(cell) && cell.length > 0) this.#addList(cell);
  }

  /** For a format in which text is written as such, where "1.10" beside "1.1" are two labels. */
  addTyped(cell: unknown): void {
    this.add(cell);
    const decimals = typeof cell === 'string' ? /^\d+\.(\d{1,30})$/.exec(cell)?.[1] : undefined;
    if (decimals === undefined) return;
    this.#decimalCounts |= 1 << decimals.length;
    this.#hasSpareZero ||= decimals.length > 1 && decimals.endsWith('0');
  }

  kind(): ColumnKind {
    if (this.listLength > 0) return this.#hasFractions ? 'number' : 'integer';
    if (this.present === 0) return this.placeholders > 0 ? 'category' : 'number';
    const { symbol } = this;
    let { numbers } = this;
    for (const [other, count] of this.#symbols) if (other !== symbol) numbers -= count;
    const dates = this.dates > 0 ? this.dates + this.#yearSpans : 0;
    const most = Math.max(numbers, dates, this.booleans);
    if (this.present - most > mostStrays(this.present)) return 'category';
    if (most !== numbers) return most === dates ? 'date' : 'boolean';
    const decimalsVary = (this.#decimalCounts & (this.#decimalCounts - 1)) !== 0;
    if (this.#hasSpareZero && decimalsVary) return 'category';
    if (this.#hasPadded || (this.#hasHuge && !this.#hasFractions)) return 'category';
    return this.#hasFractions ? 'number' : 'integer';
  }

  #addNumber(value: number): void {
    if (!Number.isFinite(value)) return;
    this.numbers++;
    this.#hasFractions ||= !Number.isInteger(value) || Math.abs(value) > 2 ** 53;
  }

  #addList(items: ArrayLike<unknown>): void {
    this.#lists++;
    this.#listLength ||= items.length;
    for (let i = 0; i < items.length && !this.#hasFractions; i++)
      this.#hasFractions = Number.isFinite(items[i]) && !Number.isSafeInteger(items[i]);
  }

  #addTime(time: number): void {
    if (Number.isNaN(time)) return;
    this.dates++;
    if (time % DATE_UNITS[this.unit] !== 0)
      this.unit = time % DATE_UNITS.second === 0 ? 'second' : 'millisecond';
  }

  #addText(text: string): void {
    if (this.#markers.has(text)) return;
    if (plainWhole(text) >= 0) {
      this.numbers++;
    } else if (isHugeInteger(text)) {
      this.numbers++;
      this.#hasHuge = true;
    } else if (isYearSpan(text)) {
      this.#yearSpans++;
    } else if (!this.#addNumberText(text) && !this.#addDateText(text) && !this.#addAmount(text)) {
      if (isTrueOrFalse(text)) this.booleans++;
      else if (isPlaceholder(text)) this.placeholders++;
      else if (!isFailedNumber(text)) this.words++;
    }
  }

  #addNumberText(text: string): boolean {
    const [withPoint, withComma] = [parseNumber(text, '.'), parseNumber(text, ',')];
    if (Number.isNaN(withPoint) && Number.isNaN(withComma)) return false;
    if (Number.isNaN(withComma)) this.marks['.']++;
    if (Number.isNaN(withPoint)) this.marks[',']++;
    this.#hasPadded ||= isZeroPadded(text);
    // 1,234 counts as a fraction until its mark is settled.
    this.#addNumber(
      Number.isNaN(withPoint) || Math.abs(withComma) < Math.abs(withPoint) ? withComma : withPoint,
    );
    return true;
  }

  #addAmount(text: string): boolean {
    const amount = splitAmount(text);
    if (amount === undefined || !this.#addNumberText(amount.number)) return false;
    if (amount.symbol !== '') this.#addSymbol(amount.symbol, 1);
    if (groupsByComma(text)) this.marks['.']++;
    return true;
  }

  #addSymbol(symbol: string, count: number): void {
    this.#symbols.set(symbol, (this.#symbols.get(symbol) ?? 0) + count);
  }

  #addDateText(text: string): boolean {
    const reading = parseDate(text);
    if (typeof reading === 'number') {
      this.#addTime(reading);
      return !Number.isNaN(reading);
    }
    const orders = possibleOrders(reading);
    for (const order of orders) this.orders[order]++;
    this.#addTime(reading[orders[0]!]);
    return true;
  }
}

/** The choice with the most cells for it, unless there is a tie. */
export function leading<Choice extends string>(counts: Record<Choice, number>): Choice | undefined {
  const [first, second] = (Object.keys(counts) as Choice[]).sort((a, b) => counts[b] - counts[a]);
  return counts[first!] > counts[second!] ? first : undefined;
}

/** What all that have a view agree on. */
export function agreed<Choice>(views: readonly (Choice | undefined)[]): Choice | undefined {
  const distinct = new Set(views.filter((view) => view !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}
