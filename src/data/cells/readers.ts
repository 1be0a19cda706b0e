/** Turns one cell into the number that its column holds. */

import { isDate } from 'node:util/types';
import type { Remedy } from '../../problems.js';
import { type Cell, type Column, DECIMAL_MARKS, listOf } from '../rows/table.js';
import { DATE_UNITS, parseClock } from '../rows/times.js';
import { withoutSymbol } from './amounts.js';
import { dateText, hasShortYear, parseDate, parseKnownDate, possibleOrders, timeOfDigits } from './dates.js';
import type { Labels } from './labels.js';
import type { Notation } from './notation.js';
import { isHugeInteger, isNumberText, parseNumber } from './numbers.js';
import { retyping } from './options.js';
import { isTrueOrFalse, parseBoolean } from './words.js';

/** Gives NaN for a missing cell, and undefined for one that does not fit. */
export type CellReader = (cell: unknown, row: number) => number | undefined;

interface CellRules {
  place: number;
  notation: Notation;
  markers: ReadonlySet<string>;
  /** Whether a fraction is a bad cell. A column that was only guessed to be whole takes one. */
  wholeOnly: boolean;
  truthIsNumber?: boolean | undefined;
  /** Whether 14:30 is a number, of seconds. */
  takesClock: boolean;
  /** The currency or percent symbol that a number may have. */
  symbol?: string | undefined;
  /** Hears of a date that the guess of its century has put in the future. */
  onGuessedCentury(text: string, row: number): void;
}

const isAbsent = (cell: unknown): boolean => cell === null || cell === undefined || Number.isNaN(cell);
const finite = (value: number): number | undefined => (Number.isFinite(value) ? value : undefined);

/** For identifiers and for files: the cell in a form that JSON has, or undefined if it is no cell. */
export function plainCell(cell: unknown): Cell | undefined {
  if (isAbsent(cell)) return null;
  if (typeof cell === 'string' || typeof cell === 'number' || typeof cell === 'boolean') return cell;
  if (typeof cell === 'bigint') return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
  return isDate(cell) && !Number.isNaN(cell.getTime()) ? dateText(cell) : undefined;
}

/** A label wins over a marker of the same spelling, so that a model's own labels always read back. */
export function labelReader(labels: Labels, markers: ReadonlySet<string>): CellReader {
  return (cell) => {
    const plain = plainCell(cell);
    if (plain === undefined) return undefined;
    if (plain === null) return Number.NaN;
    const text = String(plain).trim();
    if (text === '' && markers.has(text)) return Number.NaN;
    return labels.find(text) ?? (markers.has(text) ? Number.NaN : labels.add(text));
  };
}

export function valueReader(
  column: Column,
  { place, notation, markers, wholeOnly, truthIsNumber, takesClock, symbol, onGuessedCentury }: CellRules,
): CellReader {
  const now = column.kind === 'date' ? Date.now() : 0;
  const fromText = (text: string, row: number): number => {
    if (column.kind === 'boolean' || (truthIsNumber && isTrueOrFalse(text))) return parseBoolean(text);
    if (column.kind === 'date') {
      const time = notation.time(parseKnownDate(text), text, row, place);
      if (time > now && hasShortYear(text)) onGuessedCentury(text, row);
      return time / DATE_UNITS[column.unit];
    }
    if (takesClock && text.includes(':')) return Number(parseClock(text)) / 1e9;
    const bare = withoutSymbol(text, symbol);
    return column.kind === 'integer' && isHugeInteger(bare) ? Number.NaN : notation.number(bare, row, place);
  };
  const fromValue = (cell: unknown): number => {
    if (column.kind === 'date')
      return (
        (isDate(cell) ? cell.getTime() : typeof cell === 'number' ? timeOfDigits(cell) : Number.NaN) /
        DATE_UNITS[column.unit]
      );
    if (column.kind === 'boolean')
      return cell === true || cell === false || cell === 0 || cell === 1 ? Number(cell) : Number.NaN;
    return typeof cell === 'number' || (truthIsNumber && typeof cell === 'boolean')
      ? Number(cell)
      : Number.NaN;
  };
  return (cell, row) => {
    if (isAbsent(cell)) return Number.NaN;
    const text = typeof cell === 'string' ? cell.trim() : typeof cell === 'bigint' ? String(cell) : undefined;
    if (text !== undefined && markers.has(text)) return Number.NaN;
    const value = text === undefined ? fromValue(cell) : fromText(text, row);
    return wholeOnly && !Number.isInteger(value) ? undefined : finite(value);
  };
}

const EXPECTED = {
  number: 'a finite number',
  integer: 'a whole number',
  boolean: 'true or false',
  category: 'a label',
  date: 'a date',
};

/** Why a cell does not fit, and the options that would make it. The first of them always does. */
export function explainBadCell(
  column: Column,
  cell: unknown,
  canRetype: boolean,
): { expected: string; remedies: Remedy[] } {
  const { kind, name } = column;
  const list = listOf(column);
  const text = typeof cell === 'string' ? cell.trim() : '';
  const remedies: Remedy[] = [
    { option: 'badCells', value: 'missing', effect: 'to read such cells as missing' },
  ];
  const canBeLabel = list === undefined && plainCell(cell) !== undefined;
  if (canRetype)
    remedies.push(canBeLabel ? retyping(name, 'category') : { option: 'ignore', value: list ?? name });
  const effect = 'if the others were misread';
  const reading = kind === 'date' && parseDate(text);
  if (typeof reading === 'object') {
    remedies.push(...possibleOrders(reading).map((value) => ({ option: 'dateOrder', value, effect })));
    return { expected: 'a date in the order of the others', remedies };
  }
  if (kind === 'number' && /[.,]/.test(text) && isNumberText(text)) {
    const marks = DECIMAL_MARKS.filter((mark) => !Number.isNaN(parseNumber(text, mark)));
    remedies.push(...marks.map((value) => ({ option: 'decimal', value, effect })));
    return { expected: 'a number with the decimal mark of the others', remedies };
  }
  return { expected: EXPECTED[kind], remedies };
}
