/** The names of columns. A name matches its own spelling, or else the only one that differs in letter case. */
import type { Block } from './block.js';
import { keyOf, numberedName } from './words.js';

/** Those without one are numbered. */
export const namesOf = ({ names, vectors }: Block): string[] =>
  vectors.map((_, c) => names?.[c] || numberedName(c));

/** Where each of `wanted` lies among `given`, or -1. No place is given twice. */
export function placesOf(wanted: readonly string[], given: readonly string[]): number[] {
  const unclaimed = new Map(given.map((name, place) => [name, place]));
  const claim = (within: Map<string, number>, name: string): number => {
    const place = within.get(name) ?? -1;
    within.delete(name);
    return place;
  };
  const places = wanted.map((name) => claim(unclaimed, name));
  if (unclaimed.size === 0 || !places.includes(-1)) return places;
  const byKey = new Map<string, number>();
  for (const [name, place] of unclaimed) byKey.set(keyOf(name), byKey.has(keyOf(name)) ? -1 : place);
  return places.map((place, i) => (place >= 0 ? place : claim(byKey, keyOf(wanted[i]!))));
}

/** The one of `names` that a user's spelling means. */
export const findName = (name: string, names: readonly string[]): string | undefined =>
  names.includes(name) ? name : names[placesOf([name], names)[0]!];

/** Later columns of one name become `name.1`, `name.2` and so on, as in pandas. */
export function numberRepeats(names: readonly string[]): string[] {
  const written = names.map((name, c) => name || numberedName(c));
  const taken = new Set(written);
  const lastNumbers = new Map<string, number>();
  return written.map((name, c) => {
    let number = lastNumbers.get(name);
    lastNumbers.set(name, 0);
    if (number === undefined) return names[c]!;
    do number++;
    while (taken.has(`${name}.${number}`));
    lastNumbers.set(name, number);
    taken.add(`${name}.${number}`);
    return `${name}.${number}`;
  });
}

/** What pandas, Dask and readr call an index that has no name, once they have read it or stored it. */
const INDEX_NAME = /^(?:__index_level_\d+__|__null_dask_index__|Unnamed: 0(?:\.\d+)?|\.\.\.1)$/;

/** The columns that only number or name the rows: the nameless ones before the first name, and their like. */
export function indexNames(names: readonly string[] = []): string[] {
  const firstNamed = names.findIndex((name) => name !== '');
  return names.flatMap((name, c) =>
    c < firstNamed ? [numberedName(c)] : INDEX_NAME.test(name) ? [name] : [],
  );
}
