/** Numbers with a currency or percent symbol, or with an accountant's minus, as a spreadsheet exports them. */
import type { Origin } from '../rows/table.js';

interface Amount {
  /** Empty for a bare number in brackets, or with its minus after it. */
  symbol: string;
  /** Still text, since its decimal mark depends on the column. */
  number: string;
}

const DIGITS = String.raw`(?<digits>\d(?:[\d.,'’\s]{0,40}\d)?|\.\d+)`;
const SIGN = '[-+\u2212\u2013]';
const FORMS = [
  String.raw`^(?<sign>${SIGN}?)(?<symbol>\p{Sc})\s{0,20}${DIGITS}$`,
  String.raw`^(?<symbol>\p{Sc})\s{0,20}(?<sign>${SIGN})${DIGITS}$`,
  String.raw`^(?<sign>${SIGN}?)${DIGITS}\s?(?<symbol>[\p{Sc}%])$`,
  // Accountants put a negative amount in brackets, and write a dash for no money.
  String.raw`^(?<sign>\()(?<symbol>\p{Sc}?)\s?${DIGITS}\s?\)$`,
  String.raw`^(?<symbol>\p{Sc})\s{0,20}-$`,
  // Ledgers put the minus last. After a single digit, as in 2-, it more likely marks a grade.
  String.raw`^(?!\d-)(?<symbol>\p{Sc}?)${DIGITS}(?<sign>-)$`,
  String.raw`^(?<symbol>\p{Sc})\s{0,20}(?<sign>\()${DIGITS}\)$`,
  String.raw`^(?<sign>\()${DIGITS}\s?(?<symbol>[\p{Sc}%])\)$`,
].map((source) => new RegExp(source, 'u'));

export function splitAmount(text: string): Amount | undefined {
  if (!/[\p{Sc}%]|[-)]$/u.test(text)) return undefined;
  for (const form of FORMS) {
    const { sign = '', symbol, digits = '0' } = form.exec(text)?.groups ?? {};
    if (symbol !== undefined) return { symbol, number: `${sign === '(' ? '-' : sign}${digits}` };
  }
  return undefined;
}

/** Any other symbol stays, so that euros in a column of dollars are a bad cell. */
export function withoutSymbol(text: string, symbol: string | undefined): string {
  const amount = symbol || text.endsWith(')') || text.endsWith('-') ? splitAmount(text) : undefined;
  return amount !== undefined && (amount.symbol === symbol || amount.symbol === '') ? amount.number : text;
}

/** Those who put these symbols first use a decimal point, so $1,234 is no fraction. */
export const groupsByComma = (text: string): boolean => /^\D?[$£¥₹]\D*\d+,\d{3}\)?$/.test(text);

/** The symbol of each training column that had one, by its name. */
export const symbolsOf = ({ names, symbols = [] }: Origin): Map<string, string> =>
  new Map(symbols.map((symbol, c) => [names[c]!, symbol]));
