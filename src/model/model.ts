/** A forest as immutable data. Its arrays lie in shared memory. */
import { createHash } from 'node:crypto';
import type { MatrixSchema, Schema } from '../data/rows/schema.js';
import { pieces, sliceBytes } from '../runtime/memory.js';
import type { Library } from './import/library-forest.js';
import { type Binning, CUT_ARRAYS, type Tallies } from './parts/binning.js';
import type { Codebook, Refinement } from './parts/estimators.js';
import type { Scorer } from './parts/scorer.js';
import { type GeneralTests, RECORD, RECORD_BYTES } from './trees/imported.js';

export const NODE_BYTES = 8;
export const MAX_TREES = 100_000;
export const MAX_LEAVES = 2 ** 30 - 1;

/** The greatest value of each code type stands for a lost entry. */
export const LOST = { uint8: 0xff, uint16: 0xffff, uint32: 0xffff_ffff } as const;
export type CodeType = keyof typeof LOST;

export const METHODS = ['random', 'classify', 'regress', 'compact', 'imported'] as const;

/** How a model was made. A limit that was not set is `null`. */
export interface Training {
  method: (typeof METHODS)[number];
  rows: number;
  seed: number;
  maxDepth: number | null;
  minLeaf: number;
  rowsPerTree: number | null;
  /** For an imported forest, whose `rows` are those that it was given to pick values by. */
  library?: Library;
  /** The number that an imported forest reads as missing. */
  missing?: number;
}

export interface Trees {
  /** For each tree. A tree that was lost to damage has 0, and no nodes. */
  readonly leaves: Uint32Array;
  /** Every tree's nodes, back to back. */
  readonly nodes: DataView;
  /** The CRC-32 of each tree's nodes. */
  readonly checksums: Uint32Array;
  /** Only general trees have this: for each, a bound on the numbers that codes give its leaves. */
  readonly numbers?: Uint32Array | undefined;
}

export interface Model extends Trees {
  readonly schema: Schema;
  readonly training: Training;
  readonly codeType: CodeType;
  readonly fingerprint: string;
  readonly binning: Binning;
  readonly tallies: Tallies;
  readonly scorer?: Scorer | undefined;
  readonly refinement?: Refinement | undefined;
  /** Every compact forest has one. */
  readonly codebook?: Codebook | undefined;
  readonly general?: GeneralTests | undefined;
}

/** How a model's rows are held in memory. */
export const storageOf = (schema: Schema): Omit<MatrixSchema, 'kind'> =>
  schema.kind === 'table' ? { dtype: 'float64', shape: [schema.columns.length] } : schema;

export const treeBytes = (leaves: number): number => Math.max(leaves - 1, 0) * NODE_BYTES;

type Sized = Pick<Trees, 'leaves' | 'numbers'>;

const bytesOfTree = ({ leaves, numbers }: Sized, tree: number): number =>
  numbers ? leaves[tree]! * RECORD_BYTES : treeBytes(leaves[tree]!);

/** Where each tree starts among the nodes, in bytes, and where the last one ends. */
export function treeOffsets(trees: Sized): Float64Array {
  const offsets = new Float64Array(trees.leaves.length + 1);
  for (const tree of trees.leaves.keys()) offsets[tree + 1] = offsets[tree]! + bytesOfTree(trees, tree);
  return offsets;
}

export function eachTree(trees: Sized & Pick<Trees, 'nodes'>): DataView[] {
  const offsets = treeOffsets(trees);
  return Array.from(trees.leaves, (_, tree) => sliceBytes(trees.nodes, offsets[tree]!, offsets[tree + 1]));
}

export function writeNode(
  nodes: DataView,
  at: number,
  column: number,
  cut: number,
  leftLeaves: number,
): void {
  nodes.setUint32(at, cut | (column << 16), true);
  nodes.setUint32(at + 4, (column >>> 16) | (leftLeaves << 2), true);
}

/** A general node holds its flags in place of a cut, and has a `test`. */
export interface Turn {
  column: number;
  cut: number;
  test: number;
  goesLeft: boolean;
}

/** The nodes from a tree's root down to the leaf of some rank, and which way the path goes at each. */
export function* pathTo(nodes: DataView, leafRank: number, isGeneral = false): Generator<Turn> {
  const size = isGeneral ? RECORD_BYTES : NODE_BYTES;
  let leaves = nodes.byteLength / size + (isGeneral ? 0 : 1);
  for (let at = 0, rank = leafRank; leaves > 1; ) {
    const [low, high] = [nodes.getUint32(at, true), nodes.getUint32(at + 4, true)];
    const left = high >>> 2;
    const test = isGeneral ? nodes.getUint32(at + RECORD.test, true) : 0;
    yield { column: (low >>> 16) | ((high & 3) << 16), cut: low & 0xffff, test, goesLeft: rank < left };
    [at, leaves, rank] =
      rank < left ? [at + size, left, rank] : [at + left * size, leaves - left, rank - left];
  }
}

export function codeTypeOf(leaves: Uint32Array): CodeType {
  const most = leaves.reduce((a, b) => Math.max(a, b), 0);
  if (most <= LOST.uint8) return 'uint8';
  return most <= LOST.uint16 ? 'uint16' : 'uint32';
}

/** Covers all that gives a code its meaning: the cuts and the trees. */
export function fingerprintOf(binning: Binning, trees: Trees, general?: GeneralTests): string {
  const hash = createHash('sha256');
  // The rows that an imported forest was given do not change what its codes mean.
  const cutArrays = general
    ? [binning.cutStart, binning.cuts, general.sets, general.sentinelBin]
    : Object.keys(CUT_ARRAYS).map((name) => binning[name as keyof Binning]);
  for (const array of [...cutArrays, trees.leaves, trees.checksums]) {
    for (const piece of pieces(array)) hash.update(piece);
  }
  return hash.digest('hex').slice(0, 32);
}
