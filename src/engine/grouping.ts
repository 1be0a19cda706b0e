/** Deals a compact forest's columns out to its trees, from their correlations alone. */
import { CONTEXT_SIZE, type Codebook, NO_FEATURE, THE_VALUE } from '../model/estimates.js';
import type { Correlations } from './native.js';

export type Grouping = Correlations &
  Pick<Codebook, 'featureStart' | 'featureLabel' | 'treeOfFeature' | 'context'> & {
    importance: Float32Array;
    trees: number;
    /** About how many multiplications may go into improving the first grouping. */
    effort: number;
  };

type Group = number[];

const SMOOTHING_ROUNDS = 20;
/** A tree of 255 leaves makes about this many cuts on a path. */
const CUTS = 8;
/** The share of a number's variance that one cut removes. A cut settles a label entirely. */
const CUT_SHARE = Number(process.env.K1 ?? 0.65);
const RIVAL_GROUPS = 3;

const sum = (terms: Iterable<number>): number => [...terms].reduce((total, term) => total + term, 0);

class Columns {
  readonly count: number;
  /** Multiplications so far. */
  spent = 0;
  readonly #call: Grouping;

  constructor(call: Grouping) {
    this.#call = call;
    this.count = call.featureStart.length - 1;
  }

  featuresOf(group: Group): number[] {
    const { featureStart } = this.#call;
    const features: number[] = [];
    for (const c of group) for (let f = featureStart[c]!; f < featureStart[c + 1]!; f++) features.push(f);
    return features;
  }

  correlation(f: number, other: number): number {
    const { correlations, blockSize } = this.#call;
    const place = other - (f - (f % blockSize));
    return place >= 0 && place < blockSize ? correlations[f * blockSize + place]! : 0;
  }

  /** Falls steeply, so that a column's few close relatives outweigh its many distant ones. */
  affinity(a: number, b: number): number {
    const { featureStart } = this.#call;
    let most = 0;
    for (let f = featureStart[a]!; f < featureStart[a + 1]!; f++) {
      for (let g = featureStart[b]!; g < featureStart[b + 1]!; g++)
        most = Math.max(most, Math.abs(this.correlation(f, g)));
    }
    return most * most * most * most;
  }

  /** How large a part of a tree the column deserves. */
  demand(column: number): number {
    const { importance } = this.#call;
    return (
      Math.sqrt(sum(this.featuresOf([column]).map((f) => importance[f]! * importance[f]!))) **
        Number(process.env.K2 ?? 1) +
      1e-9
    );
  }

  /** Plays a tree's cuts on the covariances alone, and gives the variance that they leave. */
  error(group: Group): number {
    const { importance, featureLabel } = this.#call;
    const features = this.featuresOf(group);
    const size = features.length;
    const covariance = new Float64Array(size * size);
    for (const [i, f] of features.entries()) {
      for (let k = 0; k < size; k++) {
        covariance[i * size + k] =
          this.correlation(f, features[k]!) * importance[f]! * importance[features[k]!]!;
      }
    }
    let error = sum(features.map((_, i) => covariance[i * size + i]!));
    for (let cut = 0; cut < CUTS; cut++) {
      let [best, most, factor] = [0, 0, 0];
      for (let i = 0; i < size; i++) {
        let squares = 0;
        for (let at = i * size; at < (i + 1) * size; at++) squares += covariance[at]! * covariance[at]!;
        const share =
          (featureLabel[features[i]!] === THE_VALUE ? CUT_SHARE : 0.99) / (covariance[i * size + i]! + 1e-9);
        if (share * squares > most) [best, most, factor] = [i, share * squares, share];
      }
      const line = covariance.slice(best * size, (best + 1) * size);
      for (let i = 0; i < size; i++) {
        const part = factor * line[i]!;
        for (let k = 0; k < size; k++) covariance[i * size + k]! -= part * line[k]!;
      }
      error -= most;
    }
    this.spent += 2 * CUTS * size * size + 500;
    return error;
  }
}

/** An order that puts related columns close together: the slowest mode of a walk among them. */
function inSpectralOrder(columns: Columns, group: Group): Group {
  const size = group.length;
  const affinities = new Float32Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let k = 0; k < i; k++)
      affinities[i * size + k] = affinities[k * size + i] = columns.affinity(group[i]!, group[k]!);
  }
  const spread = (places: Float64Array): Float64Array =>
    places.map((_, i) => {
      let total = 0;
      for (let k = 0; k < size; k++) total += affinities[i * size + k]! * places[k]!;
      return total;
    });
  const degrees = spread(new Float64Array(size).fill(1)).map((degree) => degree + 0.1);
  const hub = degrees.indexOf(degrees.reduce((a, b) => Math.max(a, b)));
  let places = Float64Array.from(affinities.subarray(hub * size, (hub + 1) * size));
  for (let round = 0; round < SMOOTHING_ROUNDS; round++) {
    const last = places;
    const next = spread(last).map((total, i) => (total + 0.1 * last[i]!) / degrees[i]!);
    const mean = sum(next.map((place, i) => place * degrees[i]!)) / sum(degrees);
    const reach = next.reduce((most, place) => Math.max(most, Math.abs(place - mean)), 1e-300);
    places = next.map((place) => (place - mean) / reach);
  }
  return [...group.keys()].sort((a, b) => places[a]! - places[b]! || a - b).map((i) => group[i]!);
}

/** Halves the trees again and again, and gives each half its share of the demand. */
function bisect(columns: Columns, group: Group, trees: number, mostOrdered: number): Group[] {
  if (trees === 1) return [group];
  const ordered = group.length <= mostOrdered ? inSpectralOrder(columns, group) : group;
  const demands = ordered.map((c) => columns.demand(c));
  const first = Math.floor(trees / 2);
  let border = 0;
  for (let room = (sum(demands) * first) / trees; room > demands[border]! / 2; border++)
    room -= demands[border]!;
  border = Math.min(Math.max(border, first), group.length - (trees - first));
  return [
    ...bisect(columns, ordered.slice(0, border), first, mostOrdered),
    ...bisect(columns, ordered.slice(border), trees - first, mostOrdered),
  ];
}

/** Moves single columns to related groups while that lowers the error, and the effort lasts. */
function improve(columns: Columns, groups: Group[], { effort, blockSize }: Grouping): void {
  const sizes = groups.map((group) => columns.featuresOf(group).length);
  if (groups.length === 1 || sum(sizes.map((size) => 20 * CUTS * size * size)) > effort) return;
  const errors = groups.map((group) => columns.error(group));
  const groupOf = new Uint32Array(columns.count);
  for (const [place, group] of groups.entries()) for (const c of group) groupOf[c] = place;

  const rivalsOf = (c: number): number[] => {
    const closest = new Map<number, number>();
    const end = Math.min(c + blockSize, columns.count);
    for (let other = Math.max(c - blockSize, 0); other < end; other++) {
      closest.set(groupOf[other]!, Math.max(closest.get(groupOf[other]!) ?? 0, columns.affinity(c, other)));
    }
    columns.spent += 20 * Math.min(2 * blockSize, columns.count);
    closest.delete(groupOf[c]!);
    return [...closest]
      .sort((a, b) => b[1] - a[1])
      .slice(0, RIVAL_GROUPS)
      .map(([place]) => place);
  };
  const tryMoving = (c: number): boolean => {
    const from = groupOf[c]!;
    const rest = groups[from]!.filter((other) => other !== c);
    if (rest.length === 0) return false;
    const restError = columns.error(rest);
    const offers = rivalsOf(c).map((to) => ({ to, error: columns.error([...groups[to]!, c]) }));
    const [best] = offers.sort((a, b) => a.error - errors[a.to]! - (b.error - errors[b.to]!));
    if (best === undefined || restError + best.error >= errors[from]! + errors[best.to]! - 1e-9) return false;
    groups[best.to]!.push(c);
    [groups[from], errors[from], errors[best.to], groupOf[c]] = [rest, restError, best.error, best.to];
    return true;
  };
  for (let moved = true; moved; ) {
    moved = false;
    for (let c = 0; c < columns.count && columns.spent < effort; c++) moved = tryMoving(c) || moved;
  }
}

/** The features outside a group that bear most on it. */
function contextOf(columns: Columns, own: readonly number[], call: Grouping): number[] {
  const { importance, blockSize } = call;
  const bearing = new Map<number, number>();
  for (const block of new Set(own.map((f) => f - (f % blockSize)))) {
    const members = own.filter((f) => f >= block && f < block + blockSize);
    for (let other = block; other < Math.min(block + blockSize, importance.length); other++) {
      let total = 0;
      for (const f of members) {
        const square = columns.correlation(f, other) * columns.correlation(f, other);
        total += importance[f]! * importance[f]! * square * square * square * square;
      }
      bearing.set(other, total);
    }
  }
  for (const f of own) bearing.delete(f);
  return [...bearing]
    .sort((a, b) => b[1] - a[1])
    .slice(0, CONTEXT_SIZE)
    .map(([f]) => f);
}

/** Gives each tree's columns, and writes each feature's tree and each tree's context. */
export function groupColumns(call: Grouping): Group[] {
  const columns = new Columns(call);
  const groups = bisect(columns, [...Array(columns.count).keys()], call.trees, call.blockSize);
  improve(columns, groups, call);
  call.context.fill(NO_FEATURE);
  for (const [tree, group] of groups.entries()) {
    const own = columns.featuresOf(group.sort((a, b) => a - b));
    for (const f of own) call.treeOfFeature[f] = tree;
    call.context.set(contextOf(columns, own, call), tree * CONTEXT_SIZE);
  }
  return groups;
}
