import { createHash } from 'node:crypto';
import { pieces } from '../runtime/memory.js';
import type { Model } from './model.js';
import { ROTATION_ARRAYS, type Turn } from './parts/rotation.js';
import { treeKindOf } from './trees/kinds.js';

export interface Fingerprinted extends Pick<Model, 'binning' | 'trees' | 'rotation'> {
  /** The CRC-32 of each tree in the wide layout, whatever layout it has now. */
  checksums: Uint32Array;
}

/** Covers all that gives a code its meaning: any rotation, the cuts and the trees. */
export function fingerprintOf(model: Fingerprinted): string {
  const { rotation, trees, checksums } = model;
  const turn = rotation ? Object.keys(ROTATION_ARRAYS).map((name) => rotation[name as keyof Turn]) : [];
  const cuts = treeKindOf(model).fingerprinted(trees, (rotation ?? model).binning);
  const hash = createHash('sha256');
  for (const array of [...turn, ...cuts, trees.leaves, checksums]) {
    for (const piece of pieces(array)) hash.update(piece);
  }
  return hash.digest('hex').slice(0, 32);
}
