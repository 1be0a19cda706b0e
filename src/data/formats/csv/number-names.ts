/** Tells whether the numbers in a first line name their columns, as years and pandas' 0, 1, 2 do. */
import { formOf, shareOf } from '../../cells/forms.js';
import { parseNumber } from '../../cells/numbers.js';
import type { CellOptions } from '../format.js';

/** Fewer cells say too little about what numbers a column has. */
const LEAST_ROWS = 5;
/** A code can well start with 0, 1, 2. */
const LEAST_PLACES = { rows: 3, codes: 8 };

/** A line of trimmed cells, and what lies below it. */
export interface FirstLine {
  cells: readonly string[];
  rows: readonly (readonly string[])[];
  /** Without its missing cells. */
  columnAt(column: number): readonly string[];
}

interface NumberCell {
  text: string;
  value: number;
  below(): readonly string[];
}

const isNumber = (cell: string): boolean => formOf(cell) === 'number';
const isYear = (cell: string): boolean => /^(?:1[89]|20)\d\d$|^2100$/.test(cell);
const numberOf = (cell: string): number => parseNumber(cell, '.') || parseNumber(cell, ',');

export const countsFrom = (first: number, cells: readonly string[]): boolean =>
  cells.every((cell, place) => cell === String(first + place));

function isEvenlySpaced(values: readonly number[]): boolean {
  const step = values[1]! - values[0]!;
  return values.length > 2 && values.every((value, i) => Math.abs((value - values[0]!) / step - i) < 1e-6);
}

const isWholeAboveFractions = ({ text, below }: NumberCell): boolean =>
  /^\d+$/.test(text) && below().length > 1 && below().every((cell) => /\.\d|,(?!\d{3}\b)/.test(cell));

const isOfOtherForm = (cell: NumberCell): boolean =>
  isWholeAboveFractions(cell) || (cell.below().length > 1 && !cell.below().some(isNumber));

function rangeBelow({ below }: NumberCell): { least: number; most: number } {
  const values = below().map(numberOf).filter(Number.isFinite);
  return values.length > 1
    ? { least: Math.min(...values), most: Math.max(...values) }
    : { least: Number.NaN, most: Number.NaN };
}

/** Whether it lies outside the range of its column, by more than 1 and by more than `ranges` times that range. */
function liesOutside(cell: NumberCell, ranges: number): boolean {
  const { least, most } = rangeBelow(cell);
  return Math.max(least - cell.value, cell.value - most) > Math.max(1, ranges * (most - least));
}

/** It takes two of three signs to lose a row that might be data. */
function isSurelyYear(cell: NumberCell): boolean {
  const { least, most } = rangeBelow(cell);
  const isFar = cell.value > 2 * most || 2 * cell.value < least;
  return [isFar, isWholeAboveFractions(cell), cell.below().length >= LEAST_ROWS].filter(Boolean).length > 1;
}

/** True if they surely are names, the reason if they may be, and false if nothing suggests it. */
export function areNumbersNames(
  { cells, rows, columnAt }: FirstLine,
  { schema, codes, areLabels }: CellOptions,
): boolean | string {
  const numbers = cells.flatMap((text, c): NumberCell[] =>
    isNumber(text) ? [{ text, value: numberOf(text), below: () => columnAt(c) }] : [],
  );
  if (numbers.length === 0 || rows.length === 0 || areLabels) return false;
  const texts = numbers.map(({ text }) => text);
  if (new Set(texts).size < texts.length) return false;
  const hasWords = cells.some((cell) => formOf(cell) === 'word');
  const areEven = isEvenlySpaced(numbers.map(({ value }) => value));
  const isSeries = (least: number): boolean =>
    numbers.length >= least && areEven && !isEvenlySpaced(rows[0]!.filter(isNumber).map(numberOf));
  const series = 'its numbers count up, as names of columns can';
  const unlike = `its numbers, such as ${texts[0]}, are unlike those below them`;
  // The rows that a model is given may well start with an unusual one.
  const mayBeUnusual = schema !== undefined;
  const isLong = rows.length >= LEAST_ROWS;

  if (countsFrom(0, texts)) {
    const standOut =
      !codes &&
      (!hasWords || numbers.length > 1) &&
      (isLong || !mayBeUnusual) &&
      numbers.some((cell) => isOfOtherForm(cell) || (isLong && liesOutside(cell, 0)));
    const doubt = isSeries(LEAST_PLACES[codes ? 'codes' : 'rows']) ? series : standOut && unlike;
    // pandas numbers its columns from 0, after an index that has no name and no value twice.
    const index = cells[0] === '' && rows.length > 1 ? columnAt(0) : [];
    if (new Set(index).size === rows.length && (doubt || countsFrom(0, index))) return true;
    if (doubt) return doubt;
  }
  if (codes || (mayBeUnusual && numbers.length === 1)) return false;
  if (numbers.every(({ text, below }) => isYear(text) && shareOf(below(), isYear) < 0.5)) {
    const canBeSure = hasWords || (cells.length > 1 && !mayBeUnusual);
    return (canBeSure && (areEven || numbers.every(isSurelyYear))) || unlike;
  }
  if (mayBeUnusual || cells.length === 1 || !isLong) return false;
  if (isSeries(hasWords ? 3 : 4)) return series;
  return numbers.every((cell) => isOfOtherForm(cell) || liesOutside(cell, 1)) && unlike;
}
