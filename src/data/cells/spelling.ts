/** Spells a filled value like the known cells of its column. */

import { isClock } from '../rows/stored.js';
import { type Column, cellOf, DATE_ORDERS, type DateOrder, type DecimalMark } from '../rows/table.js';
import { DATE_UNITS, twoDigits } from '../rows/times.js';
import { MONTHS, parseKnownDate } from './dates.js';
import { parseBoolean } from './words.js';

type Speller = (held: number) => string;

/** Fewer cells may all be short by chance, and then are no reason to round. */
const LEAST_TO_ROUND = 8;

function inCaseOf(sample: string, word: string): string {
  if (sample === sample.toUpperCase()) return word.toUpperCase();
  return sample === sample.toLowerCase() ? word : word[0]!.toUpperCase() + word.slice(1);
}

function numberSpeller(samples: readonly string[], mark: DecimalMark): Speller {
  const form = new RegExp(String.raw`^([^\d-]*)-?([^\d-]*)(\d[^${mark}]*?)(?:[${mark}](\d+))?([^\d-]*)$`);
  const parts = samples
    .map((text) => (/[(e]/i.test(text) ? null : form.exec(text)))
    .filter((found) => found !== null);
  const longest = parts.reduce(
    (most, found) => (found[3]!.length > most![3]!.length ? found : most),
    parts[0],
  );
  const [, before = '', symbol = '', whole = '', , after = ''] = longest ?? [];
  const group = /\D/.exec(whole)?.[0] ?? '';
  const lengths = parts.map((found) => found[4]?.length ?? 0);
  const [least, most] = lengths.length > 0 ? [Math.min(...lengths), Math.max(...lengths)] : [0, 0];
  return (held) => {
    const value = Math.abs(
      parts.length >= Math.max(LEAST_TO_ROUND, samples.length / 2)
        ? Number(held.toFixed(Math.min(most, 20)))
        : held,
    );
    const [digits, fraction = ''] = String(value).split('.') as [string, string?];
    const decimals = String(value).includes('e') ? fraction : fraction.padEnd(least, '0');
    const sign = held < 0 && value > 0 ? '-' : '';
    const grouped = group ? digits.replace(/\B(?=(?:\d{3})+$)/g, group) : digits;
    return `${sign}${before}${symbol}${grouped}${decimals && mark + decimals}${after}`;
  };
}

const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

/** Puts a time into the shape of a sample. `fields` says what the numbers of its date are, such as `dmy`. */
function inShapeOf(sample: string, fields: string, isPadded: boolean, time: number): string {
  const date = new Date(time);
  const [hours, month] = [date.getUTCHours(), date.getUTCMonth()];
  const hour = /\d\s?[AP]M/i.test(sample) ? hours % 12 || 12 : hours;
  const numbers = {
    y: date.getUTCFullYear(),
    m: month + 1,
    d: date.getUTCDate(),
    h: hour,
    i: date.getUTCMinutes(),
    s: date.getUTCSeconds(),
  };
  if (/^\d{8}$/.test(sample)) return `${1e4 * numbers.y + 100 * numbers.m + numbers.d}`;
  const waiting = [...`${fields}hisf`];
  return sample.replace(/\d+|[a-z]{2,}/gi, (part) => {
    const named = (names: string[], at: number): string | false =>
      part.length > 2 &&
      names.some((name) => name.startsWith(part.toLowerCase())) &&
      inCaseOf(part, names[at]!.slice(0, part.length > 3 ? undefined : 3));
    if (/^[AP]M$/i.test(part)) return inCaseOf(part, hours < 12 ? 'am' : 'pm');
    if (/\D/.test(part)) return named(MONTHS, month) || named(WEEKDAYS, date.getUTCDay()) || part;
    const field = waiting.shift() as keyof typeof numbers | 'f' | undefined;
    if (field === undefined) return part;
    if (field === 'f')
      return `${date.getUTCMilliseconds()}`.padStart(3, '0').padEnd(part.length, '0').slice(0, part.length);
    if (field === 'y') return `${numbers.y}`.padStart(4, '0').slice(-part.length);
    return isPadded || field === 'i' || field === 's' ? twoDigits(numbers[field]) : `${numbers[field]}`;
  });
}

/** A shape is used only where its text reads back as the time, which takes no list of the shapes that there are. */
function dateSpeller(
  samples: readonly string[],
  order: DateOrder | undefined,
): (time: number) => string | undefined {
  const timeOf = (text: string): number => {
    const reading = parseKnownDate(text);
    return typeof reading === 'number' ? reading : reading[order ?? 'dmy'];
  };
  const dates = samples.filter((text) => !Number.isNaN(timeOf(text)));
  const isPadded = !dates.some((text) => /(?<![\d.])\d(?!\d)|^\d\d\.\d\./.test(text));
  return (time) =>
    dates
      .slice(0, 2)
      .flatMap((sample) => [...DATE_ORDERS, 'dy', 'ym', 'my', 'y'].map((fields) => [sample, fields] as const))
      .filter(([sample, fields]) => inShapeOf(sample, fields, isPadded, timeOf(sample)) === sample)
      .map(([sample, fields]) => inShapeOf(sample, fields, isPadded, time))
      .find((text) => timeOf(text) === time);
}

const BOOLEAN_WORDS = [
  ['false', 'true'],
  ['no', 'yes'],
  ['f', 't'],
  ['n', 'y'],
  ['0', '1'],
];

/** `samples` are some of the column's known cells, trimmed. */
export function spellerOf(
  column: Column,
  samples: readonly string[],
  { mark = '.', order }: { mark?: DecimalMark | undefined; order?: DateOrder | undefined },
): Speller {
  const usual: Speller = (held) => String(cellOf(column, held));
  if (column.kind === 'category') return usual;
  if (column.kind === 'date') {
    const spell = dateSpeller(samples, order);
    return (held) => spell(Math.round(held * DATE_UNITS[column.unit])) ?? usual(held);
  }
  if (column.kind === 'boolean') {
    const sample = samples.find((text) => !Number.isNaN(parseBoolean(text))) ?? 'true';
    const words = BOOLEAN_WORDS.find((pair) => pair.includes(sample.toLowerCase()))!;
    return (held) => inCaseOf(sample, words[held]!);
  }
  if (!isClock(column.stored)) return numberSpeller(samples, mark);
  return samples.some((text) => /:.*:/.test(text)) ? usual : (held) => usual(held).replace(/:00$/, '');
}
