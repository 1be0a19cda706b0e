/** A forest as immutable data. Its arrays lie in shared memory. */
import { createHash } from 'node:crypto';
import { pieces, sliceBytes } from '../data/memory.js';
import type { MatrixSchema, Schema } from '../data/schema.js';
import { type Binning, CUT_ARRAYS, type Tallies } from './binning.js';
import type { Scorer } from './scorer.js';

export const NODE_BYTES = 8;
export const MAX_TREES = 100_000;
export const MAX_LEAVES = 2 ** 30 - 1;

/** The greatest value of each code type stands for a lost entry. */
export const LOST = { uint8: 0xff, uint16: 0xffff, uint32: 0xffff_ffff } as const;
export type CodeType = keyof typeof LOST;

export const METHODS = ['random', 'classify', 'regress'] as const;

/** How a model was made. A limit that was not set is `null`. */
export interface Training {
  method: (typeof METHODS)[number];
  rows: number;
  seed: number;
  maxDepth: number | null;
  minLeaf: number;
  rowsPerTree: number | null;
}

export interface Trees {
  /** For each tree. A tree that was lost to damage has 0, and no nodes. */
  readonly leaves: Uint32Array;
  /** Every tree's nodes, back to back. */
  readonly nodes: DataView;
  /** The CRC-32 of each tree's nodes. */
  readonly checksums: Uint32Array;
}

export interface Model extends Trees {
  readonly schema: Schema;
  readonly training: Training;
  readonly codeType: CodeType;
  readonly fingerprint: string;
  readonly binning: Binning;
  readonly tallies: Tallies;
  readonly scorer?: Scorer | undefined;
}

/** How a model's rows are held in memory. */
export const storageOf = (schema: Schema): Omit<MatrixSchema, 'kind'> =>
  schema.kind === 'table' ? { dtype: 'float64', shape: [schema.columns.length] } : schema;

export const treeBytes = (leaves: number): number => Math.max(leaves - 1, 0) * NODE_BYTES;

/** Where each tree starts among the nodes, in bytes, and where the last one ends. */
export function treeOffsets(leaves: Uint32Array): Float64Array {
  const offsets = new Float64Array(leaves.length + 1);
  for (let tree = 0; tree < leaves.length; tree++)
    offsets[tree + 1] = offsets[tree]! + treeBytes(leaves[tree]!);
  return offsets;
}

export function* eachTree({ leaves, nodes }: Pick<Trees, 'leaves' | 'nodes'>): Generator<DataView> {
  let at = 0;
  for (const count of leaves) {
    yield sliceBytes(nodes, at, at + treeBytes(count));
    at += treeBytes(count);
  }
}

/** The nodes from a tree's root down to a leaf, and which way the path goes at each. */
export function* pathTo(
  nodes: DataView,
  leaf: number,
): Generator<{ column: number; cut: number; goesLeft: boolean }> {
  for (let node = 0, leaves = nodes.byteLength / NODE_BYTES + 1, rank = leaf; leaves > 1; ) {
    const [low, high] = [
      nodes.getUint32(node * NODE_BYTES, true),
      nodes.getUint32(node * NODE_BYTES + 4, true),
    ];
    const left = high >>> 2;
    yield { column: (low >>> 16) | ((high & 3) << 16), cut: low & 0xffff, goesLeft: rank < left };
    [node, leaves, rank] = rank < left ? [node + 1, left, rank] : [node + left, leaves - left, rank - left];
  }
}

export function codeTypeOf(leaves: Uint32Array): CodeType {
  const most = leaves.reduce((a, b) => Math.max(a, b), 0);
  if (most <= LOST.uint8) return 'uint8';
  return most <= LOST.uint16 ? 'uint16' : 'uint32';
}

/** Covers all that gives a code its meaning: the cuts and the trees. */
export function fingerprintOf(binning: Binning, trees: Trees): string {
  const hash = createHash('sha256');
  const cutArrays = Object.keys(CUT_ARRAYS).map((name) => binning[name as keyof Binning]);
  for (const array of [...cutArrays, trees.leaves, trees.checksums]) {
    for (const piece of pieces(array)) hash.update(piece);
  }
  return hash.digest('hex').slice(0, 32);
}
