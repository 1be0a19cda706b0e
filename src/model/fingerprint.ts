import { createHash } from 'node:crypto';
import { pieces } from '../runtime/memory.js';
import type { Model } from './model.js';
import { treeKindOf } from './trees/kinds.js';

export interface Fingerprinted extends Pick<Model, 'binning' | 'trees'> {
  /** The CRC-32 of each tree in the wide layout, whatever layout it has now. */
  checksums: Uint32Array;
}

/** Covers all that gives a code its meaning: the cuts and the trees. */
export function fingerprintOf(model: Fingerprinted): string {
  const { binning, trees, checksums } = model;
  const hash = createHash('sha256');
  for (const array of [...treeKindOf(model).fingerprinted(trees, binning), trees.leaves, checksums]) {
    for (const piece of pieces(array)) hash.update(piece);
  }
  return hash.digest('hex').slice(0, 32);
}
