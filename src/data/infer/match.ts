/** Finds a schema's columns among those of a file. */
import { EforestError } from '../../errors.js';
import { counted, grouped } from '../../wording.js';
import { type Block, isEmptyAt, placeOf } from '../cells/block.js';
import { findName, indexNames, placesOf } from '../cells/names.js';
import { type ColumnOptions, listed, shownNames } from '../cells/options.js';
import { keyOf, numberedName } from '../cells/words.js';
import { product } from '../rows/matrix.js';
import type { Schema, TableSchema } from '../rows/schema.js';
import { recordFieldsOf } from '../rows/table.js';

export interface Match {
  /** Of all the block's columns. Where it has none, they are the model's. */
  names: readonly string[];
  /** Where each of the schema's columns lies, or -1. */
  places: number[];
  /** Above 0 for the first column of a list that comes as one cell. */
  listLengths: Uint32Array;
  /** `isOther` marks one that is carried only because every column is. */
  ids: { name: string; place: number; isOther?: boolean }[];
  extra: string[];
}

/** Rows without names are laid out as the training file, as that without its target, or as the model. */
export const layoutsOf = ({ origin, columns, target }: TableSchema): (readonly string[])[] => [
  origin.names,
  origin.names.filter((name) => name !== target),
  columns.map(({ name }) => name),
];

/** The counts of cells that rows without names may have. */
export const widthsOf = (schema: Schema | undefined): number[] =>
  schema?.kind === 'table'
    ? layoutsOf(schema).map(({ length }) => length)
    : schema
      ? [product(schema.shape)]
      : [];

function namesByPosition(block: Block, schema: TableSchema): readonly string[] {
  const layouts = layoutsOf(schema);
  const fitting = (width: number) => layouts.find((names) => names.length === width);
  const endsInDelimiter = (): boolean =>
    block.delimiter !== undefined && isEmptyAt(block, block.vectors.length - 1);
  const names =
    fitting(block.vectors.length) ?? (endsInDelimiter() ? fitting(block.vectors.length - 1) : undefined);
  if (names !== undefined) return names;
  const widths = [...new Set(widthsOf(schema))].map(grouped).join(' or ');
  throw new EforestError(
    'BAD_SHAPE',
    `rows without a header are matched by position, so expected ${widths} values in each, but got ${grouped(block.vectors.length)}.`,
    placeOf(block, 0),
  );
}

function namesIn(block: Block, schema: TableSchema): readonly string[] {
  const names = block.names?.map((name, place) => name || numberedName(place));
  if (names === undefined) return namesByPosition(block, schema);
  if (schema.origin.hasHeader || block.sparse) return names;
  // The made-up names of a training file without a header say nothing about a later file's own.
  const keys = new Set(names.map(keyOf));
  return schema.columns.some(({ name }) => keys.has(keyOf(name))) ? names : namesByPosition(block, schema);
}

/** Each format has its own name for a nameless index, so the file's stands for the model's. */
function indexPlaces(block: Block, names: readonly string[], { ids, origin }: TableSchema): Match['ids'] {
  if (ids.length === 0 || !origin.hasHeader) return [];
  const written = origin.names.map((name, c) => (name === numberedName(c) ? '' : name));
  const own = indexNames(written).filter((name) => ids.includes(name));
  const given = own.length > 0 ? indexNames(block.names) : [];
  return own.map((name, level) => ({ name, place: names.indexOf(given[level]!) }));
}

export function matchColumns(block: Block, schema: TableSchema, options: ColumnOptions): Match {
  const { columns, origin } = schema;
  const names = namesIn(block, schema);
  const known = [...new Set([...columns.map(({ name }) => name), ...schema.ids, ...origin.names])];
  const found = placesOf(known, names);
  const placeOfKnown = (name: string): number => found[known.indexOf(name)] ?? -1;
  const places = found.slice(0, columns.length);
  const listLengths = new Uint32Array(columns.length);
  for (const { name, first, length } of places.includes(-1) ? recordFieldsOf(columns) : []) {
    if (length === undefined || placeOfKnown(name) < 0) continue;
    places.fill(placeOfKnown(name), first, first + length);
    listLengths[first] = length;
  }
  const taken = new Set(places);
  // LightGBM saves the spaces of a name as underscores.
  for (const [place, name] of taken.has(-1) ? names.entries() : []) {
    if (taken.has(place) || !name.includes(' ')) continue;
    const saved = keyOf(name).replaceAll(' ', '_');
    const c = columns.findIndex((column, at) => places[at] === -1 && keyOf(column.name) === saved);
    if (c < 0) continue;
    places[c] = place;
    taken.add(place);
  }
  const placeOfGiven = (name: string): number => names.indexOf(findName(name, names) ?? name);
  const ids: Match['ids'] = [
    ...schema.ids.map((name) => ({ name, place: placeOfKnown(name) })),
    ...listed(options.id).map((name) => ({ name, place: placeOfGiven(name) })),
    ...indexPlaces(block, names, schema).filter(({ name }) => placeOfKnown(name) < 0),
  ].filter(({ place }) => place >= 0 && !taken.has(place) && taken.add(place));
  if (!options.keepsAll)
    for (const place of [...found, ...listed(options.ignore).map(placeOfGiven)]) taken.add(place);
  const others = names
    .map((name, place) => ({ name, place }))
    .filter(({ place }) => !taken.has(place) && (block.names?.[place] !== '' || !isEmptyAt(block, place)));
  if (options.keepsAll) for (const other of others.splice(0)) ids.push({ ...other, isOther: true });
  return { names, places, listLengths, ids, extra: others.map(({ name }) => name) };
}

export function lackOf(
  schema: TableSchema,
  places: readonly number[],
  block: Pick<Block, 'names' | 'sparse' | 'delimiter'>,
): EforestError {
  const { columns } = schema;
  const mayBeRow =
    block.delimiter &&
    2 * places.length > columns.length &&
    widthsOf(schema).includes(block.names?.length ?? 0);
  const absent = recordFieldsOf(places.map((c) => columns[c]!)).map(({ name }) => name);
  const advice = block.sparse ? ' Give null for a missing cell.' : '';
  return new EforestError(
    'BAD_SHAPE',
    `The table lacks ${counted(absent.length, 'column')}: ${shownNames(absent)}. It has ${shownNames(block.names ?? []) || 'none'}.${advice}`,
    {
      remedies: mayBeRow ? [{ option: 'header', value: false, effect: 'if its first row is no header' }] : [],
    },
  );
}
