/**
 * Finds the cells of pasted text, only to show them beside the decoded ones, since no reply holds them.
 * The server's reading is the one that counts.
 */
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
  /** The lines above the first row, where a header tells. */
  above?: number;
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

const keyOf = (name: string): string => name.trim().normalize().toLowerCase();

export function layoutOf(model: Model, text: string): Layout | undefined {
  const { schema } = model;
  const own = columnsOf(model).map(({ name }) => name);
  const placesIn = (names: string[]): number[] | undefined => {
    const exact = new Map(names.map((name, place) => [name, place]));
    const byKey = new Map(names.map((name, place) => [keyOf(name), place]));
    const places = own.map((name) => exact.get(name) ?? byKey.get(keyOf(name)) ?? -1);
    return places.includes(-1) ? undefined : places;
  };
  const readings = DELIMITERS.map((delimiter) => ({
    delimiter,
    lines: linesOf(text, delimiter, HEADER_LINES),
  }));
  for (const { delimiter, lines } of schema.kind === 'table' ? readings : []) {
    for (const [line, { cells }] of lines.entries()) {
      const places = cells.length >= own.length && placesIn(cells);
      if (places) return { delimiter, places, above: line + 1 };
    }
  }
  const orders =
    schema.kind === 'table'
      ? [schema.origin.names, schema.origin.names.filter((name) => name !== schema.target), own]
      : [own];
  for (const { delimiter, lines } of readings) {
    const names = orders.find(({ length }) => length === lines[0]?.cells.length);
    const places = names && placesIn(names);
    if (places) return { delimiter, places };
  }
  return undefined;
}

/** Gives nothing unless the page finds just the rows that the server did. */
export function cellsByRow(lines: Line[], layout: Layout | undefined, count: number) {
  const above = lines.length - count;
  if (layout === undefined || !(layout.above ? [layout.above] : [0, 1]).includes(above)) return undefined;
  return (row: number): string[] => layout.places.map((place) => lines[above + row]!.cells[place] ?? '');
}
