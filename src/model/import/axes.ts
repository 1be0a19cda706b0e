/** What the splits of another library's forest say of each column: its cuts, and a range to pick values from. */
import { EforestError } from '../../errors.js';
import { startsOf } from '../parts/binning.js';
import type { LibraryColumn, LibraryForest } from './library-forest.js';
import type { PreorderTree } from './preorder.js';

export interface Axis {
  isCategory: boolean;
  cuts: Float64Array;
  /** Whether the forest's sentinel has a step of its own. */
  hasSentinel: boolean;
  /** NaN where no tree tests the column. */
  range: [lowest: number, highest: number];
}

interface Use {
  thresholds: number;
  categories: Set<number> | undefined;
  treatsSentinel: boolean;
}

/** Thresholds further out only part missing values from present ones. */
const FURTHEST_REAL_CUT = 1e37;

function usesOf({ columns }: LibraryForest, trees: readonly PreorderTree[]): Use[] {
  const uses = columns.map((): Use => ({ thresholds: 0, categories: undefined, treatsSentinel: false }));
  for (const { source, inner } of trees) {
    for (const node of inner) {
      const use = uses[source.column[node]!]!;
      const set = source.sets.get(node);
      use.treatsSentinel ||= source.sentinelIsMissing?.[node] === 1;
      if (set === undefined) {
        use.thresholds++;
        continue;
      }
      use.categories ??= new Set();
      for (const category of set.members) use.categories.add(category);
    }
  }
  return uses;
}

function thresholdsOf(uses: readonly Use[], trees: readonly PreorderTree[]): Float64Array[] {
  const starts = startsOf(uses.map((use) => use.thresholds));
  const all = new Float64Array(starts.at(-1)!);
  const next = starts.slice();
  for (const { source, inner } of trees) {
    for (const node of inner)
      if (!source.sets.has(node)) all[next[source.column[node]!]!++] = source.cut[node]!;
  }
  return uses.map((_, c) => all.subarray(starts[c], starts[c + 1]));
}

/** A cut at or past float64's greatest has every value on one side, and needs no step. */
function ascending(...lists: ArrayLike<number>[]): Float64Array {
  const starts = startsOf(lists.map(({ length }) => length));
  const all = new Float64Array(starts.at(-1)!);
  for (const [i, list] of lists.entries()) all.set(list, starts[i]);
  return all
    .sort()
    .filter((cut, i) => cut >= -Number.MAX_VALUE && cut < Number.MAX_VALUE && cut !== all[i - 1]);
}

/** Reaches one typical step past the outermost thresholds, so that no value is picked on an edge. */
function rangeAround(thresholds: Float64Array): Axis['range'] {
  const cuts = thresholds.filter((cut) => Math.abs(cut) < FURTHEST_REAL_CUT);
  if (cuts.length === 0) return [0, 0];
  const [first, last] = [cuts[0]!, cuts.at(-1)!];
  const step = cuts.length > 1 ? (last - first) / (cuts.length - 1) : Math.max(1, Math.abs(first) / 1000);
  return [first - step, last + step];
}

function categoryAxis(forest: LibraryForest, { labels }: LibraryColumn, use: Use, band: number[]): Axis {
  const named = [...(use.categories ?? []), ...(labels?.keys() ?? [])];
  const edges = named.flatMap((category) => [
    forest.belowCategory(category),
    forest.belowCategory(category + 1),
  ]);
  const hasSentinel = use.treatsSentinel && band.length > 0;
  // Without labels, one past the greatest stands for all that no tree names.
  const highest = labels ? labels.length - 1 : named.reduce((a, b) => Math.max(a, b), 0) + 1;
  return {
    isCategory: true,
    cuts: ascending(edges, [forest.belowCategory(0)], hasSentinel ? band : []),
    hasSentinel,
    range: use.categories ? [0, highest] : [Number.NaN, Number.NaN],
  };
}

export function axesOf(forest: LibraryForest, trees: readonly PreorderTree[]): Axis[] {
  const { columns, sentinel } = forest;
  const uses = usesOf(forest, trees);
  const thresholds = thresholdsOf(uses, trees);
  const band = sentinel ? [sentinel.above, sentinel.atMost] : [];
  return columns.map((column, c) => {
    const use = uses[c]!;
    if (use.categories && use.thresholds > 0) {
      throw new EforestError('BAD_FOREST', `Trees test column ${c} both as a number and as a category.`);
    }
    if (use.categories || (column.isCategory && use.thresholds === 0))
      return categoryAxis(forest, column, use, band);
    const own = ascending(thresholds[c]!);
    return {
      isCategory: false,
      cuts: ascending(own, band),
      hasSentinel: band.length > 0,
      range: use.thresholds > 0 ? (column.range ?? rangeAround(own)) : [Number.NaN, Number.NaN],
    };
  });
}
