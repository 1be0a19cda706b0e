import { isList } from '../rows/matrix.js';
import type { DateOrder, DecimalMark } from '../rows/table.js';
import { DATE_UNITS, parseClock } from '../rows/times.js';
import { groupsByComma, splitAmount } from './amounts.js';
import { type Block, DIGITS, NUMBER, OTHER, TIME, type Vector } from './block.js';
import { isYearSpan, parseDate, possibleOrders, timeOfDigits } from './dates.js';
import { isHugeInteger, isZeroPadded, parseNumber } from './numbers.js';
import { isFailedNumber, isPlaceholder, isTrueOrFalse, isTwoCapitals } from './words.js';

const isNines = (value: number): boolean =>
  (value <= -99 || value >= 999 || value === 99) &&
  Math.floor(Math.abs(value)) % 100 === 99 &&
  /^-?9+(?:\.9+)?$/.test(`${value}`);

/** Databases give a day of this year for an end that is open. */
export const LAST_YEAR = Date.UTC(9999, 0);

const noCells = () => ({
  numbers: 0,
  dates: 0,
  clocks: 0,
  booleans: 0,
  words: 0,
  placeholders: 0,
  yearSpans: 0,
  lists: 0,
  /** Of the numbers: those that only one decimal mark can read, those that are not whole, 007, 1E5 and 20240325. */
  points: 0,
  commas: 0,
  fractions: 0,
  padded: 0,
  huge: 0,
  exponents: 0,
  eightDigits: 0,
  /** Signs that 1.10 is another thing than 1.1, and those such as 1.05 that it is not. */
  versions: 0,
  hundredths: 0,
  /** Of the dates: those that each order can read, if it matters, and those that are finer than a day or a second. */
  dmy: 0,
  mdy: 0,
  ymd: 0,
  seconds: 0,
  milliseconds: 0,
  twoCapitals: 0,
  /** The rest are no counts. The range leaves out numbers of only nines. */
  least: Number.POSITIVE_INFINITY,
  most: Number.NEGATIVE_INFINITY,
  listLength: 0,
  /** How many numbers have each currency or percent symbol, and how many cells are each run of nines or time in 9999. */
  tally: undefined as Map<string | number, number> | undefined,
});

export type CellCounts = ReturnType<typeof noCells>;
export const NO_CELLS: Readonly<CellCounts> = noCells();

const FIGURES = Object.keys(NO_CELLS).slice(0, -1) as Exclude<keyof CellCounts, 'tally'>[];
const [LEAST, MOST] = [FIGURES.indexOf('least'), FIGURES.indexOf('most')];

function tally(counts: Pick<CellCounts, 'tally'>, key: string | number, times: number): void {
  counts.tally ??= new Map();
  counts.tally.set(key, (counts.tally.get(key) ?? 0) + times);
}

/** The counts of many columns, in a form that is cheap to send to another thread and to add up. */
export interface PackedCounts {
  figures: Float64Array;
  tallies: CellCounts['tally'][];
}

export const packCounts = (columns: readonly CellCounts[]): PackedCounts => {
  const figures = new Float64Array(columns.length * FIGURES.length);
  let at = 0;
  for (const counts of columns) for (const name of FIGURES) figures[at++] = counts[name];
  return { figures, tallies: columns.map((counts) => counts.tally) };
};

const NO_FIGURES = packCounts([NO_CELLS]).figures;

/** One column's counts over many blocks. */
export class CountsSoFar {
  readonly #figures = NO_FIGURES.slice();
  readonly #tallied: Pick<CellCounts, 'tally'> = { tally: undefined };

  add({ figures, tallies }: PackedCounts, column: number): void {
    const own = this.#figures;
    for (let i = 0; i < own.length; i++) {
      const figure = figures[column * own.length + i]!;
      if (i < LEAST) own[i]! += figure;
      else
        own[i] =
          i === LEAST ? Math.min(own[i]!, figure) : i === MOST ? Math.max(own[i]!, figure) : own[i] || figure;
    }
    for (const [key, times] of tallies[column] ?? []) tally(this.#tallied, key, times);
  }

  get counts(): CellCounts {
    // Putting these floats into an object of `noCells` would make V8 convert every later one.
    const figures = Object.fromEntries(FIGURES.map((name, i) => [name, this.#figures[i]]));
    return { ...figures, tally: this.#tallied.tally } as CellCounts;
  }
}

function addNumber(counts: CellCounts, value: number, times: number): void {
  if (!Number.isFinite(value)) return;
  counts.numbers += times;
  if (!Number.isInteger(value) || Math.abs(value) > 2 ** 53) counts.fractions += times;
  else if (value > 1e7 && !Number.isNaN(timeOfDigits(value))) counts.eightDigits += times;
  if (value >= counts.least && value <= counts.most) return;
  if (isNines(value)) tally(counts, value, times);
  else [counts.least, counts.most] = [Math.min(counts.least, value), Math.max(counts.most, value)];
}

function addTime(counts: CellCounts, time: number, times: number): boolean {
  if (Number.isNaN(time)) return false;
  counts.dates += times;
  if (time >= LAST_YEAR) tally(counts, time, times);
  if (!Number.isInteger(time / DATE_UNITS.day)) counts.seconds += times;
  if (!Number.isInteger(time / DATE_UNITS.second)) counts.milliseconds += times;
  return true;
}

function addNumberText(counts: CellCounts, text: string, times: number): boolean {
  const [withPoint, withComma] = [parseNumber(text, '.'), parseNumber(text, ',')];
  if (Number.isNaN(withPoint) && Number.isNaN(withComma)) return false;
  if (Number.isNaN(withComma)) counts.points += times;
  if (Number.isNaN(withPoint)) counts.commas += times;
  if (isZeroPadded(text)) counts.padded += times;
  if (/^\d+E\d+$/.test(text)) counts.exponents += times;
  // 1,234 counts as a fraction until its mark is settled.
  addNumber(
    counts,
    Number.isNaN(withPoint) || Math.abs(withComma) < Math.abs(withPoint) ? withComma : withPoint,
    times,
  );
  return true;
}

function addAmount(counts: CellCounts, text: string, times: number): boolean {
  const amount = splitAmount(text);
  if (amount === undefined || !addNumberText(counts, amount.number, times)) return false;
  if (amount.symbol !== '') tally(counts, amount.symbol, times);
  if (groupsByComma(text)) counts.points += times;
  return true;
}

function addDateText(counts: CellCounts, text: string, times: number): boolean {
  const reading = parseDate(text);
  if (typeof reading === 'number') return addTime(counts, reading, times);
  const orders = possibleOrders(reading);
  for (const order of orders) counts[order] += times;
  return addTime(counts, reading[orders[0]!], times);
}

/** Texts that were found to be mere words. Labels come again in every block, and each takes a dozen tests. */
const words = new Set<string>();
const REMEMBERED = { words: 2 ** 15, length: 100 };

function addText(counts: CellCounts, text: string, times: number): void {
  if (words.has(text)) {
    counts.words += times;
  } else if (isHugeInteger(text)) {
    counts.numbers += times;
    counts.huge += times;
  } else if (isYearSpan(text)) {
    counts.yearSpans += times;
  } else if (
    !addNumberText(counts, text, times) &&
    !addDateText(counts, text, times) &&
    !addAmount(counts, text, times)
  ) {
    if (isTwoCapitals(text)) counts.twoCapitals += times;
    if (isTrueOrFalse(text)) counts.booleans += times;
    else if (isPlaceholder(text)) counts.placeholders += times;
    else if (parseClock(text) !== undefined) counts.clocks += times;
    else if (!isFailedNumber(text)) {
      counts.words += times;
      if (words.size < REMEMBERED.words && text.length > 2 && text.length < REMEMBERED.length)
        words.add(text);
    }
  }
}

function addOther(counts: CellCounts, cell: unknown, times: number, markers: ReadonlySet<string>): void {
  if (typeof cell === 'string' || typeof cell === 'bigint') {
    const text = String(cell).trim();
    if (!markers.has(text)) addText(counts, text, times);
  } else if (typeof cell === 'boolean') {
    counts.booleans += times;
  } else if (isList(cell) && cell.length > 0) {
    counts.lists += times;
    counts.listLength ||= cell.length;
    for (let i = 0; i < cell.length && counts.fractions === 0; i++)
      if (Number.isFinite(cell[i]) && !Number.isSafeInteger(cell[i])) counts.fractions++;
  }
}

/** In digits, one value must be spelt both ways. Where text is written as such, it is enough that 1.10 is beside 1.2. */
function countVersions(
  counts: CellCounts,
  { values, forms, others }: Vector,
  { rows, delimiter }: Block,
): void {
  if (delimiter === undefined) {
    const decimals = others.flatMap(
      (cell) => (typeof cell === 'string' && /^\d+\.(\d+)$/.exec(cell)?.[1]) || [],
    );
    const vary = decimals.some(({ length }) => length !== decimals[0]!.length);
    if (vary && decimals.some((digits) => /\d0$/.test(digits))) counts.versions++;
    return;
  }
  const spellings = new Map<number, number>();
  if (!forms.includes(DIGITS + 2)) return;
  for (let row = 0; row < rows && counts.hundredths === 0; row++) {
    const [value, decimals] = [values[row]!, forms[row]! - DIGITS];
    if (decimals <= 0) continue;
    if (value < 0 || decimals > 2 || (decimals === 2 && value % 1 < 0.095)) counts.hundredths++;
    if ((spellings.get(value) ?? decimals) !== decimals) counts.versions++;
    spellings.set(value, decimals);
  }
}

/** The numbers among the markers stand for their values, however those are written or stored. */
export const markedNumbers = (markers: ReadonlySet<string>): number[] =>
  [...markers].map((text) => parseNumber(text, '.')).filter(Number.isFinite);

/** So do the dates among them, as milliseconds. */
export const markedTimes = (markers: ReadonlySet<string>): number[] =>
  [...markers].map(parseDate).filter((time): time is number => Number.isFinite(time));

/** All but the others, whose uses it counts. */
function countValues(
  counts: CellCounts,
  { values, forms, mark }: Vector,
  rows: number,
  uses: number[],
  marked: readonly number[],
  isText: boolean,
): void {
  let { least, most } = counts;
  let usual = 0;
  let fractions = 0;
  let withMark = 0;
  for (let row = 0; row < rows; row++) {
    const form = forms[row]!;
    const value = values[row]!;
    if (form < NUMBER) {
      if (form === OTHER) uses[value]!++;
      else if (form === TIME) addTime(counts, value, 1);
      continue;
    }
    const isWhole = value === Math.floor(value);
    // Three digits after the mark could be a group of thousands.
    if (
      form > DIGITS
        ? form !== DIGITS + 3 || Math.abs(value) < 1 || Math.abs(value) >= 1000
        : !isWhole && isText
    )
      withMark++;
    if (marked.length > 0 && marked.includes(value)) continue;
    if (value >= least && value <= most && value < 1e7 && value > -1e7) {
      usual++;
      if (!isWhole) fractions++;
    } else {
      addNumber(counts, value, 1);
      ({ least, most } = counts);
    }
  }
  counts.numbers += usual;
  counts.fractions += fractions;
  counts[mark === ',' ? 'commas' : 'points'] += withMark;
}

export function countCells(
  block: Block,
  column: number,
  markers: ReadonlySet<string>,
  marked: readonly number[] = [],
): CellCounts {
  const vector = block.vectors[column]!;
  const { others } = vector;
  const counts = noCells();
  const uses = new Array<number>(others.length).fill(0);
  countValues(counts, vector, block.rows, uses, marked, block.delimiter !== undefined);
  for (let at = 0; at < uses.length; at++)
    if (uses[at]! > 0) addOther(counts, others[at], uses[at]!, markers);
  if (counts.points > 0) countVersions(counts, vector, block);
  return counts;
}

/** The choice with the most cells for it, unless there is a tie. */
function leading<Choice extends string>(counts: Record<Choice, number>): Choice | undefined {
  const [first, second] = (Object.keys(counts) as Choice[]).sort((a, b) => counts[b] - counts[a]);
  return counts[first!] > counts[second!] ? first : undefined;
}

export const markOf = ({ points, commas }: CellCounts): DecimalMark | undefined =>
  leading({ '.': points, ',': commas });
export const orderOf = ({ dmy, mdy, ymd }: CellCounts): DateOrder | undefined => leading({ dmy, mdy, ymd });

/** What all that have a view agree on. */
export function agreed<Choice>(views: readonly (Choice | undefined)[]): Choice | undefined {
  const distinct = new Set(views.filter((view) => view !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}
