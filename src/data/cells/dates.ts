/** Dates as people write them. Date.parse would guess the order, and use the machine's time zone. */
import { DATE_ORDERS, DATE_UNITS, type DateOrder } from '../rows/table.js';

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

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

function startOfDay(yearText: string, month: number, day: number): number {
  const written = Number(yearText);
  // Two digits mean 1969 to 2068, as in POSIX.
  const year = yearText.length > 2 ? written : written + (written < 69 ? 2000 : 1900);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return yearText.length > 1 && date.getUTCMonth() === month - 1 && date.getUTCDate() === day
    ? date.getTime()
    : Number.NaN;
}

const monthNamed = (name: string): number =>
  MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;

function timeOfDay(match: RegExpExecArray): number {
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

/** Such as 2011-12, which is a season or a school year unless other months stand beside it. */
export const isYearSpan = (text: string): boolean =>
  text.length === 7 &&
  /^\d{4}[-/]\d\d$/.test(text) &&
  (Number(text.slice(0, 4)) + 1) % 100 === Number(text.slice(5));

/** Whether a date's century is not written. */
export const hasShortYear = (text: string): boolean => !/\d{4}/.test(text.replace(TIME, ''));

/** NaN if the text is no date. A time without a zone is in UTC. */
export function parseDate(text: string): DateReading {
  if (text.length < 6 || text.length > 60 || !/\d\d/.test(text)) return Number.NaN;
  const clock = text.includes(':') ? TIME.exec(text) : null;
  const time = clock ? timeOfDay(clock) : 0;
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
