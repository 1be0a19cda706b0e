/** Whether a decoded cell is what a pasted text says, in any notation that the server reads. */
import type { Cell, Column } from '../model.js';

const MISSING = /^(|null|NULL|NA|N\/A|n\/a|#N\/A|<NA>|NaN|nan|\?)$/;
const TRUE = /^(true|yes|y|t|1)$/i;
const FALSE = /^(false|no|n|f|0)$/i;

function isSameNumber(text: string, value: number): boolean {
  const plain = text.replace(/[\s\p{Sc}%]/gu, '').replace(/^\((.*)\)$|^(.+)-$|^[−–](.*)/, '-$1$2$3');
  const withPoint = Number(plain.replace(/,(?=\d{3}(\D|$))/g, ''));
  const withComma = Number(plain.replace(/\.(?=\d{3}(\D|$))/g, '').replace(',', '.'));
  // A model of float32 holds the nearest one.
  return [withPoint, withComma].some((read) => read === value || Math.fround(read) === value);
}

function isSameDate(text: string, iso: string): boolean {
  const time = Date.parse(iso);
  const [, first, second, year, clock = ''] = /^(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)(.*)$/.exec(text) ?? [];
  const readings = year
    ? [`${first}/${second}/${year}${clock}`, `${second}/${first}/${year}${clock}`]
    : [text, text.replace(/^(\d\d?|[a-z]+)[-/](\d+)$/i, '$1/1/$2').replace(/(?<=^\d{4}) ?M/, '-')];
  // A time without a zone is in UTC, where the browser would take its own.
  return readings.some((reading) =>
    [`${reading}Z`, `${reading} UTC`, reading].some((zoned) => Date.parse(zoned) === time),
  );
}

export function isSameCell(
  { kind }: Column,
  text: string,
  cell: Cell,
  missing: readonly string[] = [],
): boolean {
  // Among numbers and dates, the server takes a placeholder such as a dash for missing.
  const isPlaceholder = kind !== 'category' && kind !== 'boolean' && !/\d/.test(text);
  if (cell === null) return MISSING.test(text) || missing.includes(text) || isPlaceholder;
  if (text.normalize() === `${cell}`) return true;
  if (MISSING.test(text)) return false;
  if (typeof cell === 'boolean') return (cell ? TRUE : FALSE).test(text);
  if (typeof cell === 'number') return isSameNumber(text, cell);
  if (kind === 'date') return isSameDate(text, cell);
  const isTruth = /^(yes|no|true|false)$/i.test(cell);
  return isTruth ? text.toLowerCase() === cell.toLowerCase() : `${Number(text)}` === cell;
}
