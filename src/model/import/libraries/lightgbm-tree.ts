/** One tree of LightGBM's text. A value goes left if x <= the threshold, once it is snapped to zero. */
import { grouped } from '../../../wording.js';
import { countIn, damaged, integersOf, listOf, thresholdOf } from '../fields.js';
import { float64Before } from '../float32.js';
import type { CategorySet, LibraryTree, Sentinel } from '../library-forest.js';

/** The `key=value` lines of a tree or of the header. */
export type Block = Map<string, string>;

const NEARLY_ZERO = Math.fround(1e-35);
/** LightGBM reads all of these as 0. */
export const ZERO: Sentinel = {
  value: 0,
  above: float64Before(-NEARLY_ZERO),
  atMost: NEARLY_ZERO,
  isMarker: false,
};

/** The bits of decision_type. The two above these hold the missing type. */
const TESTS_SET = 1;
const DEFAULT_LEFT = 2;
const MISSING_TYPE = { none: 0, zero: 1, nan: 2 };
const MAX_DECISION = (MISSING_TYPE.nan << 2) | DEFAULT_LEFT | TESTS_SET;

/** NaN for what is no number. */
export const numberOf = (word: string): number =>
  word === '' ? Number.NaN : Number(word.endsWith('inf') ? word.replace('inf', 'Infinity') : word);

export const wordsOf = (text: string | undefined): string[] => text?.split(' ').filter(Boolean) ?? [];

const numbersIn = (block: Block, key: string): number[] => wordsOf(block.get(key)).map(numberOf);

function cutAt(threshold: number): number {
  if (Math.abs(threshold) > NEARLY_ZERO) return threshold;
  return threshold < 0 ? ZERO.above : ZERO.atMost;
}

/** Each set is saved as bits, in words of 32. */
function readSets(block: Block, name: string): CategorySet[] {
  const words = numbersIn(block, 'cat_threshold');
  if (!words.every((word) => word === word >>> 0))
    throw damaged(`cat_threshold of ${name} is no list of bits`);
  const bounds = { least: 0, most: words.length };
  const starts = integersOf(numbersIn(block, 'cat_boundaries'), `cat_boundaries of ${name}`, bounds);
  return Array.from(starts.subarray(1), (end, set) => {
    const start = starts[set]!;
    if (end < start) throw damaged(`cat_boundaries of ${name} is out of order`);
    const members: number[] = [];
    for (let at = start; at < end; at++) {
      for (let bits = words[at]!, bit = 0; bits !== 0; bits >>>= 1, bit++) {
        if (bits & 1) members.push(32 * (at - start) + bit);
      }
    }
    return { members, goesRight: false };
  });
}

/** LightGBM numbers inner nodes and leaves apart. Here the leaves follow the inner nodes. */
export function readTree(block: Block, name: string): LibraryTree {
  const leaves = countIn(block.get('num_leaves'), `num_leaves of ${name}`);
  if (leaves === 0) throw damaged(`${name} has no leaves`);
  const inner = leaves - 1;
  const read = (key: string, bounds = {}): Int32Array =>
    integersOf(numbersIn(block, key), `${key} of ${name}`, { length: inner, ...bounds });
  // This comes first, since it proves the count of leaves.
  const decisions = read('decision_type', { least: 0, most: MAX_DECISION });
  const thresholds = listOf(numbersIn(block, 'threshold'), `threshold of ${name}`, inner);
  const nodes = inner + leaves;
  const children = (key: string): Int32Array => {
    const all = new Int32Array(nodes).fill(-1);
    all.set(
      read(key, { least: -leaves, most: inner - 1 }).map((child) => (child < 0 ? inner + ~child : child)),
    );
    return all;
  };
  const tree = {
    left: children('left_child'),
    right: children('right_child'),
    firstLeaf: inner,
    column: new Int32Array(nodes),
    cut: new Float64Array(nodes),
    sets: new Map<number, CategorySet>(),
    missingGoesRight: new Uint8Array(nodes),
    sentinelIsMissing: new Uint8Array(nodes),
  };
  tree.column.set(read('split_feature'));
  const unusedSets = new Map(readSets(block, name).entries());
  for (const [node, decision] of decisions.entries()) {
    const threshold = thresholdOf(thresholds[node], name);
    if (decision & TESTS_SET) {
      const set = unusedSets.get(threshold);
      if (set === undefined) throw damaged(`node ${grouped(node)} of ${name} has no set of categories`);
      unusedSets.delete(threshold);
      tree.sets.set(node, set);
      tree.missingGoesRight[node] = 1;
    } else {
      const missingType = decision >> 2;
      const goesLeft = missingType === MISSING_TYPE.none ? threshold >= 0 : decision & DEFAULT_LEFT;
      tree.cut[node] = cutAt(threshold);
      tree.missingGoesRight[node] = goesLeft ? 0 : 1;
      tree.sentinelIsMissing[node] = missingType === MISSING_TYPE.zero ? 1 : 0;
    }
  }
  return tree;
}
