/** Dates as people write them. Date.parse would guess the order, and use the machine's time zone. */
import { isDigit } from '../bytes/scanner.js';
import { DATE_ORDERS, type DateOrder } from '../rows/table.js';
import { DATE_UNITS } from '../rows/times.js';

export const MONTHS =
  'january february march april may june july august september october november december'.split(' ');

const TIME =
  /(?:T|,? {1,4})(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?:\s?([AP])M)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d)(?::?(\d\d))?)?$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/;
// With points or dashes every part has two digits, or version numbers would be dates.
const SHORT_YEAR = /^(?=.*\/|.{8}$)(\d\d?)([-/.])(\d\d?)\2(\d\d)$/;
const DAY_AND_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})\.?,?[- /]?(\d{4}|\d\d)$/i;
const NAME_AND_DAY = /^([a-z]{3,9})\.?(?:-| {1,2})(\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})$/i;
// Years are those of the calendar in use, or part numbers such as 4711-05 would be months.
const YEAR_AND_MONTH = /^(?<year>(?:1[6-9]|2[01])\d\d)(?:[-/]| ?M)(?<month>\d\d|[a-z]{3,9})$/i;
const MONTH_AND_YEAR =
  /^(?:(?<month>\d\d?)[-/]|(?<name>[a-z]{3,9})\.?,?[- /])(?<year>(?:1[6-9]|2[01])\d\d)$/i;

/** Milliseconds since 1970, or for a date such as 03/04/2024 those of each order, with NaN if impossible. */
export type DateReading = number | Record<DateOrder, number>;

const DAYS_BEFORE = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_TO_1970 = 719_162;

/** NaN for a day that the calendar lacks. */
function midnightOf(year: number, month: number, day: number): number {
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  const length = month >= 1 && month <= 12 ? DAYS_BEFORE[month]! - DAYS_BEFORE[month - 1]! : 0;
  if (!(day >= 1 && day <= length + (month === 2 ? leap : 0))) return Number.NaN;
  const past = year - 1;
  const days = 365 * past + Math.floor(past / 4) - Math.floor(past / 100) + Math.floor(past / 400);
  return (days + DAYS_BEFORE[month - 1]! + (month > 2 ? leap : 0) + day - 1 - DAYS_TO_1970) * DATE_UNITS.day;
}

function startOfDay(yearText: string, month: number, day: number): number {
  const written = Number(yearText);
  // Two digits mean 1969 to 2068, as in POSIX.
  const year = yearText.length > 2 ? written : written + (written < 69 ? 2000 : 1900);
  return yearText.length > 1 ? midnightOf(year, month, day) : Number.NaN;
}

/** A date that is written as a number, such as 20240325. Else NaN. */
export const timeOfDigits = (digits: number): number =>
  digits > 18e6 && digits < 22e6 && Number.isInteger(digits)
    ? midnightOf(Math.floor(digits / 1e4), Math.floor(digits / 100) % 100, digits % 100)
    : Number.NaN;

const pairAt = (bytes: Uint8Array, at: number): number =>
  isDigit(bytes[at]!) && isDigit(bytes[at + 1]!) ? 10 * bytes[at]! + bytes[at + 1]! - 11 * 0x30 : Number.NaN;

/** The most common forms, straight from their bytes: 2024-03-25, with a time to the second or none. Else NaN. */
export function scanIsoTime(bytes: Uint8Array, at: number, end: number): number {
  if (end - at < 10 || bytes[at + 4] !== 0x2d || bytes[at + 7] !== 0x2d) return Number.NaN;
  const year = 100 * pairAt(bytes, at) + pairAt(bytes, at + 2);
  const day = midnightOf(year, pairAt(bytes, at + 5), pairAt(bytes, at + 8));
  if (end - at === 10) return day;
  const isClock =
    (bytes[at + 10] === 0x54 || bytes[at + 10] === 0x20) &&
    bytes[at + 13] === 0x3a &&
    bytes[at + 16] === 0x3a;
  const hours = pairAt(bytes, at + 11);
  const minutes = pairAt(bytes, at + 14);
  const seconds = pairAt(bytes, at + 17);
  let [next, milliseconds] = [at + 19, 0];
  if (bytes[next] === 0x2e && isDigit(bytes[next + 1]!))
    for (let worth = 100; isDigit(bytes[++next]!); worth = Math.floor(worth / 10))
      milliseconds += worth * (bytes[next]! - 0x30);
  const isWhole =
    isClock && next + (bytes[next] === 0x5a ? 1 : 0) === end && hours < 24 && minutes < 60 && seconds < 60;
  return isWhole ? day + ((hours * 60 + minutes) * 60 + seconds) * 1000 + milliseconds : Number.NaN;
}

const monthNamed = (name: string): number =>
  MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;

function sinceMidnight(match: RegExpExecArray): number {
  const [, hours, minutes, seconds = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] = match;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return Number.NaN;
  const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === 'P' ? 12 : 0) : Number(hours);
  const zone = (sign === '-' ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const milliseconds = Number(fraction.padEnd(3, '0').slice(0, 3));
  return ((hour * 60 + Number(minutes) - zone) * 60 + Number(seconds)) * 1000 + milliseconds;
}

/** A month stands for its first day. */
function startOfMonth(text: string): number {
  const { year, name, month = name } = (YEAR_AND_MONTH.exec(text) ?? MONTH_AND_YEAR.exec(text))?.groups ?? {};
  return year === undefined ? Number.NaN : startOfDay(year, Number(month) || monthNamed(month!), 1);
}

/** Excel's `Mar-25`, which is March 2025 in a column of dates, and elsewhere could be the 25th. Else NaN. */
export function parseShortMonth(text: string): number {
  const [, name, year] = /^([a-z]{3,9})(?:-| ?['’])(\d\d)$/i.exec(text) ?? [];
  return year === undefined ? Number.NaN : startOfDay(year, monthNamed(name!), 1);
}

/** Where a column is known to hold dates, 20240325 and Mar-25 are some too. */
export function parseKnownDate(text: string): DateReading {
  const reading = /^\d{8}$/.test(text) ? timeOfDigits(Number(text)) : parseDate(text);
  return Number.isNaN(reading) ? parseShortMonth(text) : reading;
}

/** Such as 2011-12, which is a season or a school year unless other months stand beside it. */
export const isYearSpan = (text: string): boolean =>
  text.length === 7 &&
  /^\d{4}[-/]\d\d$/.test(text) &&
  (Number(text.slice(0, 4)) + 1) % 100 === Number(text.slice(5));

/** Whether a date's century is not written. */
export const hasShortYear = (text: string): boolean => !/\d{4}/.test(text.replace(TIME, ''));

/** A table has few days, and each comes again in every block. */
const readings = new Map<string, DateReading>();
const MOST_READINGS = 2 ** 15;

/** NaN if the text is no date. A time without a zone is in UTC. */
export function parseDate(text: string): DateReading {
  if (text.length < 6 || text.length > 60 || !/\d\d/.test(text)) return Number.NaN;
  let reading = readings.get(text);
  if (reading === undefined) {
    reading = readDate(text);
    if (readings.size < MOST_READINGS) readings.set(text, reading);
  }
  return reading;
}

function readDate(text: string): DateReading {
  const clock = text.includes(':') ? TIME.exec(text) : null;
  const time = clock ? sinceMidnight(clock) : 0;
  const date = text.slice(0, clock?.index).replace(WEEKDAY, '');

  const iso = YEAR_FIRST.exec(date);
  if (iso) return startOfDay(iso[1]!, Number(iso[3]), Number(iso[4])) + time;
  const month = clock ? Number.NaN : startOfMonth(date);
  if (!Number.isNaN(month)) return month;
  const dayFirst = DAY_AND_NAME.exec(date);
  if (dayFirst) return startOfDay(dayFirst[3]!, monthNamed(dayFirst[2]!), Number(dayFirst[1])) + time;
  const nameFirst = NAME_AND_DAY.exec(date);
  if (nameFirst) return startOfDay(nameFirst[3]!, monthNamed(nameFirst[1]!), Number(nameFirst[2])) + time;

  const [, first, , second, third] = YEAR_LAST.exec(date) ?? SHORT_YEAR.exec(date) ?? [];
  if (first === undefined || third === undefined) return Number.NaN;
  const reading = {
    dmy: startOfDay(third, Number(second), Number(first)) + time,
    mdy: startOfDay(third, Number(first), Number(second)) + time,
    ymd: startOfDay(first, Number(second), Number(third)) + time,
  };
  return possibleOrders(reading).length > 0 ? reading : Number.NaN;
}

export const possibleOrders = (reading: Record<DateOrder, number>): DateOrder[] =>
  DATE_ORDERS.filter((order) => !Number.isNaN(reading[order]));

/** ISO 8601, without the time at midnight. */
export const dateText = (date: Date): string =>
  date.getTime() % DATE_UNITS.day === 0 ? date.toISOString().split('T')[0]! : date.toISOString();
