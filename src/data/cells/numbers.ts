/** Numbers as people write them. */
import type { DecimalMark } from '../rows/table.js';

const grammar = (mark: string, separator: string) => ({
  plain: new RegExp(`^[+-]?(?:\\d+(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:[eE][+-]?\\d+)?$`),
  grouped: new RegExp(
    `^[+-]?[1-9]\\d{0,2}([${separator} \u00a0\u202f'’])\\d{3}(?:\\1\\d{3})*(?:[${mark}]\\d+)?$`,
  ),
});

const GRAMMARS = { '.': grammar('.', ','), ',': grammar(',', '.') };
/** Typesetters' minus, and the dash that word processors make of a hyphen. */
const MINUS_SIGNS = ['\u2212', '\u2013'];

/** The most common cell by far: up to 15 digits, and no zero before them. Anything else gives -1. */
export function plainWhole(text: string, begin = 0, end = text.length): number {
  const length = end - begin;
  let value = length === 0 ? -1 : text.charCodeAt(begin) - 48;
  if (value < 0 || value > 9) return -1;
  if (length === 1) return value;
  if (value === 0 || length > 15) return -1;
  for (let at = begin + 1; at < end; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9) return -1;
    value = value * 10 + digit;
  }
  return value;
}

/**
 * The next most common cell: a minus or none, then up to 15 digits with one mark among them. Else NaN.
 * Its digits and its power of ten are both exact, so their quotient is rounded once, as `Number` rounds.
 */
function plainDecimal(text: string, mark: DecimalMark): number {
  const first = text[0] === '-' ? 1 : 0;
  const markAt = text.indexOf(mark);
  if (markAt <= first || text.length - first > 16) return Number.NaN;
  let [digits, power] = [0, 1];
  for (let at = first; at < text.length; at++) {
    if (at === markAt) continue;
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9) return Number.NaN;
    digits = digits * 10 + digit;
    if (at > markAt) power *= 10;
  }
  return first === 1 ? -digits / power : digits / power;
}

/** NaN if the text is no number with that decimal mark. */
export function parseNumber(written: string, mark: DecimalMark): number {
  const decimal = plainDecimal(written, mark);
  if (!Number.isNaN(decimal)) return decimal;
  const { plain, grouped } = GRAMMARS[mark];
  let text = MINUS_SIGNS.includes(written[0]!) ? `-${written.slice(1)}` : written;
  if (!plain.test(text)) {
    const separator = grouped.exec(text)?.[1];
    if (separator === undefined) return Number.NaN;
    text = text.replaceAll(separator, '');
  }
  return Number(mark === '.' ? text : text.replace(',', '.'));
}

export const isNumberText = (text: string): boolean =>
  !Number.isNaN(parseNumber(text, '.')) || !Number.isNaN(parseNumber(text, ','));

/** Such as 007, which a number would not keep. */
export const isZeroPadded = (text: string): boolean => /^[+-]?0\d/.test(text);

/** Whether it is an integer past ±2⁵³, where float64 starts to skip some. */
export function isHugeInteger(text: string): boolean {
  const digits = text.length > 15 ? /^[+-]?0*([1-9]\d{15,})$/.exec(text)?.[1] : undefined;
  return digits !== undefined && (digits.length > 16 || digits > String(2 ** 53));
}
