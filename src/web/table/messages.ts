/** The server words its messages for programs and the command: it counts from 0, and advises flags. */
import { grouped } from '../words.js';

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const QUOTED_OR_PLACE = new RegExp(`${QUOTED.source}|\\b(row|column) (\\d+(?:,\\d{3})*)`, 'gi');
/** From the first sentence that names a flag. Advice always comes last. */
const ADVICE = /\. (?:(?!\. ).)*?(?: --[a-z]|these options).*/;

/** A user's own words are in quotes, and are never touched. */
export function inPageWords(message: string): string {
  const at = message.replace(QUOTED, ({ length }) => 'x'.repeat(length)).search(ADVICE);
  const end = at < 0 ? message.length : at + 1;
  return message
    .slice(0, end)
    .replace(/(?<=\d) \(--date-order \w+\)(?=[^"]*$)/g, '')
    .replace(QUOTED_OR_PLACE, (whole, word?: string, number = '') =>
      word ? `${word} ${grouped(Number(number.replaceAll(',', '')) + 1)}` : whole,
    );
}

export function lineIn(message: string): number | undefined {
  const [, number] = /^Line (\d+(?:,\d{3})*)/.exec(message) ?? [];
  return number === undefined ? undefined : Number(number.replaceAll(',', ''));
}

export const quotedIn = (message: string): string[] =>
  Array.from(message.matchAll(QUOTED), ([text]) => JSON.parse(text));
