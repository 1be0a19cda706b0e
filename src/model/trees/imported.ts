/** The second kind of tree, which can hold other libraries' splits. native/core/tree/imported.h explains it. */
import { allocate } from '../../runtime/memory.js';
import { type ArraysOf, type Binning, Domain, startsOf, stepsOf } from '../parts/binning.js';

export const GENERAL_ARRAYS = { sets: 'uint32', sentinel: 'float64', sentinelBin: 'uint32' } as const;
export type GeneralTests = ArraysOf<typeof GENERAL_ARRAYS>;

/** A tree has one record for each leaf. */
export const RECORD_BYTES = 16;
export const RECORD = { test: 8, number: 12 } as const;
export const FLAGS = { missingGoesRight: 1, sentinelGoesRight: 2, isSet: 4 } as const;
export const MAX_GENERAL_LEAVES = 2 ** 28;

export const setWords = (binning: Binning, column: number): number =>
  binning.domain[column] === Domain.category ? (stepsOf(binning, column) >>> 5) + 1 : 0;

/** What a box, or one node, allows in a column. Step s is bin s + 1. */
export interface Side {
  low: number;
  high: number;
  missing: boolean;
  sentinel: boolean;
  setAllows(bin: number): boolean;
}

const SIDE_HEAD_WORDS = 3;

const bitAt = (words: Uint32Array, first: number, bit: number): boolean =>
  ((words[first + (bit >>> 5)]! >>> bit) & 1) === 1;

/** Where each column's side starts in a box, in words, and where the box ends. */
export const sideStarts = (binning: Binning): Uint32Array =>
  startsOf(binning.binCount.map((_, column) => SIDE_HEAD_WORDS + setWords(binning, column)));

export const sideAt = (boxes: Uint32Array, at: number): Side => ({
  low: boxes[at]!,
  high: ~boxes[at + 1]! >>> 0,
  missing: (boxes[at + 2]! & FLAGS.missingGoesRight) === 0,
  sentinel: (boxes[at + 2]! & FLAGS.sentinelGoesRight) === 0,
  setAllows: (bin) => !bitAt(boxes, at + SIDE_HEAD_WORDS, bin),
});

export function sideOfNode(flags: number, test: number, goesLeft: boolean, { sets }: GeneralTests): Side {
  const isSet = (flags & FLAGS.isSet) !== 0;
  return {
    low: isSet || goesLeft ? 0 : test + 1,
    high: isSet || !goesLeft ? Number.POSITIVE_INFINITY : test,
    missing: ((flags & FLAGS.missingGoesRight) === 0) === goesLeft,
    sentinel: ((flags & FLAGS.sentinelGoesRight) === 0) === goesLeft,
    setAllows: (bin) => !isSet || bitAt(sets, test, bin) !== goesLeft,
  };
}

export const NO_RANK = 0xffff_ffff;

/** The rank of the leaf that has each number, for tree after tree. */
export function ranksOf(trees: readonly DataView[], numbers: Uint32Array): Uint32Array {
  const starts = startsOf(numbers);
  const ranks = allocate('uint32', starts.at(-1)!).fill(NO_RANK);
  for (const [tree, records] of trees.entries()) {
    for (let rank = 0; rank * RECORD_BYTES < records.byteLength; rank++) {
      ranks[starts[tree]! + records.getUint32(rank * RECORD_BYTES + RECORD.number, true)] = rank;
    }
  }
  return ranks;
}
