/** Guesses a column's kind from the counts of its cells. */
import { EforestError } from '../../errors.js';
import { type CellCounts, LAST_YEAR } from '../cells/cell-counts.js';
import { retyping } from '../cells/options.js';
import { isClock, type StoredType } from '../rows/stored.js';
import { type Column, type ColumnKind, listColumns, storedAs } from '../rows/table.js';
import { type DateUnit, timeText } from '../rows/times.js';
import { areContactNumbers } from './identifiers.js';

/** Up to this share, cells of another kind are mistakes. Past it, the column is a category. */
const STRAY_SHARE = 0.05;

/** A short table has too few rows for a share, so one stray in 5 cells or two in 10 count too. */
const mostStrays = (cells: number): number =>
  Math.max(STRAY_SHARE * cells, Math.min(2, Math.floor(cells / 5)));

/** A sentinel lies further from a column's other numbers than this many times their range. */
const SENTINEL_GAP = 5;
/** 99 marks a missing answer only beside a short scale, such as a survey's. */
const LONGEST_SCALE = 20;

export const presentOf = ({ numbers, dates, clocks, booleans, words, yearSpans }: CellCounts): number =>
  numbers + dates + clocks + booleans + words + yearSpans;

/** Above 0 where most cells are lists. */
export const listLengthOf = (counts: CellCounts): number =>
  counts.lists > presentOf(counts) ? counts.listLength : 0;

const unitOf = ({ seconds, milliseconds }: CellCounts): DateUnit =>
  milliseconds > 0 ? 'millisecond' : seconds > 0 ? 'second' : 'day';

const symbolCounts = ({ tally }: CellCounts) =>
  [...(tally ?? [])].filter((entry): entry is [string, number] => typeof entry[0] === 'string');

/** The most frequent one. Beside plain numbers, 5% could mean 5 or 0.05, so there it does not count. */
export function symbolOf(counts: CellCounts): string | undefined {
  const [symbol, count] = symbolCounts(counts).sort(([, a], [, b]) => b - a)[0] ?? [];
  return symbol === '%' && count !== counts.numbers ? undefined : symbol;
}

/**
 * A run of nines far from all other numbers, which marks missing values. One cell of 9999 is taken for a number.
 * Several could be prices, and a lone -999 among other negative numbers could be a debt, so the user must tell.
 */
function sentinelOf({ tally, least, most }: CellCounts, column: string): number | undefined {
  const isFar = (value: number): boolean =>
    Math.max(least - value, value - most) > SENTINEL_GAP * (most - least) &&
    (value !== 99 || most <= LONGEST_SCALE);
  const found = [...(tally ?? [])].filter(
    ([value, times]) => typeof value === 'number' && most > least && isFar(value) && (value < 0 || times > 1),
  );
  if (found.length === 0) return undefined;
  const [value, times] = found[0] as [number, number];
  if (found.length === 1 && value < 0 && (least >= 0 || times > 1)) return value;
  const values = found.map(([each]) => each).join(' or ');
  const reason = `${values} could be a true value or a mark of missing ones, since it lies far from the others.`;
  throw new EforestError('BAD_VALUE', reason, {
    column,
    remedies: [
      {
        option: 'missing',
        value: String(value),
        effect: found.length > 1 ? 'and the like for each mark' : 'if it is a mark',
      },
      retyping(column, 'number', 'if it is a true value'),
    ],
  });
}

/** As a date it would swamp all the others, and as a hole it would be filled, so the user must tell. */
function refuseOpenEnd({ tally, dates }: CellCounts, column: string): void {
  const [time, times] = [...(tally ?? [])].find(([key]) => Number(key) >= LAST_YEAR) ?? [];
  if (time === undefined || times === dates) return;
  const value = timeText(Number(time), 'day');
  throw new EforestError('BAD_VALUE', `${value} seems to stand for "no end", and not for a date.`, {
    column,
    remedies: [
      { option: 'missing', value, effect: 'to read it as missing' },
      { option: 'ignore', value: column, effect: 'to leave the column out' },
      retyping(column, 'date', 'to take it as a date'),
    ],
  });
}

/** `isTyped` says that a file calls its numbers numbers, whatever they look like. */
function kindOf(counts: CellCounts, isTyped: boolean): ColumnKind {
  const [present, symbol] = [presentOf(counts), symbolOf(counts)];
  const numeric = counts.fractions > 0 ? 'number' : 'integer';
  if (listLengthOf(counts) > 0) return numeric;
  if (present === 0) return counts.placeholders > 0 ? 'category' : 'number';
  const numbers = symbolCounts(counts).reduce(
    (all, [other, times]) => all - (other === symbol ? 0 : times),
    counts.numbers,
  );
  const dates = counts.dates > 0 ? counts.dates + counts.yearSpans : 0;
  const most = Math.max(numbers, dates, counts.booleans, counts.clocks);
  if (present - most > mostStrays(present)) return 'category';
  if (most !== numbers) return most === dates ? 'date' : most === counts.clocks ? 'number' : 'boolean';
  const areCodes =
    counts.padded > 0 || 2 * counts.exponents > numbers || (counts.huge > 0 && counts.fractions === 0);
  if (areCodes || (counts.versions > 0 && counts.hundredths === 0)) return 'category';
  return counts.eightDigits === numbers && !isTyped && symbol === undefined ? 'date' : numeric;
}

export interface Field {
  name: string;
  counts: CellCounts;
  /** Whether a file says that it is text, whatever it looks like. */
  isText: boolean;
  /** The type that all its files agree on. */
  stored: StoredType | undefined;
}

export const isNumeric = (kind: ColumnKind): kind is 'number' | 'integer' =>
  kind === 'number' || kind === 'integer';

/** One, or one for each item of a list. `asked` is the kind that the options give, and `hasMarkers` says that they name what is missing. */
export function columnsOf(
  { name, counts, isText, stored }: Field,
  asked: ColumnKind | undefined,
  hasMarkers: boolean,
): Column[] {
  const own = isText || areContactNumbers(name, counts) ? 'category' : kindOf(counts, stored !== undefined);
  const kind = asked ?? own;
  // Text that is read as numbers is not written as text again.
  const keepsType = kind === own || kind === 'category' || (isNumeric(kind) && isNumeric(own));
  const type = keepsType && stored?.name !== 'null' ? stored : undefined;
  if (kind === 'category') {
    // A label wins over a marker of the same spelling.
    const areCountries = !hasMarkers && counts.twoCapitals > 0 && counts.twoCapitals === presentOf(counts);
    return [storedAs({ name, kind, labels: areCountries ? ['NA'] : [] }, type)];
  }
  if (kind === 'date' && !hasMarkers && !asked) refuseOpenEnd(counts, name);
  if (!isNumeric(kind))
    return [storedAs(kind === 'date' ? { name, kind, unit: unitOf(counts) } : { name, kind }, type)];
  if (listLengthOf(counts) > 0) {
    const item = type?.name === 'list' ? type.item : undefined;
    return listColumns(name, counts.listLength, kind).map((column) => storedAs(column, item));
  }
  if (isClock(type)) return [storedAs({ name, kind }, type)];
  const sentinel = hasMarkers || asked ? undefined : sentinelOf(counts, name);
  const marks = { ...(sentinel && { sentinel }), ...(symbolOf(counts) === '%' && { isPercent: true }) };
  return [
    storedAs(
      { name, kind, ...marks },
      counts.clocks > counts.numbers ? { name: 'duration', unit: 'us' } : type,
    ),
  ];
}
