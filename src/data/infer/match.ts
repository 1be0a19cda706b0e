/** Finds a schema's columns among those of a file. */
import { EforestError } from '../../errors.js';
import { counted, grouped } from '../../wording.js';
import { type ColumnOptions, listed, shownNames } from '../cells/options.js';
import { isBlank, placeOf, type RawRows } from '../cells/raw.js';
import { keyOf, numberedName } from '../cells/words.js';
import type { TableSchema } from '../rows/schema.js';

export interface Match {
  /** Where each of the schema's columns lies, or -1. */
  places: number[];
  ids: { name: string; place: number }[];
  extra: string[];
}

const isEmptyAt = (raw: RawRows, place: number): boolean => raw.rows.every((cells) => isBlank(cells[place]));

/** Rows without names are laid out as the training file, as that without its target, or as the model. */
function namesByPosition(raw: RawRows, { origin, columns, target }: TableSchema): readonly string[] {
  const layouts = [
    origin.names,
    origin.names.filter((name) => name !== target),
    columns.map(({ name }) => name),
  ];
  const fitting = (width: number) => layouts.find((names) => names.length === width);
  const endsInDelimiter = (): boolean => raw.delimiter !== undefined && isEmptyAt(raw, raw.width - 1);
  const names = fitting(raw.width) ?? (endsInDelimiter() ? fitting(raw.width - 1) : undefined);
  if (names !== undefined) return names;
  const widths = [...new Set(layouts.map(({ length }) => length))].map(grouped).join(' or ');
  throw new EforestError(
    'BAD_SHAPE',
    `${placeOf(raw, 0)}: rows without a header are matched by position, so expected ${widths} values in each, but got ${grouped(raw.width)}.`,
  );
}

export function matchColumns(raw: RawRows, schema: TableSchema, options: ColumnOptions): Match {
  const placesOf = (names: readonly string[]) => new Map(names.map((name, place) => [keyOf(name), place]));
  let names = raw.names?.map((name, place) => name || numberedName(place)) ?? namesByPosition(raw, schema);
  let byKey = placesOf(names);
  // The made-up names of a training file without a header say nothing about a later file's own.
  if (!schema.origin.hasHeader && !raw.sparse && !schema.columns.some(({ name }) => byKey.has(keyOf(name)))) {
    names = namesByPosition(raw, schema);
    byKey = placesOf(names);
  }
  const claim = (name: string): number => {
    const key = keyOf(name);
    const place = byKey.get(key) ?? -1;
    byKey.delete(key);
    return place;
  };
  const places = schema.columns.map(({ name }) => claim(name));
  // LightGBM saves the spaces of a name as underscores.
  for (const key of places.includes(-1) ? [...byKey.keys()].filter((name) => name.includes(' ')) : []) {
    const saved = key.replaceAll(' ', '_');
    const c = schema.columns.findIndex(({ name }, at) => places[at] === -1 && keyOf(name) === saved);
    if (c >= 0) places[c] = claim(key);
  }
  const ids = [...schema.ids, ...listed(options.id)]
    .map((name) => ({ name, place: claim(name) }))
    .filter(({ place }) => place >= 0);
  if (byKey.size > 0) for (const name of [...schema.origin.names, ...listed(options.ignore)]) claim(name);
  const extra = [...byKey.values()].filter((place) => raw.names?.[place] !== '' || !isEmptyAt(raw, place));
  return { places, ids, extra: extra.map((place) => names[place]!) };
}

export function lackOf(
  absent: readonly string[],
  raw: Pick<RawRows, 'names' | 'sparse' | 'delimiter'>,
): EforestError {
  const advice = raw.sparse
    ? ' Give null for a missing cell.'
    : raw.delimiter
      ? ' If its first row is no header, give --no-header.'
      : '';
  return new EforestError(
    'BAD_SHAPE',
    `The table lacks ${counted(absent.length, 'column')}: ${shownNames(absent)}. It has ${shownNames(raw.names ?? []) || 'none'}.${advice}`,
  );
}
