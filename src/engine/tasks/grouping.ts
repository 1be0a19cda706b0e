/** Deals a compact forest's columns out to its trees, from their correlations alone. */
import { type Codebook, NO_PREDICTOR, PREDICTORS, THE_VALUE } from '../../model/parts/estimators.js';
import { defineTask } from '../../pool/task.js';
import type { Correlations } from '../native.js';

export type Grouping = {
  codebook: Codebook;
  correlations: Correlations;
  importance: Float32Array;
  trees: number;
  /** About how many multiplications may go into improving the first grouping. */
  effort: number;
};

type Group = number[];
type Links = { ends: Uint32Array; weights: Float64Array };

interface Relative {
  column: number;
  affinity: number;
}

const RELATIVES = 40;
const CLOSE_RELATIVES = 12;
/** A column's affinity with itself, which keeps the walk from swinging to and fro. */
const STAYING = 0.2;
/** A tree of 255 leaves makes about this many cuts on a path. */
const CUTS = 8;
/** The share of a number's variance that one cut removes, on skewed real data. A cut settles a label entirely. */
const CUT_SHARE = 0.5;
const RIVAL_GROUPS = 3;

const sum = (terms: Iterable<number>): number => [...terms].reduce((total, term) => total + term, 0);

const byAffinity = (a: Relative, b: Relative): number => b.affinity - a.affinity;

class Columns {
  readonly count: number;
  /** Multiplications so far. */
  spent = 0;
  /** For each column, those that are most correlated with it, closest first. */
  readonly relatives: Relative[][];
  readonly #call: Grouping;

  constructor(call: Grouping) {
    this.#call = call;
    this.count = call.codebook.featureStart.length - 1;
    const columnOf = new Uint32Array(call.importance.length);
    for (let c = 0; c < this.count; c++)
      columnOf.fill(c, call.codebook.featureStart[c], call.codebook.featureStart[c + 1]);
    this.relatives = Array.from({ length: this.count }, (_, c) => this.#relativesOf(c, columnOf));
  }

  #relativesOf(column: number, columnOf: Uint32Array): Relative[] {
    const { data: correlations, blockSize } = this.#call.correlations;
    const closest: Relative[] = [];
    let least = 0;
    for (const f of this.featuresOf([column])) {
      const first = f - (f % blockSize);
      for (let place = 0; place < blockSize; place++) {
        const correlation = correlations[f * blockSize + place]!;
        // It falls steeply, so that a few close relatives outweigh many distant ones.
        const affinity = correlation * correlation * correlation * correlation;
        if (affinity <= least || columnOf[first + place] === column) continue;
        closest.push({ column: columnOf[first + place]!, affinity });
        if (closest.length < 2 * RELATIVES) continue;
        closest.sort(byAffinity).length = RELATIVES;
        least = closest[RELATIVES - 1]!.affinity;
      }
    }
    return closest.sort(byAffinity).slice(0, RELATIVES);
  }

  featuresOf(group: Group): number[] {
    const { featureStart } = this.#call.codebook;
    const features: number[] = [];
    for (const c of group) for (let f = featureStart[c]!; f < featureStart[c + 1]!; f++) features.push(f);
    return features;
  }

  correlation(f: number, other: number): number {
    const { data: correlations, blockSize } = this.#call.correlations;
    const place = other - (f - (f % blockSize));
    return place >= 0 && place < blockSize ? correlations[f * blockSize + place]! : 0;
  }

  /** How large a part of a tree the column deserves. */
  demand(column: number): number {
    const { importance } = this.#call;
    return Math.sqrt(sum(this.featuresOf([column]).map((f) => importance[f]! * importance[f]!))) + 1e-9;
  }

  /** Plays a tree's cuts on the covariances alone, and gives the variance that they leave. */
  error(group: Group): number {
    const {
      importance,
      codebook: { featureLabel },
    } = this.#call;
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
    this.spent += 2 * CUTS * size * size + 2000;
    return error;
  }
}

/** Moves each column to the mean place of its relatives, and takes off the mean of all. */
function step(places: Float64Array, { ends, weights }: Links, degrees: Float64Array, total: number): void {
  const next = places.map((place) => STAYING * place);
  for (let link = 0; link < weights.length; link++) {
    const a = ends[2 * link]!;
    const b = ends[2 * link + 1]!;
    next[a]! += weights[link]! * places[b]!;
    next[b]! += weights[link]! * places[a]!;
  }
  const mean = next.reduce((a, b) => a + b) / total;
  for (let i = 0; i < next.length; i++) places[i] = next[i]! / degrees[i]! - mean;
}

/** An order that puts related columns close together: the slowest mode of a walk among them. */
function inSpectralOrder(columns: Columns, group: Group): Group {
  const placeOf = new Map(group.map((c, place) => [c, place]));
  const [ends, weights]: [number[], number[]] = [[], []];
  const degrees = new Float64Array(group.length).fill(STAYING);
  for (const [a, c] of group.entries()) {
    for (const { column, affinity } of columns.relatives[c]!.slice(0, CLOSE_RELATIVES)) {
      const b = placeOf.get(column);
      if (b === undefined) continue;
      ends.push(a, b);
      weights.push(affinity);
      degrees[a]! += affinity;
      degrees[b]! += affinity;
    }
  }
  const links = { ends: Uint32Array.from(ends), weights: Float64Array.from(weights) };
  const places = new Float64Array(group.length);
  const total = sum(degrees);
  places[degrees.indexOf(degrees.reduce((a, b) => Math.max(a, b)))] = 1;
  for (let round = Math.min(20 + group.length / 16, 100); round > 0; round--) {
    step(places, links, degrees, total);
  }
  return [...group.keys()].sort((a, b) => places[a]! - places[b]! || a - b).map((i) => group[i]!);
}

/** Halves the trees again and again, and gives each half its share of the demand. */
function bisect(columns: Columns, group: Group, trees: number): Group[] {
  if (trees === 1) return [group];
  const ordered = inSpectralOrder(columns, group);
  const demands = ordered.map((c) => columns.demand(c));
  const first = Math.floor(trees / 2);
  let border = 0;
  for (let room = (sum(demands) * first) / trees; room > demands[border]! / 2; border++)
    room -= demands[border]!;
  border = Math.min(Math.max(border, first), group.length - (trees - first));
  return [
    ...bisect(columns, ordered.slice(0, border), first),
    ...bisect(columns, ordered.slice(border), trees - first),
  ];
}

/** Moves single columns to related groups while that lowers the error, and the effort lasts. */
function improve(columns: Columns, groups: Group[], effort: number): void {
  const sizes = groups.map((group) => columns.featuresOf(group).length);
  if (groups.length === 1 || sum(sizes.map((size) => 20 * CUTS * size * size)) > effort) return;
  const errors = groups.map((group) => columns.error(group));
  const groupOf = new Uint32Array(columns.count);
  for (const [place, group] of groups.entries()) for (const c of group) groupOf[c] = place;

  const rivalsOf = (c: number): number[] => {
    const rivals = new Set(columns.relatives[c]!.map(({ column }) => groupOf[column]!));
    rivals.delete(groupOf[c]!);
    return [...rivals].slice(0, RIVAL_GROUPS);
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
function predictorsOf(
  columns: Columns,
  group: Group,
  { importance, correlations: { blockSize } }: Grouping,
): number[] {
  // Features of different blocks count as unrelated, and a wide row has too many such pairs to visit.
  const ownInBlock: number[][] = [];
  for (const f of columns.featuresOf(group)) {
    const block = Math.floor(f / blockSize);
    ownInBlock[block] ??= [];
    ownInBlock[block].push(f);
  }
  const outside = new Set(group.flatMap((c) => columns.relatives[c]!.map(({ column }) => column)));
  for (const c of group) outside.delete(c);
  const bearingOf = (other: number): number =>
    (ownInBlock[Math.floor(other / blockSize)] ?? []).reduce((total, f) => {
      const square = columns.correlation(f, other) * columns.correlation(f, other);
      return total + importance[f]! * importance[f]! * square * square * square * square;
    }, 0);
  return columns
    .featuresOf([...outside])
    .map((f) => ({ f, bearing: bearingOf(f) }))
    .sort((a, b) => b.bearing - a.bearing)
    .slice(0, PREDICTORS)
    .map(({ f }) => f);
}

/** Gives each tree's columns, and writes each feature's tree and each tree's predictors. */
export const groupColumns = defineTask(import.meta.url, 'groupColumns', (call: Grouping): Group[] => {
  const columns = new Columns(call);
  const groups = bisect(columns, [...Array(columns.count).keys()], call.trees);
  improve(columns, groups, call.effort);
  call.codebook.predictors.fill(NO_PREDICTOR);
  for (const [tree, group] of groups.entries()) {
    const own = columns.featuresOf(group.sort((a, b) => a - b));
    for (const f of own) call.codebook.treeOfFeature[f] = tree;
    call.codebook.predictors.set(predictorsOf(columns, group, call), tree * PREDICTORS);
  }
  return groups;
});
