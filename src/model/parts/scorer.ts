/** The part of a model that scores rows. native/core/analyse/score.h tells how. */
import type { GrownTrees } from '../model.js';
import { ensure, FINITE, isAscending } from '../validity.js';

/** docs/model-file.md describes each array. */
export interface Scorer {
  trees: GrownTrees;
  rowsBeforeLeaf: Uint32Array;
  depthScale: Float64Array;
  sampleScores: Float64Array;
}

export const BLAMED_COLUMNS = 3;

export function checkScorer({ trees, rowsBeforeLeaf, depthScale, sampleScores }: Scorer): void {
  let first = 0;
  for (const leaves of trees.leaves) {
    const counts = rowsBeforeLeaf.subarray(first, first + leaves + 1);
    const addsUp = leaves > 0 && counts[0] === 0 && counts[leaves] === sampleScores.length;
    ensure(addsUp && isAscending(counts, 0, sampleScores.length), "its scorer's counts do not add up");
    first += leaves + 1;
  }
  ensure(first > 0 && trees.nodes.byteLength === trees.offsets.at(-1), 'its scorer lacks nodes');
  ensure(
    depthScale.length === 2 && depthScale.every(Number.isFinite) && depthScale[1]! > 0,
    'its scorer has no scale',
  );
  ensure(
    sampleScores.every((score, i) => score >= (sampleScores[i - 1] ?? FINITE[0])),
    "its scorer's scores are out of order",
  );
}
