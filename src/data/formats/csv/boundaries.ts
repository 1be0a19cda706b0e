/** Finds where rows end without parsing their cells. It must see quotes exactly as `splitLines` does. */
import type { Dialect } from './lines.js';

const [QUOTE, SPACE, RETURN] = [0x22, 0x20, 0x0d];

/** A call to `indexOf` costs as much as looking at this many bytes. */
const NEAR_BYTES = 24;

function nextQuote(bytes: Buffer, from: number): number {
  const far = Math.min(from + NEAR_BYTES, bytes.length);
  for (let at = from; at < far; at++) if (bytes[at] === QUOTE) return at;
  return bytes.indexOf(QUOTE, far);
}

/** Where the last whole row ends, or 0. The bytes must start with a row. */
export function endOfRows(bytes: Buffer, dialect: Dialect): number {
  const newline = dialect.newline.charCodeAt(0);
  const delimiter = Buffer.from(dialect.delimiter);
  const isDelimiterAt = (at: number): boolean =>
    bytes[at] === delimiter[0] &&
    (delimiter.length === 1 || delimiter.every((byte, i) => bytes[at + i] === byte));
  const endsCell = (at: number): boolean => bytes[at] === newline || isDelimiterAt(at);

  /** Only spaces may come before the quote that opens a cell. Any other quote is part of its cell. */
  const opens = (quote: number): boolean => {
    let start = quote;
    while (bytes[start - 1] === SPACE && dialect.delimiter !== ' ') start--;
    return start === 0 || bytes[start - 1] === newline || isDelimiterAt(start - delimiter.length);
  };
  /** Only white space may follow the quote that closes one. */
  const closes = (quote: number): boolean => {
    let end = quote + 1;
    while (end < bytes.length && bytes[end] !== QUOTE && !endsCell(end)) end++;
    if (!endsCell(end)) return false;
    const isBare = end === quote + 1 || (end === quote + 2 && bytes[quote + 1] === RETURN);
    return isBare || bytes.toString('utf8', quote + 1, end).trim() === '';
  };
  const closingOf = (opening: number): number => {
    for (let at = nextQuote(bytes, opening + 1); at >= 0; at = nextQuote(bytes, at + 1)) {
      if (bytes[at + 1] === QUOTE) at++;
      else if (closes(at)) return at;
    }
    return bytes.length;
  };

  // The bounds of each quoted cell, in pairs.
  const quoted: number[] = [];
  for (let at = nextQuote(bytes, 0); at >= 0; at = nextQuote(bytes, at + 1)) {
    if (!opens(at)) continue;
    quoted.push(at);
    at = closingOf(at);
    quoted.push(at);
  }
  let end = bytes.lastIndexOf(newline);
  for (let i = quoted.length - 2; i >= 0 && end < quoted[i + 1]!; i -= 2)
    if (end > quoted[i]!) end = bytes.lastIndexOf(newline, quoted[i]);
  return end + 1;
}
