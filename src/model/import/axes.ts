/** What the splits of another library's forest say of each column: its cuts, and a range to pick values from. */
import { EforestError } from '../../errors.js';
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
  thresholds: number[];
  categories: Set<number> | undefined;
  treatsSentinel: boolean;
}

/** Thresholds further out only part missing values from present ones. */
const FURTHEST_REAL_CUT = 1e37;

function usesOf({ columns }: LibraryForest, trees: readonly PreorderTree[]): Use[] {
  const uses = columns.map((): Use => ({ thresholds: [], categories: undefined, treatsSentinel: false }));
  for (const { source, inner } of trees) {
    for (const node of inner) {
      const use = uses[source.column[node]!]!;
      const set = source.sets.get(node);
      use.treatsSentinel ||= source.sentinelIsMissing?.[node] === 1;
      if (set === undefined) {
        use.thresholds.push(source.cut[node]!);
        continue;
      }
      use.categories ??= new Set();
      for (const category of set.members) use.categories.add(category);
    }
  }
  return uses;
}

/** A cut at or past float64's greatest has every value on one side, and needs no step. */
function ascending(cuts: readonly number[]): Float64Array {
  return Float64Array.from(cuts)
    .sort()
    .filter((cut, i, all) => cut >= -Number.MAX_VALUE && cut < Number.MAX_VALUE && cut !== all[i - 1]);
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
    cuts: ascending([...edges, forest.belowCategory(0), ...(hasSentinel ? band : [])]),
    hasSentinel,
    range: use.categories ? [0, highest] : [Number.NaN, Number.NaN],
  };
}

export function axesOf(forest: LibraryForest, trees: readonly PreorderTree[]): Axis[] {
  const { columns, sentinel } = forest;
  const uses = usesOf(forest, trees);
  const band = sentinel ? [sentinel.above, sentinel.atMost] : [];
  return columns.map((column, c) => {
    const use = uses[c]!;
    const isCut = use.thresholds.length > 0;
    if (use.categories && isCut) {
      throw new EforestError('BAD_FOREST', `Trees test column ${c} both as a number and as a category.`);
    }
    if (use.categories || (column.isCategory && !isCut)) return categoryAxis(forest, column, use, band);
    const own = ascending(use.thresholds);
    return {
      isCategory: false,
      cuts: ascending([...own, ...band]),
      hasSentinel: band.length > 0,
      range: isCut ? (column.range ?? rangeAround(own)) : [Number.NaN, Number.NaN],
    };
  });
}
