/** What one cell looks like, with no column to go by. */
import { splitAmount } from './amounts.js';
import { parseDate } from './dates.js';
import { isNumberText } from './numbers.js';
import { isFailedNumber, isPlaceholder, isTrueOrFalse, missingMarkers } from './words.js';

type CellForm = 'missing' | 'number' | 'percentage' | 'date' | 'boolean' | 'word';

/** Takes trimmed text. */
export function formOf(text: string): CellForm {
  if (isNumberText(text)) return 'number';
  if (missingMarkers().has(text) || isPlaceholder(text) || isFailedNumber(text)) return 'missing';
  if (isTrueOrFalse(text)) return 'boolean';
  if (!Number.isNaN(parseDate(text))) return 'date';
  const amount = splitAmount(text);
  if (amount === undefined || !isNumberText(amount.number)) return 'word';
  return amount.symbol === '%' ? 'percentage' : 'number';
}

export const isWord = (text: string): boolean => formOf(text) === 'word';

/** Whether it is a number, a date or a boolean, as a column's name seldom is. */
export const isValue = (text: string): boolean => !['word', 'missing'].includes(formOf(text));

/** The share of `items` that pass, or 0 of none. */
export const shareOf = <Item>(items: readonly Item[], passes: (item: Item) => boolean): number =>
  items.filter(passes).length / Math.max(items.length, 1);
