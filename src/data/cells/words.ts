/** Names, and the words with a meaning of their own in a cell. */

/** Names that are not spelt alike are matched by this. */
export const keyOf = (name: string): string => name.trim().normalize().toLowerCase();

export const numberedName = (place: number): string => `column${place + 1}`;

// Exact spellings only: "Na" is sodium, "Nan" a name and "none" a common label.
const MARKERS = new Set(['', '?', 'NA', 'N/A', 'n/a', '#N/A', '<NA>', 'NaN', 'nan', 'NULL', 'null']);

export const missingMarkers = (own?: string | readonly string[]): ReadonlySet<string> =>
  own === undefined ? MARKERS : new Set(['', ...[own].flat().map((text) => text.trim())]);

/** Such as the codes of countries, among which `NA` is Namibia and no marker. */
export const isTwoCapitals = (text: string): boolean => /^[A-Z]{2}$/.test(text);

const PLACEHOLDER =
  /^(?:[\p{Pd}−.…*?_:/#]{1,12}|[(<[]?(?:#?n[./]?[ad]\.?|na[nt]|null|nil|none|\\N|missing|unknown|undefined|blank|empty|no data|not available)[)>\]]?)$/iu;

/** Among numbers or dates these stand for a missing value. Among labels they are labels. */
export const isPlaceholder = (text: string): boolean => PLACEHOLDER.test(text);

/** Infinities and a spreadsheet's errors. However common, they do not make numbers a category. */
export const isFailedNumber = (text: string): boolean =>
  /^(?:[+-]?(?:inf|infinity|∞)|#(?:DIV\/0!|VALUE!|REF!|NAME\?|NUM!|NULL!))$/i.test(text);

/** Only these make a column boolean. Yes and no stay labels, so that they decode as they were written. */
export const isTrueOrFalse = (text: string): boolean => /^(?:true|false)$/i.test(text);

export const isAnswer = (text: string): boolean => /^(?:true|false|yes|no)$/i.test(text);

/** For a column that is known to be boolean. NaN if the text is neither. */
export function parseBoolean(text: string): number {
  if (/^(?:true|yes|t|y|1)$/i.test(text)) return 1;
  return /^(?:false|no|f|n|0)$/i.test(text) ? 0 : Number.NaN;
}
