/** The labels of a category, and their places. */

import { EforestError } from '../../errors.js';
import { grouped } from '../../wording.js';
import type { Table } from '../rows/table.js';
import { settingAside } from './options.js';
import { isAnswer } from './words.js';

/** A Map holds no more. */
const MAX_LABELS = 2 ** 24 - 1;

/** Spellings that tools change when they save a file: YES for yes, 4.0 for 4. */
function aliasOf(label: string): string {
  if (isAnswer(label)) return label.toLowerCase();
  return /^-?(?:0|[1-9]\d*)\.\d+$/.test(label) ? String(Number(label)) : label.trim().normalize();
}

interface Known {
  exact: Map<string, number>;
  /** Only those that differ from their label, which few do. */
  aliases: Map<string, number>;
}

const findAlias = ({ exact, aliases }: Known, alias: string): number | undefined =>
  aliases.get(alias) ?? exact.get(alias);

// Made once for each model, so that a request of one row does not pay for all its labels.
const indexes = new WeakMap<readonly string[], Known>();

function indexOf(labels: readonly string[]): Known {
  let known = indexes.get(labels);
  if (known === undefined) {
    known = { exact: new Map(), aliases: new Map() };
    for (const [place, label] of labels.entries()) {
      const alias = aliasOf(label);
      if (alias !== label && findAlias(known, alias) === undefined) known.aliases.set(alias, place);
      known.exact.set(label, place);
    }
    indexes.set(labels, known);
  }
  return known;
}

/** A schema's labels, and after them those that one batch adds. */
export class Labels {
  readonly #name: string;
  readonly #own: string[];
  readonly #known: Known;
  readonly #added = new Map<string, number>();

  constructor(name: string, own: string[]) {
    this.#name = name;
    this.#own = own;
    this.#known = indexOf(own);
  }

  find(label: string): number | undefined {
    return this.#known.exact.get(label) ?? this.#added.get(label);
  }

  add(written: string): number {
    const label = written.normalize();
    const found =
      this.find(label) ?? (this.#own.length > 0 ? findAlias(this.#known, aliasOf(label)) : undefined);
    if (found !== undefined) return found;
    const place = this.#own.length + this.#added.size;
    if (place >= MAX_LABELS) {
      throw new EforestError('LIMIT', `it has over ${grouped(MAX_LABELS)} labels.`, {
        column: this.#name,
        remedies: settingAside(this.#name),
      });
    }
    this.#added.set(label, place);
    return place;
  }

  /** In the order of their places. */
  get added(): string[] {
    return [...this.#added.keys()];
  }

  /** Ends a batch. */
  take(): string[] {
    const labels = this.#added.size === 0 ? this.#own : [...this.#own, ...this.#added.keys()];
    this.#added.clear();
    return labels;
  }
}

/**
 * The labels in use, most frequent first, and each old place's new one. In a column of nothing but
 * yes and no, the letter cases of a word become one label, and `counts` is changed to suit.
 */
export function rankLabels(
  labels: readonly string[],
  counts: Float64Array,
): { labels: string[]; places: number[] } {
  const byCount = (a: number, b: number): number =>
    counts[b]! - counts[a]! || (labels[a]! < labels[b]! ? -1 : 1);
  let used = [...labels.keys()].filter((place) => counts[place]! > 0).sort(byCount);
  const kept = [...labels.keys()];
  if (used.every((place) => isAnswer(labels[place]!))) {
    for (const place of used) {
      kept[place] = used.find((other) => aliasOf(labels[other]!) === aliasOf(labels[place]!))!;
      if (kept[place] !== place) counts[kept[place]!]! += counts[place]!;
    }
    used = used.filter((place) => kept[place] === place).sort(byCount);
  }
  const ranks = new Map(used.map((place, rank) => [place, rank]));
  return {
    labels: used.map((place) => labels[place]!),
    places: kept.map((place) => ranks.get(place) ?? place),
  };
}

/** For each category, how often each label occurs. Row by row, since a pass down each would read all the table again. */
export function countLabels({ columns, data, shape: [, width] }: Table) {
  const categories = columns.flatMap((column, c) =>
    column.kind === 'category' ? [{ column, c, counts: new Float64Array(column.labels.length) }] : [],
  );
  for (let at = 0; at < data.length; at += width) {
    for (const { c, counts } of categories) {
      const held = data[at + c]!;
      if (!Number.isNaN(held)) counts[held]!++;
    }
  }
  return categories;
}
