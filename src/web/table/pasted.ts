/**
 * Finds the cells of pasted text, only to show them beside the decoded ones, since no reply holds them.
 * The server's reading is the one that counts.
 */
import type { Reading } from '../api.js';
import { columnsOf, type Model } from '../model.js';

export interface Line {
  cells: string[];
  /** Its end in the text. */
  end: number;
}

export interface Layout {
  delimiter: string;
  /** Where each of the model's columns lies. */
  places: number[];
  /** Whether a header gave those places. */
  hasHeader: boolean;
  /** The lines above the table. */
  titles: number;
}

const DELIMITERS = ['\t', ';', ',', '|', ' '];
const HEADER_LINES = 20;

export function linesOf(text: string, delimiter: string, most: number): Line[] {
  const cell = new RegExp(
    ` *(?:"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\\r\\n]*))([${delimiter}]|\\r\\n?|\\n|$)`,
    'y',
  );
  const lines: Line[] = [];
  while (cell.lastIndex < text.length && lines.length < most) {
    const cells: string[] = [];
    let isBlank = true;
    for (let after = delimiter; after === delimiter; ) {
      const [, quoted, bare, next] = cell.exec(text)!;
      cells.push((quoted?.replaceAll('""', '"') ?? bare!).trim().replace(/^'(?='*[=+\-@])/, ''));
      isBlank &&= quoted === undefined && cells.at(-1) === '';
      after = next!;
    }
    if (!isBlank) lines.push({ cells, end: cell.lastIndex });
  }
  return lines;
}

/** The apostrophe keeps a formula text in a spreadsheet, and the server takes it off again. */
export function csvText(text: string): string {
  const guarded = /^'*[=+\-@\t\r]/.test(text) && !/^-[\d.,]+(e[-+]?\d+)?$/i.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

export const delimiterOf = (text: string): string =>
  DELIMITERS.find((delimiter) => (linesOf(text, delimiter, 1)[0]?.cells.length ?? 0) > 1) ?? ',';

const keyOf = (name: string): string => name.trim().normalize().toLowerCase();

/** As the server names them: an empty name by its place, and a repeated one with a number. */
function namesIn(header: string[]): string[] {
  const repeats = new Map<string, number>();
  return header.map((name, place) => {
    const count = repeats.get(name) ?? 0;
    repeats.set(name, count + 1);
    return name === '' ? `column${place + 1}` : count > 0 ? `${name}.${count}` : name;
  });
}

/** As the server matches them: by spelling, else in any letter case, else with spaces as underscores. */
function placesOf(own: string[], names: string[]): number[] | undefined {
  const indexBy = (key: (name: string) => string) => new Map(names.map((name, place) => [key(name), place]));
  const [exact, byKey, joined] = [
    indexBy(String),
    indexBy(keyOf),
    indexBy((name) => keyOf(name).replaceAll(' ', '_')),
  ];
  const places = own.map(
    (name) => exact.get(name) ?? byKey.get(keyOf(name)) ?? joined.get(keyOf(name)) ?? -1,
  );
  return places.includes(-1) ? undefined : places;
}

export function layoutOf(model: Model, text: string, reading: Reading = {}): Layout | undefined {
  const { schema } = model;
  const own = columnsOf(model).map(({ name }) => name);
  const delimiters = reading.delimiter ? [reading.delimiter.replace('spaces', ' ')] : DELIMITERS;
  const lines = delimiters
    .flatMap((delimiter) =>
      linesOf(text, delimiter, HEADER_LINES).map(({ cells }, titles) => ({ delimiter, cells, titles })),
    )
    .sort((a, b) => a.titles - b.titles);
  for (const { cells, ...line } of schema.kind === 'table' && reading.header !== 'false' ? lines : []) {
    const places = cells.length >= own.length && placesOf(own, namesIn(cells));
    if (places) return { ...line, places, hasHeader: true };
  }
  const orders =
    schema.kind === 'table'
      ? [schema.origin.names, schema.origin.names.filter((name) => name !== schema.target), own]
      : [own];
  for (const { cells, ...line } of lines) {
    const names = orders.find(({ length }) => length === cells.length);
    const places = names && placesOf(own, names);
    if (places) return { ...line, places, hasHeader: false };
  }
  return undefined;
}

/** Gives nothing unless the page finds just the rows that the server did. */
export function cellsByRow({ schema }: Model, lines: Line[], layout: Layout | undefined, count: number) {
  if (layout === undefined) return undefined;
  const above = lines.length - count;
  // Only a model without names of its own goes by position below a header.
  const ignoresNames = schema.kind === 'matrix' || !schema.origin.hasHeader;
  const headerLines = layout.hasHeader ? [1] : ignoresNames ? [0, 1] : [0];
  if (!headerLines.includes(above - layout.titles)) return undefined;
  return (row: number): string[] => layout.places.map((place) => lines[above + row]!.cells[place] ?? '');
}
